"""Saved logins."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit, lock_conversations, lock_space
from handover.infra import encryption, events
from handover.models import Agent, Profile, Space, User
from handover.protocol import limits
from handover.protocol.control import State
from handover.protocol.errors import Problem

Json = dict[str, Any]


@transaction.atomic
def use_profile(*, agent: Agent, name: str) -> tuple[Profile, Json | None]:
    """The agent's profile of that name, made if it is new, and the login that it holds."""
    profile = selectors.agent_profile(agent, name) or agent.profiles.get_or_create(team_id=agent.team_id, name=name)[0]
    return profile, encryption.unseal(profile.sealed, name) if profile.sealed else None


def save_login(*, space: Space, login: Json, signed_in_by: int | None) -> None:
    """Store the login in the space's profile: when a person hands back, or with no `signed_in_by` when it closes.

    A save at closing is skipped if another space has saved since this one did or was opened.
    """
    with lock_space(space) as space:
        profile = Profile.objects.select_for_update(no_key=True).get(pk=space.profile_id or "")
        if not space.keeps_login or (signed_in_by is None and profile.version != space.profile_version):
            return
        person = User.objects.filter(pk=signed_in_by or 0).first()
        if not login.get("workspace"):
            if "workspace" in login:
                audit("profile.workspace_too_large", None, space, profile=profile.name)
            # A browser space has no workspace, and must not erase the one that a desktop saved in this profile.
            before = encryption.unseal(profile.sealed, profile.name) if profile.sealed else {}
            login["workspace"] = before.get("workspace")
        profile.sealed = encryption.seal(login)
        if len(profile.sealed) > limits.LOGIN_BYTES:
            audit("profile.too_large", person, space, profile=profile.name)
            return
        if person or not profile.signed_in_by.exists():
            profile.options = space.options
        profile.version, profile.saved_at, profile.sites = profile.version + 1, timezone.now(), sites_in(login)
        profile.save()
        if person:
            profile.signed_in_by.add(person)
        Space.objects.filter(pk=space.pk).update(profile_version=profile.version)
        audit("profile.saved", person, space, profile=profile.name)


def sites_in(login: Json) -> list[str]:
    hosts = {cookie["domain"].lstrip(".") for cookie in login["cookies"]}
    return sorted(hosts | {urlsplit(stored["origin"]).hostname or "" for stored in login["origins"]})


@transaction.atomic
def forget_profile(*, user: User, profile: Profile) -> None:
    """Erase the login. Spaces that have it open keep their copy, but can no longer save it."""
    if not rights.may_forget_profile(user, selectors.role(user, profile.team_id), profile):
        raise Problem("forbidden", "Only a team's admin, or somebody who signed in to it, may forget a login.")
    in_use = profile.spaces.filter(state=State.OPEN)
    lock_conversations(in_use.values_list("conversation", flat=True))
    profile = Profile.objects.select_for_update(no_key=True).get(pk=profile.pk)
    profile.sealed, profile.sites, profile.saved_at, profile.version = b"", [], None, profile.version + 1
    profile.options = {}
    profile.save()
    profile.signed_in_by.clear()
    events.publish(*in_use.values_list("conversation", flat=True))
    in_use.update(keeps_login=False)
    audit("profile.forgotten", user, profile.team_id, profile=profile.name)


@transaction.atomic
def share_profile(*, user: User, profile: Profile, shared: bool) -> None:
    if not rights.may_share_profile(selectors.role(user, profile.team_id)):
        raise Problem("forbidden", "Only a team's admin may do this.")
    in_use = profile.spaces.filter(state=State.OPEN)
    lock_conversations(in_use.values_list("conversation", flat=True))
    others = Profile.objects.filter(team=profile.team_id, name=profile.name, shared=True).exclude(pk=profile.pk)
    if shared and others.exists():
        raise Problem("name_conflict", f"The team already shares a profile called {profile.name}.")
    Profile.objects.filter(pk=profile.pk).update(shared=shared)
    if not shared:
        in_use.exclude(agent=profile.agent_id).update(keeps_login=False)
    audit("profile.shared" if shared else "profile.unshared", user, profile.team_id, profile=profile.name)


def rotate_key() -> int:
    """Encrypt every login with the newest key, and return how many there are.

    The key file keeps the old keys until that is committed, so an interrupted run leaves every login readable.
    """
    from_file = not settings.PROFILE_KEYS
    saved = Profile.objects.exclude(sealed=b"")
    with transaction.atomic():
        if from_file:
            encryption.store_keys(encryption.new_key(), *encryption.keys())
        for id in list(saved.values_list("pk", flat=True)):
            profile = saved.select_for_update(no_key=True).get(pk=id)
            profile.sealed = encryption.seal(encryption.unseal(profile.sealed, profile.name))
            profile.save(update_fields=["sealed"])
    if from_file:
        encryption.store_keys(encryption.keys()[0])
    return saved.count()

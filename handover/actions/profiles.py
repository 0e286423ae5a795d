"""Saved logins."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from handover import events, limits, rights, selectors, vault
from handover.actions.base import audit, changing_space
from handover.control import State
from handover.errors import Problem
from handover.models import Agent, Profile, Role, Space, User

Json = dict[str, Any]


@transaction.atomic
def use_profile(*, agent: Agent, name: str) -> tuple[Profile, Json | None]:
    """The agent's profile of that name, made if it is new, and the login that it holds."""
    profile = selectors.agent_profile(agent, name) or agent.profiles.get_or_create(team_id=agent.team_id, name=name)[0]
    return profile, vault.unseal(profile.sealed, name) if profile.sealed else None


def save_login(*, space: Space, login: Json, signed_in_by: int | None) -> None:
    """After a person's Done, or at a close. A close never overwrites a newer save."""
    with changing_space(space) as space:
        profile = Profile.objects.select_for_update(no_key=True).get(pk=space.profile_id or "")
        if not space.keeps_login or (signed_in_by is None and profile.version != space.profile_version):
            return
        person = User.objects.filter(pk=signed_in_by or 0).first()
        if not login.get("workspace"):
            if "workspace" in login:
                audit("profile.workspace_too_large", None, space, profile=profile.name)
            # A browser space has none, and must not drop a desktop's.
            before = vault.unseal(profile.sealed, profile.name) if profile.sealed else {}
            login["workspace"] = before.get("workspace")
        profile.sealed = vault.seal(login)
        if len(profile.sealed) > limits.LOGIN_BYTES:
            audit("profile.too_large", person, space, profile=profile.name)
            return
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
    if not profile.signed_in_by.contains(user):
        rights.require_role(user, profile.team_id, Role.ADMIN)
    profile = Profile.objects.select_for_update(no_key=True).get(pk=profile.pk)
    profile.sealed, profile.sites, profile.saved_at, profile.version = b"", [], None, profile.version + 1
    profile.save()
    profile.signed_in_by.clear()
    in_use = profile.spaces.filter(state=State.OPEN)
    events.publish(*in_use.values_list("conversation", flat=True))
    in_use.update(keeps_login=False)
    audit("profile.forgotten", user, profile.team_id, profile=profile.name)


@transaction.atomic
def share_profile(*, user: User, profile: Profile, shared: bool) -> None:
    rights.require_role(user, profile.team_id, Role.ADMIN)
    others = Profile.objects.filter(team=profile.team_id, name=profile.name, shared=True).exclude(pk=profile.pk)
    if shared and others.exists():
        raise Problem("name_conflict", f"The team already shares a profile called {profile.name}.")
    Profile.objects.filter(pk=profile.pk).update(shared=shared)
    if not shared:
        profile.spaces.filter(state=State.OPEN).exclude(agent=profile.agent_id).update(keeps_login=False)
    audit("profile.shared" if shared else "profile.unshared", user, profile.team_id, profile=profile.name)


def rotate_key() -> int:
    """Encrypt every login with the newest key. A key file gains a new key first, and loses the old ones last."""
    from_file = not settings.PROFILE_KEYS
    saved = Profile.objects.exclude(sealed=b"")
    with transaction.atomic():
        if from_file:
            vault.store_keys(vault.new_key(), *vault.keys())
        for id in list(saved.values_list("pk", flat=True)):
            profile = saved.select_for_update(no_key=True).get(pk=id)
            profile.sealed = vault.seal(vault.unseal(profile.sealed, profile.name))
            profile.save(update_fields=["sealed"])
    if from_file:
        vault.store_keys(vault.keys()[0])
    return saved.count()

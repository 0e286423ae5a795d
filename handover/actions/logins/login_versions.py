"""What a profile holds: its versions, going back to one, and importing."""

import time

from django.apps import apps
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit, lock_conversations
from handover.actions.logins import login_checks
from handover.infra import encryption, events
from handover.migrations._logins import migrate_profile
from handover.models import Agent, Profile, ProfilePart, ProfileVersion, Question, Space, User
from handover.protocol import limits
from handover.protocol.addresses import site_of_host
from handover.protocol.control import State
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login, kind_of
from handover.protocol.logins.merging import replace_hosts

Cause = ProfileVersion.Cause


def login_of(row: Profile | ProfileVersion, name: str) -> Login:
    if row.awaits_migration:  # Its key was missing when the database was migrated, and may be back.
        migrate_profile(apps, row.pk if isinstance(row, Profile) else row.profile_id)
        row.refresh_from_db(fields=["encrypted", "awaits_migration"])
    return Login(**encryption.decrypt_json(row.encrypted, name)) if row.encrypted else Login()


def seed_of(profile: Profile, *, with_workspace: bool) -> Json:
    """The fields of the `Seed` that starts a browser from this profile."""
    while True:
        profile.refresh_from_db(fields=["encrypted", "saved_at", "version", "options"])
        login = login_of(profile, profile.name)
        if not with_workspace:
            login.entries = {key: value for key, value in login.entries.items() if kind_of(key) != "workspace"}
        rows = list(profile.parts.filter(digest__in=login.parts))
        # Another save may have just replaced a part. Then its version is read instead.
        if len(rows) == len(login.parts) or Profile.objects.filter(pk=profile.pk, saved_at=profile.saved_at).exists():
            break
    parts = {part.digest: encryption.decrypt(part.encrypted, profile.name) for part in rows}
    return {"profile": profile.id, "login": vars(login), "parts": parts, "is_checked": profile.checks.exists()}


def lock_profile(profile_id: str, *conversations: str) -> Profile | None:
    """Lock a profile, after the conversations that a change to it may touch. Call it in a transaction."""
    asking = Question.objects.filter(login_check__profile=profile_id, ended_at=None)
    lock_conversations([*conversations, *asking.values_list("conversation", flat=True)])
    return Profile.objects.select_for_update(no_key=True).defer("encrypted").filter(pk=profile_id).first()


def store(
    profile: Profile,
    login: Login,
    encrypted: bytes,
    parts: dict[str, bytes],
    *,
    cause: str,
    person: User | None = None,
    space_id: str = "",
) -> int:
    """Make this login the profile's current version, and return its number. The caller has locked the profile."""
    latest = profile.versions.filter(number=profile.version)
    if cause in (Cause.RUN, Cause.CHECK) and (amended := latest.filter(cause=cause, space_id=space_id)).exists():
        amended.only("pk").delete()
    else:
        profile.version += 1
    content = {"encrypted": encrypted, "sites": login.hosts, "saved_at": timezone.now()}
    Profile.objects.filter(pk=profile.pk).update(**content, version=profile.version, forgotten=False)
    about = {"cause": cause, "person": person, "space_id": space_id, "parts": login.parts}
    profile.versions.create(number=profile.version, **content, **about)
    if person and cause != Cause.RESTORE:
        profile.signed_in_by.add(person)
    new_parts = (
        ProfilePart(profile=profile, digest=each, encrypted=parts[each]) for each in login.parts if each in parts
    )
    ProfilePart.objects.bulk_create(new_parts, ignore_conflicts=True)
    prune(profile)
    return profile.version


def prune(profile: Profile) -> None:
    """Keep the newest versions, and always the last one that a person made."""
    rows = list(profile.versions.order_by("-number").values_list("number", "cause", "parts"))
    by_people = [row for row in rows if row[1] in (Cause.SIGN_IN, Cause.IMPORT)]
    kept = rows[: limits.LOGIN_VERSIONS] + by_people[:1]
    profile.versions.exclude(number__in=[number for number, _, _ in kept]).only("pk").delete()
    profile.parts.exclude(digest__in=[digest for _, _, parts in kept for digest in parts]).only("pk").delete()


def drop_site(profile: Profile, site: str) -> bool:
    """Take a site out of every version, and say whether any has something left. The caller has locked the profile."""
    has_more = False
    for version in profile.versions.defer("encrypted"):
        login = login_of(version, profile.name).without(site)
        content: Json = {"encrypted": encryption.encrypt_json(vars(login)), "sites": login.hosts, "parts": login.parts}
        profile.versions.filter(pk=version.pk).update(**content)
        has_more |= bool(login.entries)
    login = login_of(profile, profile.name).without(site)
    login.removals = login.removals | {site: time.time()}
    # The new `saved_at` makes a save that was drafted before this start again.
    content = {"encrypted": encryption.encrypt_json(vars(login)), "sites": login.hosts, "saved_at": timezone.now()}
    Profile.objects.filter(pk=profile.pk).update(**content)
    prune(profile)
    return has_more or bool(login.entries)


def open_spaces(profile: Profile) -> QuerySet[Space]:
    return profile.spaces.filter(state=State.OPEN)


def saving_spaces() -> QuerySet[Space]:
    """Those that may still write to a profile: open ones, and ended ones whose last save is to come."""
    return Space.objects.filter(keeps_login=True, profile__isnull=False)


@transaction.atomic
def go_back(*, user: User, profile: Profile, number: int) -> None:
    """Make an earlier version the current one. Spaces that are open no longer save over it."""
    if not rights.may_change_profile(user, selectors.role(user, profile.team_id), profile):
        raise Problem("forbidden", "Only a team's admin, or an operator who signed in to it, may do this.")
    in_use = list(open_spaces(profile).values_list("conversation", flat=True))
    profile = lock_profile(profile.id, *in_use) or profile
    if (version := profile.versions.filter(number=number).first()) is None:
        raise Problem("not_found", f"{profile} no longer has a version {number}.")
    earlier, current = login_of(version, profile.name), login_of(profile, profile.name)
    hosts = {"", *earlier.hosts, *current.hosts}
    login = replace_hosts(current, earlier, hosts, time.time())
    store(profile, login, encryption.encrypt_json(vars(login)), {}, cause=Cause.RESTORE, person=user)
    saving_spaces().filter(profile=profile).update(keeps_login=False)
    events.publish(*in_use)
    audit("profile.restored", user, profile.team_id, profile=profile.name, version=number)
    login_checks.note_sign_in(profile, set(map(site_of_host, hosts)))


def profile_to_import_into(agent: Agent, name: str, *, shared: bool) -> Profile | None:
    """None if the agent's own has yet to be made. Nothing reaches the whole team unless `shared` says so."""
    named = Profile.objects.filter(team=agent.team_id, name=name).defer("encrypted")
    profile = (named.filter(shared=True) if shared else named.filter(agent=agent)).first()
    if shared and profile is None:
        raise Problem("invalid", f"The team shares no login called {name}. Import it for {agent}, and then share it.")
    if profile and profile.shared and not shared:
        raise Problem(
            "name_conflict",
            f"{agent}’s login {name} is shared, so every agent of the team would get this. Choose another name, or "
            "import it into the shared login: tick that on the page, or give --shared.",
        )
    return profile


@transaction.atomic
def import_login(
    *, user: User | None, agent: Agent, name: str, login: Login, hosts: set[str], shared: bool = False
) -> Profile:
    """Replace what the agent's profile has for these hosts, and leave its other sites as they are.

    Only with `shared` does it go into the team's shared profile of that name.
    """
    if not hosts or not hosts <= set(login.hosts):
        raise Problem("invalid", f"Choose at least one of the file's sites: {', '.join(login.hosts)}.")
    role = rights.require_role(user, agent.team_id, *rights.WORKERS) if user else None
    profile = (
        profile_to_import_into(agent, name, shared=shared)
        or agent.profiles.get_or_create(team_id=agent.team_id, name=name)[0]
    )
    if user and not rights.may_change_profile(user, role, profile):
        raise Problem("forbidden", f"Only an admin, or an operator who signed in to {profile}, may import into it.")
    profile = lock_profile(profile.id, *login_checks.conversations_of_checks(agent.team_id)) or profile
    merged = replace_hosts(login_of(profile, name), login, hosts, time.time())
    if len(encrypted := encryption.encrypt_json(vars(merged))) > limits.LOGIN_BYTES:
        raise Problem("too_large", f"A saved login may take {limits.LOGIN_BYTES >> 20} MiB. Nothing was imported.")
    store(profile, merged, encrypted, {}, cause=Cause.IMPORT, person=user)
    audit("profile.imported", user, agent, profile=name, sites=sorted(hosts), shared=shared)
    login_checks.note_sign_in(profile, set(map(site_of_host, hosts)))
    login_checks.remove_orphaned_checks(agent.team_id, user)
    return profile

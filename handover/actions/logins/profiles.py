"""Profiles: making, sharing, forgetting and removing them. `login_versions.py` changes what they hold."""

from typing import Any

from django.db import transaction

from handover import rights, selectors
from handover.actions.base import Actor, audit, lock_conversations
from handover.actions.logins import login_checks
from handover.actions.logins.login_versions import drop_site, lock_profile, open_spaces, saving_spaces
from handover.infra import events
from handover.models import Agent, Profile, User
from handover.protocol.errors import Problem


@transaction.atomic
def use_profile(*, agent: Agent, name: str) -> Profile:
    """The agent's profile of that name, made if it is new."""
    return selectors.agent_profile(agent, name) or agent.profiles.get_or_create(team_id=agent.team_id, name=name)[0]


def require_may_change(user: User, profile: Profile) -> None:
    if not rights.may_change_profile(user, selectors.role(user, profile.team_id), profile):
        raise Problem("forbidden", "Only a team's admin, or an operator who signed in to it, may change a saved login.")


@transaction.atomic
def forget_profile(*, user: User, profile: Profile) -> None:
    require_may_change(user, profile)
    erase(profile, user)
    audit("profile.forgotten", user, profile.team_id, profile=profile.name)


@transaction.atomic
def remove_profile(*, user: User, profile: Profile) -> None:
    """Forget it, and take its card away. An agent that names it again gets a new one."""
    require_may_change(user, profile)
    erase(profile, user)
    profile.spaces.update(profile=None)
    audit("profile.removed", user, profile.team_id, profile=profile.name)
    profile.delete()


@transaction.atomic
def remove_site(*, user: User, profile: Profile, site: str) -> None:
    """Erase all that every version has of one registrable domain. Without its last site, the login is forgotten."""
    require_may_change(user, profile)
    profile = lock_profile(profile.id, *open_spaces(profile).values_list("conversation", flat=True)) or profile
    if site not in profile.kept_sites:
        raise Problem("not_found", f"{profile} has nothing of {site[:100]}.")
    for check in profile.checks.all():
        if check.site == site:  # It would find the login dead, and have it signed in again.
            login_checks.remove_check(check, user)
    if not drop_site(profile, site):
        erase(profile, user)
    audit("profile.site_removed", user, profile.team_id, profile=profile.name, site=site)


def erase(profile: Profile, actor: Actor) -> None:
    """Erase every version, and the checks. Spaces that have it open keep their copy, but can no longer save it."""
    in_use = list(open_spaces(profile).values_list("conversation", flat=True))
    lock_profile(profile.id, *in_use)
    for check in profile.checks.all():
        login_checks.withdraw_question(check, actor)
    for rows in (profile.checks, profile.versions, profile.parts):
        rows.only("pk").delete()
    empty: dict[str, Any] = {"encrypted": b"", "sites": [], "saved_at": None, "options": {}, "save_failure": ""}
    Profile.objects.filter(pk=profile.pk).update(**empty, forgotten=True, awaits_migration=False)
    profile.signed_in_by.clear()
    saving_spaces().filter(profile=profile).update(keeps_login=False)
    events.publish(*in_use)


@transaction.atomic
def stop_checking(*, user: User, profile: Profile, check_id: str) -> None:
    require_may_change(user, profile)
    lock_profile(profile.id)
    login_checks.remove_check(selectors.get_or_404(profile.checks.all(), check_id), user)


@transaction.atomic
def share_profile(*, user: User, profile: Profile, shared: bool) -> None:
    if not rights.may_share_profile(selectors.role(user, profile.team_id)):
        raise Problem("forbidden", "Only a team's admin may do this.")
    in_use = open_spaces(profile).values_list("conversation", flat=True)
    lock_conversations([*in_use, *login_checks.conversations_of_checks(profile.team_id)])
    others = Profile.objects.filter(team=profile.team_id, name=profile.name, shared=True).exclude(pk=profile.pk)
    if shared and others.exists():
        raise Problem("name_conflict", f"The team already shares a profile called {profile.name}.")
    Profile.objects.filter(pk=profile.pk).update(shared=shared)
    if not shared:
        saving_spaces().filter(profile=profile).exclude(agent=profile.agent_id).update(keeps_login=False)
        login_checks.remove_orphaned_checks(profile.team_id, user)
    audit("profile.shared" if shared else "profile.unshared", user, profile.team_id, profile=profile.name)

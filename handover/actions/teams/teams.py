"""Teams, their agents and their settings."""

import itertools
from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import Actor, audit, lock_conversations
from handover.actions.logins import login_checks, profiles
from handover.actions.tasks import tasks
from handover.infra import events
from handover.models import Agent, Role, Team, User
from handover.protocol import limits, network_rules
from handover.protocol.errors import Problem, invalid


def checked_name(name: str, field: str) -> str:
    name = selectors.plain_name(name)
    if not name or len(name) > limits.NAME or not name.isprintable():
        raise invalid(field, f"Give a name of 1 to {limits.NAME} printable characters")
    return name


def find_team(name: str) -> Team | None:
    return next((team for team in Team.objects.all() if selectors.folded(team.name) == selectors.folded(name)), None)


def unused_team_name(name: str, own: Team | None = None) -> str:
    if find_team(name := checked_name(name, "name")) not in (None, own):
        raise invalid("name", "That name is taken")
    return name


def team_named(name: str) -> Team:
    name = checked_name(name, "team")
    return find_team(name) or Team.objects.create(name=name)


@transaction.atomic
def create_team(*, user: User, name: str) -> Team:
    if not (user.is_superuser or selectors.administered(user).exists()):
        raise Problem("forbidden", "Only a team's admin may start another team.")
    # HANDOVER_VAULTS knows teams by their names, and may name one that is not there yet.
    if selectors.vaults_for(name := unused_team_name(name)) and not user.is_superuser:
        raise invalid("name", "That name is kept for a team that has a vault")
    team = Team.objects.create(name=name)
    team.memberships.create(user=user, role=Role.ADMIN)
    audit("team.created", user, team.pk, name=team.name)
    return team


@transaction.atomic
def rename_team(*, user: User, team: Team, name: str) -> None:
    rights.require_admin(user, team.pk)
    Team.objects.filter(pk=team.pk).update(name=(name := unused_team_name(name, team)))
    audit("team.renamed", user, team.pk, name=name)


@transaction.atomic
def set_escalation(*, user: User, team: Team, after: timedelta) -> None:
    rights.require_role(user, team.pk, Role.ADMIN)
    Team.objects.filter(pk=team.pk).update(escalate_after=after)
    audit("team.changed", user, team.pk, escalate_after=after.total_seconds())


@transaction.atomic
def add_agent(
    *,
    actor: Actor,
    team: Team,
    name: str,
    permissions: Iterable[str] = (),
    is_demo: bool = False,
    sealing_policy: str = Agent.SealingPolicy.AUTO,
    replay: bool = False,
) -> Agent:
    if not is_demo:  # Any operator may run the demo, which adds its agent.
        rights.require_admin(actor, team.pk)
    name = checked_name(name, "name")
    if team.agents.filter(name__iexact=name, revoked_at=None).exists():
        raise invalid("name", f"{team} already has an agent called {name}")
    allowed = sorted(set(permissions))
    agent = team.agents.create(
        name=name, permissions=allowed, is_demo=is_demo, sealing_policy=sealing_policy, replay=replay
    )
    audit("agent.added", actor, agent, name=name, permissions=allowed, sealed=sealing_policy, replay=replay)
    return agent


@transaction.atomic
def provide_assistant() -> Agent | None:
    """The agent whose worker the server runs. It is made on the oldest team, once there is one."""
    if (team := Team.objects.select_for_update(no_key=True).order_by("pk").first()) is None:
        return None
    if existing := Agent.objects.filter(is_assistant=True, revoked_at=None).first():
        return existing
    taken = {selectors.folded(name) for name in team.agents.filter(revoked_at=None).values_list("name", flat=True)}
    names = (f"Assistant {number}" if number > 1 else "Assistant" for number in itertools.count(1))
    agent = add_agent(actor=None, team=team, name=next(name for name in names if selectors.folded(name) not in taken))
    agent.is_assistant = True
    agent.save(update_fields=["is_assistant"])
    return agent


@transaction.atomic
def revoke_agent(*, actor: Actor, agent: Agent) -> bool:
    """Its tokens stop working, its sockets close, its tasks are cancelled, and its own logins are erased.

    Returns False if it had been revoked already.
    """
    rights.require_admin(actor, agent.team_id)
    live = list(agent.tasks.filter(parent=None, ended_at=None))
    in_use = agent.spaces.filter(state="open").values_list("conversation", flat=True)
    asking = login_checks.conversations_of_checks(agent.team_id)
    lock_conversations([*(task.conversation_id for task in live), *in_use, *asking])
    for task in live:
        tasks.cancel_task(actor=actor, task=task)
    agent.credentials.clear()
    for profile in agent.profiles.filter(shared=False).defer("encrypted"):
        profiles.erase(profile, actor)
        profile.spaces.update(profile=None)
        profile.delete()
    if revoked := Agent.objects.filter(pk=agent.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit("agent.revoked", actor, agent, name=agent.name)
        login_checks.remove_orphaned_checks(agent.team_id, actor)
        events.publish(events.ACCESS)
    return bool(revoked)


@transaction.atomic
def change_agent(
    *,
    actor: Actor,
    agent: Agent,
    permissions: Iterable[str],
    rate_limit: int | None,
    sealing_policy: str = "",
    replay: bool = False,
) -> None:
    rights.require_admin(actor, agent.team_id)
    if replay != agent.replay:
        tell_hosts_of_new_rules(agent.team_id)
    agent.permissions, agent.rate_limit = sorted(set(permissions)), rate_limit
    agent.sealing_policy, agent.replay = sealing_policy or agent.sealing_policy, replay
    agent.save(update_fields=["permissions", "rate_limit", "sealing_policy", "replay"])
    if not agent.may("guests"):
        selectors.live_guest_links().filter(made_by=None, question__task__agent=agent).update(revoked_at=timezone.now())
    audit(
        "agent.changed",
        actor,
        agent,
        name=agent.name,
        permissions=agent.permissions,
        rate_limit=rate_limit,
        sealed=agent.sealing_policy,
        replay=replay,
    )
    events.publish(events.ACCESS)


@transaction.atomic
def set_network_rules(*, user: User, team: Team, allow: list[str], deny: list[str]) -> None:
    rights.require_role(user, team.pk, Role.ADMIN)
    allow, deny = checked_rules(allow, "allow"), checked_rules(deny, "deny")
    Team.objects.filter(pk=team.pk).update(allowed_hosts=allow, denied_hosts=deny)
    audit("network.changed", user, team.pk, allow=allow, deny=deny)
    tell_hosts_of_new_rules(team.pk)


def checked_rules(typed: list[str], field: str) -> list[str]:
    too_many = invalid(field, f"A list may have {limits.NETWORK_RULES} rules")
    if len(typed) > limits.NETWORK_RULES:
        raise too_many
    rules, faults = [], []
    for text in typed:
        try:
            rules += network_rules.spelt_out(text)
        except ValueError as error:
            faults.append(str(error))
    if faults:
        raise invalid(field, ". ".join(faults[:5]))
    if len(rules := list(dict.fromkeys(rules))) > limits.NETWORK_RULES:
        raise too_many
    return rules


def tell_hosts_of_new_rules(team_id: int) -> None:
    Team.objects.filter(pk=team_id).update(rules_version=F("rules_version") + 1)
    events.publish(events.FOR_HOSTS, rules=True)

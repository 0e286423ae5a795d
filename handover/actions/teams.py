"""People, agents and a team's settings."""

from collections.abc import Iterable

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from handover import events, limits, rights, selectors
from handover.actions import tasks
from handover.actions.base import Actor, audit
from handover.errors import Problem, invalid, invalid_fields
from handover.host.egress.addresses import Pattern
from handover.models import Agent, Membership, Role, Team, User


def checked_name(name: str, field: str) -> str:
    name = selectors.plain_name(name)
    if not name or len(name) > limits.NAME or not name.isprintable():
        raise invalid(field, f"Give a name of 1 to {limits.NAME} printable characters")
    return name


def team_named(name: str) -> Team:
    name = checked_name(name, "team")
    return Team.objects.filter(name__iexact=name).first() or Team.objects.create(name=name)


@transaction.atomic
def add_person(
    *, username: str, password: str | None, team: str, role: str, email: str = "", superuser: bool = False
) -> User:
    """Create the person, and the team if it is new. With no password they cannot sign in yet."""
    user = User(username=User.normalize_username(username.strip()), email=email.strip())
    user.is_superuser, user.is_staff = superuser, superuser or role == Role.ADMIN
    user.set_password(password)
    try:
        user.full_clean()
    except ValidationError as error:
        faults = error.message_dict.items()
        raise invalid_fields((name.replace("__all__", "username"), texts[0]) for name, texts in faults) from None
    if password is not None:
        try:
            validate_password(password, user)
        except ValidationError as error:
            raise invalid("password", " ".join(error.messages)) from None
    user.save()
    membership = Membership.objects.create(user=user, team=team_named(team), role=role)
    audit("person.added", None, membership.team_id, name=user.username, role=role)
    return user


@transaction.atomic
def add_first_admin(*, username: str, password: str, team: str) -> User:
    if User.objects.exists():
        raise Problem("forbidden", "This server already has its first admin.")
    return add_person(username=username, password=password, team=team, role=Role.ADMIN, superuser=True)


@transaction.atomic
def add_agent(*, actor: Actor, team: Team, name: str, permissions: Iterable[str] = (), is_demo: bool = False) -> Agent:
    name = checked_name(name, "name")
    if team.agents.filter(name__iexact=name, revoked_at=None).exists():
        raise invalid("name", f"{team} already has an agent called {name}")
    agent = team.agents.create(name=name, permissions=sorted(set(permissions)), is_demo=is_demo)
    audit("agent.added", actor, team.pk, name=name, permissions=agent.permissions)
    return agent


@transaction.atomic
def revoke_agent(*, actor: Actor, agent: Agent) -> None:
    """Its tokens stop working, its sockets close, and its tasks are cancelled."""
    for task in agent.tasks.filter(parent=None, ended_at=None):
        tasks.cancel_task(actor=actor, task=task)
    if Agent.objects.filter(pk=agent.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit("agent.revoked", actor, agent.team_id, name=agent.name)
        events.publish(events.ACCESS)


@transaction.atomic
def record_access_change(*, actor: User, team_ids: Iterable[int], action: str, name: str) -> None:
    """After the admin site has edited a person, a role or an agent."""
    for team_id in team_ids:
        audit(action, actor, team_id, name=name)
    events.publish(events.ACCESS)


@transaction.atomic
def set_network_rules(*, user: User, team: Team, allow: list[str], deny: list[str]) -> None:
    rights.require_role(user, team.pk, Role.ADMIN)
    for field, rules in {"allow": allow, "deny": deny}.items():
        if len(rules) > limits.NETWORK_RULES:
            raise invalid(field, f"A list may have {limits.NETWORK_RULES} rules")
        try:
            for rule in rules:
                Pattern.parse(rule)
        except ValueError as error:
            raise invalid(field, str(error)) from None
    team.allowed_hosts, team.denied_hosts = allow, deny
    team.save(update_fields=["allowed_hosts", "denied_hosts"])
    audit("network.changed", user, team.pk, allow=allow, deny=deny)
    events.publish(events.HOSTING, rules_of=team.pk)

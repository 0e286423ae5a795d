"""People, their addresses and their roles."""

import contextlib
from collections.abc import Iterable, Iterator

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import Actor, audit
from handover.actions.teams import dispatch, teams
from handover.infra import events
from handover.models import Agent, Invitation, Membership, Role, Team, User
from handover.protocol.errors import Problem, invalid, invalid_fields


def create_person(*, username: str, password: str | None, email: str = "", superuser: bool = False) -> User:
    """A person who is created with no password cannot sign in with one until they set it."""
    user = User(is_superuser=superuser, is_staff=superuser)
    user.username = unused_name(username, user)
    user.email = unused_email(email, user)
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
    return user


def unused_name(name: str, user: User) -> str:
    name = User.normalize_username(name.strip())
    if selectors.others_named(name, user):
        raise invalid("username", "That name is taken")
    return name


def unused_email(email: str, user: User) -> str:
    email = email.strip().lower()
    if selectors.others_named(email, user):
        raise invalid("email", "Somebody already has that address")
    return email


@transaction.atomic
def add_person(*, username: str, password: str | None, team: str, role: str, **details: str | bool) -> User:
    """Create the person, and the team if it is new."""
    user = create_person(username=username, password=password, **details)  # type: ignore[arg-type]
    join(None, user, teams.team_named(team), role)
    return user


@transaction.atomic
def add_first_admin(*, username: str, password: str, team: str, email: str = "") -> User:
    if User.objects.exists():
        raise Problem("forbidden", "This server already has its first admin.")
    user = add_person(username=username, password=password, team=team, role=Role.ADMIN, email=email, superuser=True)
    if settings.WORKER_MODEL:  # The server would add it a moment later, but it should be on their very first page.
        teams.provide_assistant()
    return user


def join(actor: Actor, user: User, team: Team, role: str) -> None:
    """Somebody who is on the team already gets this role in place of their own."""
    _, is_new = Membership.objects.update_or_create(user=user, team=team, defaults={"role": role})
    audit("person.added" if is_new else f"person.made_{role}", actor, team.pk, name=user.username, role=role)
    update_staff_flag(user)
    events.publish(events.ACCESS)


def update_staff_flag(user: User) -> None:
    """Let a person into the admin site exactly while they administer a team."""
    user.is_staff = user.is_superuser or selectors.administered(user).exists()
    user.save(update_fields=["is_staff"])


@contextlib.contextmanager
def lock_team(actor: Actor, team_id: int) -> Iterator[None]:
    """An admin's change that must leave the team an admin. The lock stops two admins from removing each other."""
    with transaction.atomic():
        team = Team.objects.select_for_update(no_key=True).get(pk=team_id)
        rights.require_admin(actor, team_id)
        admins = team.memberships.filter(role=Role.ADMIN, user__is_active=True)
        had_one = admins.exists()
        yield
        if had_one and not admins.exists():
            raise Problem("forbidden", f"{team} needs an admin. Make somebody else one first.")


def set_role(*, actor: User, membership: Membership, role: str | None) -> None:
    """With no role, they are removed from the team. What they did stays in its history.

    They know the links of their invitations, so those are withdrawn by which they could get back what they lose.
    """
    person, team_id = membership.user, membership.team_id
    with lock_team(actor, team_id):
        rows = Membership.objects.filter(pk=membership.pk)
        if role:
            rows.update(role=role)
        else:
            rows.delete()
        audit(f"person.made_{role}" if role else "person.removed", actor, team_id, name=person.username)
        if role not in rights.WORKERS:
            dispatch.unassign_person(actor=actor, person=person, team_ids=[team_id])
        higher = [each for each, rank in rights.RANKS.items() if not role or rank > rights.RANKS[Role(role)]]
        withdraw_invitations(actor, person.invitations_made.filter(team=team_id, role__in=higher))
        disconnect_apps(actor, person)
        update_staff_flag(person)
        events.publish(events.ACCESS)


def disconnect_apps(actor: User, person: User) -> None:
    """An app that they connected acts as an agent on their word, which counts only while they are an admin."""
    theirs = Agent.objects.filter(tokens__grant__granted_by=person).distinct()
    if person.is_active:
        theirs = theirs.none() if person.is_superuser else theirs.exclude(team__in=selectors.administered(person))
    for agent in theirs:
        if count := agent.tokens.filter(grant__granted_by=person, revoked_at=None).update(revoked_at=timezone.now()):
            audit("token.revoked", actor, agent, name=agent.name, apps=count, connected_by=person.username)


def withdraw_invitations(actor: User, invitations: Iterable[Invitation]) -> None:
    for invitation in invitations:
        audit("invitation.withdrawn", actor, invitation.team_id, email=invitation.email)
        invitation.delete()


@transaction.atomic
def record_edit(*, actor: User, person: User, has_new_address: bool = False) -> None:
    """Audit a superuser's edit in the admin site. A person who was deactivated loses their work and invitations."""
    if has_new_address:
        forget_old_addresses(person)
        # Whoever has the old address at the identity provider is still linked to this account.
        person.socialaccount_set.all().delete()  # type: ignore[attr-defined]
    team_ids = list(person.memberships.values_list("team", flat=True))
    for team_id in team_ids:
        audit("person.changed", actor, team_id, name=person.username)
    if not person.is_active:
        dispatch.unassign_person(actor=actor, person=person, team_ids=team_ids)
        withdraw_invitations(actor, person.invitations_made.all())
    disconnect_apps(actor, person)
    update_staff_flag(person)
    events.publish(events.ACCESS)


@transaction.atomic
def set_preferences(*, user: User, email: str, **choices: bool) -> None:
    if choices.get("notify_by_email") and not email.strip():
        raise invalid("email", "Give an address, or untick “Email me”")
    if (email := unused_email(email, user)) != user.email:
        forget_old_addresses(user)
    User.objects.filter(pk=user.pk).update(email=email, **choices)


def forget_old_addresses(user: User) -> None:
    """allauth keeps its own copy of each address, which could still reset the password."""
    user.emailaddress_set.all().delete()  # type: ignore[attr-defined]

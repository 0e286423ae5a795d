"""People, their roles, and invitations."""

import contextlib
from collections.abc import Iterator

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from handover import events, limits, rights, selectors
from handover.actions import dispatch, notices, teams
from handover.actions.base import Actor, audit
from handover.errors import Problem, invalid, invalid_fields
from handover.models import Invitation, Membership, Role, Team, User


def create_person(*, username: str, password: str | None, email: str = "", superuser: bool = False) -> User:
    """With no password they cannot sign in with one yet."""
    user = User(username=User.normalize_username(username.strip()), is_superuser=superuser, is_staff=superuser)
    user.email = unused_email(email, user)
    user.set_password(password)
    if selectors.person_named(user.username):
        raise invalid("username", "That name is taken")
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


def unused_email(email: str, user: User) -> str:
    email = email.strip().lower()
    if email and selectors.person_named(email) not in (None, user):
        raise invalid("email", "Somebody already has that address")
    return email


@transaction.atomic
def add_person(*, username: str, password: str | None, team: str, role: str, **details: str | bool) -> User:
    """Create the person, and the team if it is new."""
    user = create_person(username=username, password=password, **details)  # type: ignore[arg-type]
    join(None, user, teams.team_named(team), role)
    return user


@transaction.atomic
def add_first_admin(*, username: str, password: str, team: str) -> User:
    if User.objects.exists():
        raise Problem("forbidden", "This server already has its first admin.")
    return add_person(username=username, password=password, team=team, role=Role.ADMIN, superuser=True)


def join(actor: Actor, user: User, team: Team, role: str) -> None:
    _, new = Membership.objects.get_or_create(user=user, team=team, defaults={"role": role})
    if new:
        audit("person.added", actor, team.pk, name=user.username, role=role)
        follow_roles(user)


def follow_roles(user: User) -> None:
    """The admin site is for those who administer a team."""
    user.is_staff = user.is_superuser or selectors.administered(user).exists()
    user.save(update_fields=["is_staff"])


@contextlib.contextmanager
def changing_team(actor: User, team_id: int) -> Iterator[None]:
    """Holds the team's row, so that two admins cannot remove each other at once."""
    with transaction.atomic():
        team = Team.objects.select_for_update(no_key=True).get(pk=team_id)
        if not actor.is_superuser:
            rights.require_role(actor, team_id, Role.ADMIN)
        admins = team.memberships.filter(role=Role.ADMIN, user__is_active=True)
        had_one = admins.exists()
        yield
        if had_one and not admins.exists():
            raise Problem("forbidden", f"{team} needs an admin. Make somebody else one first.")


def set_role(*, actor: User, membership: Membership, role: str | None) -> None:
    """With no role, they are removed from the team. What they did stays in its history."""
    person, team_id = membership.user, membership.team_id
    with changing_team(actor, team_id):
        rows = Membership.objects.filter(pk=membership.pk)
        if role:
            rows.update(role=role)
        else:
            rows.delete()
        audit(f"person.made_{role}" if role else "person.removed", actor, team_id, name=person.username)
        if role not in rights.WORKERS:
            dispatch.take_work_from(actor=actor, person=person, team_id=team_id)
        if role != Role.ADMIN:
            Invitation.objects.filter(team=team_id, invited_by=person).delete()
        follow_roles(person)
        events.publish(events.ACCESS)


@transaction.atomic
def record_edit(*, actor: User, person: User) -> None:
    """After a superuser has changed an account in the admin site."""
    for team_id in person.memberships.values_list("team", flat=True):
        audit("person.changed", actor, team_id, name=person.username)
        if not person.is_active:
            dispatch.take_work_from(actor=actor, person=person, team_id=team_id)
    if not person.is_active:
        Invitation.objects.filter(invited_by=person).delete()
    follow_roles(person)
    events.publish(events.ACCESS)


@transaction.atomic
def set_preferences(*, user: User, email: str, **choices: bool) -> None:
    if (email := unused_email(email, user)) != user.email:
        user.emailaddress_set.all().delete()  # type: ignore[attr-defined]  # Or the old one could still reset the password.
    User.objects.filter(pk=user.pk).update(email=email, **choices)


def invite(*, user: User, team: Team, email: str, role: str) -> Invitation:
    email = email.strip().lower()
    with changing_team(user, team.pk):
        if email and team.memberships.filter(user__email__iexact=email).exists():
            raise invalid("email", "They are already on this team")
        if team.invitations.count() >= limits.OPEN_INVITATIONS:
            raise invalid("email", f"A team may have {limits.OPEN_INVITATIONS} open invitations")
        if email:
            team.invitations.filter(email=email).delete()
        ends = timezone.now() + limits.INVITATION
        invitation = team.invitations.create(email=email, role=role, invited_by=user, expires_at=ends)
        audit("person.invited", user, team.pk, email=email, role=role)
        notices.send_invitation(invitation)
    return invitation


def withdraw_invitation(*, user: User, invitation: Invitation) -> None:
    with changing_team(user, invitation.team_id):
        audit("invitation.withdrawn", user, invitation.team_id, email=invitation.email)
        invitation.delete()


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User | None, username: str = "", password: str = "") -> User:
    """As `user`, or else as a new person. An invitation works once."""
    if not selectors.open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Problem("not_found", "This invitation has been used, withdrawn, or has expired.")
    user = user or create_person(username=username, password=password, email=invitation.email)
    join(invitation.invited_by, user, invitation.team, invitation.role)
    return user

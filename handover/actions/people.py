"""People, their roles, and invitations."""

import contextlib
import re
from collections.abc import Iterator

from django.conf import settings
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions import dispatch, notices, teams
from handover.actions.base import Actor, audit
from handover.infra import events
from handover.models import Invitation, Membership, Role, Team, User
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid, invalid_fields


def create_person(*, username: str, password: str | None, email: str = "", superuser: bool = False) -> User:
    """A person who is created with no password cannot sign in with one until they set it."""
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
        update_staff_flag(user)


def update_staff_flag(user: User) -> None:
    """Let a person into the admin site exactly while they administer a team."""
    user.is_staff = user.is_superuser or selectors.administered(user).exists()
    user.save(update_fields=["is_staff"])


@contextlib.contextmanager
def lock_team(actor: User, team_id: int) -> Iterator[None]:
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
    """With no role, they are removed from the team. What they did stays in its history."""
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
        if role != Role.ADMIN:
            Invitation.objects.filter(team=team_id, invited_by=person).delete()
        update_staff_flag(person)
        events.publish(events.ACCESS)


@transaction.atomic
def record_edit(*, actor: User, person: User) -> None:
    """Audit a superuser's edit in the admin site. A person who was deactivated loses their work and invitations."""
    team_ids = list(person.memberships.values_list("team", flat=True))
    for team_id in team_ids:
        audit("person.changed", actor, team_id, name=person.username)
    if not person.is_active:
        dispatch.unassign_person(actor=actor, person=person, team_ids=team_ids)
        Invitation.objects.filter(invited_by=person).delete()
    update_staff_flag(person)
    events.publish(events.ACCESS)


@transaction.atomic
def set_preferences(*, user: User, email: str, **choices: bool) -> None:
    if choices.get("notify_by_email") and not email.strip():
        raise invalid("email", "Give an address, or untick “Email me”")
    if (email := unused_email(email, user)) != user.email:
        # allauth keeps its own copy of the old address, which could still reset the password.
        user.emailaddress_set.all().delete()  # type: ignore[attr-defined]
    User.objects.filter(pk=user.pk).update(email=email, **choices)


def invite(*, user: User, team: Team, email: str, role: str) -> Invitation:
    email = email.strip().lower()
    with lock_team(user, team.pk):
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
    with lock_team(user, invitation.team_id):
        audit("invitation.withdrawn", user, invitation.team_id, email=invitation.email)
        invitation.delete()


@transaction.atomic
def accept_invitation(*, invitation: Invitation, user: User | None, username: str = "", password: str = "") -> User:
    """Join the team as `user` or, if that is None, as a new person. An invitation works once."""
    if not selectors.open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Problem("not_found", "This invitation has been used, withdrawn, or has expired.")
    user = user or create_person(username=username, password=password, email=invitation.email)
    join(invitation.invited_by, user, invitation.team, invitation.role)
    return user


@transaction.atomic
def add_by_single_sign_on(*, email: str) -> bool:
    """Make an account for an address that the provider vouched for. Returns whether it used an invitation.

    Without an invitation they join HANDOVER_OIDC_TEAM, and if that is not set they are refused.
    """
    invitations = list(selectors.open_invitations().filter(email=email)) if email else []
    if not email or not (invitations or settings.OIDC_TEAM):
        cause = f"{email} has not been invited" if email else "The provider did not vouch for an email address"
        raise Problem("forbidden", f"{cause}. Ask your team's admin.")
    name = re.sub(r"[^\w.+-]", "", email.partition("@")[0])
    taken = not name or selectors.person_named(name)
    user = create_person(username=email if taken else name, password=None, email=email)
    for invitation in invitations:
        accept_invitation(invitation=invitation, user=user)
    if not invitations:
        join(None, user, teams.team_named(settings.OIDC_TEAM), Role.OPERATOR)
    return bool(invitations)

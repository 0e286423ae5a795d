"""Inviting people to a team, and letting them in."""

import re

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit
from handover.actions.notices import notices
from handover.actions.teams import people, teams
from handover.models import Invitation, Role, Team, User
from handover.protocol import limits
from handover.protocol.addresses import plain_host
from handover.protocol.errors import Problem, invalid


def invite(*, user: User, team: Team, email: str, role: str) -> Invitation:
    email = email.strip().lower()
    with people.lock_team(user, team.pk):
        if email and team.memberships.filter(user__email__iexact=email).exists():
            raise invalid("email", "They are already on this team. Change their role in the list above")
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
    with people.lock_team(user, invitation.team_id):
        people.withdraw_invitations(user, [invitation])


@transaction.atomic
def accept_invitation(
    *, invitation: Invitation, user: User | None, username: str = "", password: str = "", email: str = ""
) -> User:
    """Join the team as `user` or, if that is None, as a new person. An invitation works once."""
    if why := rights.why_not_invited(invitation, user):
        raise Problem("forbidden", why)
    if not selectors.open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Problem("not_found", "This invitation has been used, withdrawn, or has expired.")
    user = user or people.create_person(username=username, password=password, email=invitation.email or email)
    people.join(invitation.invited_by, user, invitation.team, invitation.role)
    return user


@transaction.atomic
def add_by_single_sign_on(*, email: str, managed_by: str | None) -> bool:
    """Make an account for an address that the provider vouched for. Returns whether it used an invitation.

    Without an invitation they join HANDOVER_OIDC_TEAM, if they may. `managed_by` is the domain that controls their
    account: empty for a personal account, and None if the provider does not tell the two apart.
    """
    invitations = list(selectors.open_invitations().filter(email=email))
    if not invitations:
        require_open_team(email, managed_by)
    name = re.sub(r"[^\w.+-]", "", email.partition("@")[0])
    taken = not name or selectors.person_named(name)
    user = people.create_person(username=email if taken else name, password=None, email=email)
    for invitation in invitations:
        accept_invitation(invitation=invitation, user=user)
    if not invitations:
        people.join(None, user, teams.team_named(settings.OIDC_TEAM), Role.OPERATOR)
    return bool(invitations)


def require_open_team(email: str, managed_by: str | None) -> None:
    """A provider such as Google vouches for anybody's address, so its word alone lets nobody join."""
    uninvited = f"{email} has not been invited. Ask your team's admin."
    if settings.OIDC_TEAM and not settings.OIDC_TEAM_DOMAINS:
        raise Problem(
            "forbidden",
            f"{uninvited} For people to join by themselves, whoever runs this server must list their domains in"
            " HANDOVER_OIDC_TEAM_DOMAINS.",
        )
    if not (settings.OIDC_TEAM and is_team_domain(email.rpartition("@")[2])):
        raise Problem("forbidden", uninvited)
    if managed_by is not None and not is_team_domain(managed_by):
        raise Problem("forbidden", f"{uninvited} Or sign in with an account of your organisation's Google Workspace.")


def is_team_domain(domain: str) -> bool:
    try:
        return plain_host(domain) in settings.OIDC_TEAM_DOMAINS
    except ValueError:
        return False

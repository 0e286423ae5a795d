"""Grants and their secrets: giving one, trading a code or a refresh token for new tokens, and ending one."""

import secrets
from datetime import datetime, timedelta
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from agents import tokens
from agents.models import Grant, GrantSecret, Token
from agents.oauth import addresses
from handover.actions.base import audit
from handover.actions.teams.people import lock_team
from handover.models import Agent, User
from handover.protocol import limits
from handover.protocol.errors import Problem

Kind = GrantSecret.Kind
PREFIX = "hno_"
LIFE = {Kind.CODE: timedelta(minutes=5), Kind.ACCESS: timedelta(hours=1), Kind.REFRESH: timedelta(days=90)}
# A client that has two requests under way, or lost our answer, sends its refresh token twice. Later, that means theft.
SECOND_USE = timedelta(seconds=60)
USED_ARE_KEPT = timedelta(days=7)


def live_grants(agent: Agent) -> QuerySet[Grant]:
    return Grant.objects.filter(token__agent=agent, token__revoked_at=None).select_related("token", "granted_by")


def give(*, user: User, agent: Agent, request: dict[str, Any]) -> str:
    """`request` is what the client asked for, as `provider.authorize` passed it on. Returns the code."""
    with lock_team(user, agent.team_id):
        if live_grants(agent).count() >= limits.GRANTS:
            raise Problem("forbidden", f"An agent may have {limits.GRANTS} connected apps. Revoke one first.")
        token = Token.objects.create(agent=agent, digest=secrets.token_hex(32), ends_in="app")
        about = {"name": request["name"], "returns_to": addresses.in_words(request["redirect_uri"])}
        grant = Grant.objects.create(
            token=token, client=request["client"], granted_by=user, scopes=request["scopes"], **about
        )
        audit("grant.given", user, agent, **about)
        return new_secret(grant, Kind.CODE, request)


def new_secret(grant: Grant, kind: Kind, request: dict[str, Any] | None = None) -> str:
    secret = PREFIX + secrets.token_urlsafe(32)
    grant.secrets.create(
        digest=tokens.digest(secret), kind=kind, request=request, expires_at=timezone.now() + LIFE[kind]
    )
    return secret


def find(secret: str, kind: Kind) -> GrantSecret | None:
    live = GrantSecret.objects.filter(grant__token__revoked_at=None, grant__token__agent__revoked_at=None)
    found = live.filter(pk=tokens.digest(secret), kind=kind, expires_at__gt=timezone.now())
    return found.select_related("grant__token__agent").first()


def token_for(secret: str) -> Token | None:
    """Only /mcp looks a bearer up here, so an access token opens nothing else."""
    if not secret.startswith(PREFIX):
        return tokens.stored_token(secret)
    return found.grant.token if (found := find(secret, Kind.ACCESS)) else None


@transaction.atomic
def trade(secret: str, kind: Kind) -> tuple[str, str] | None:
    """A new access token and refresh token. A secret that comes again may have been stolen, and ends its grant."""
    if (found := find(secret, kind)) is None:
        return None
    row, now = GrantSecret.objects.filter(pk=found.pk), timezone.now()
    is_first = row.filter(used_at=None).update(used_at=now, expires_at=min(found.expires_at, now + USED_ARE_KEPT))
    if not is_first and not (kind == Kind.REFRESH and row.filter(used_at__gt=now - SECOND_USE).exists()):
        audit("grant.reused", None, found.grant.token.agent, name=found.grant.name)
        tokens.revoke(actor=None, token=found.grant.token)
        return None
    return new_secret(found.grant, Kind.ACCESS), new_secret(found.grant, Kind.REFRESH)


def revoke(secret: str) -> None:
    if found := find(secret, Kind.ACCESS) or find(secret, Kind.REFRESH):
        tokens.revoke(actor=None, token=found.grant.token)


def forget_old(*, now: datetime) -> None:
    """A grant with no secret left can never be used again."""
    GrantSecret.objects.filter(expires_at__lt=now).delete()
    for token in Token.objects.filter(revoked_at=None, grant__isnull=False, grant__secrets=None):
        tokens.revoke(actor=None, token=token)

"""Agents' bearer tokens. Each change to one is an action: one transaction, with its audit row and its hint."""

import hashlib
import secrets
from collections.abc import Callable
from datetime import timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.models import Token
from handover import rights
from handover.actions.base import Actor, audit
from handover.actions.teams import teams
from handover.actions.teams.people import lock_team
from handover.infra import events
from handover.models import Agent
from handover.protocol import limits
from handover.protocol.errors import Problem

NOTE_USE_EVERY = timedelta(minutes=1)
WITH_AGENT = Token.objects.select_related("agent")
# Raw SQL, because this runs between Done and the waiting agent, where it takes 0.02 ms and the ORM 0.33.
STILL_VALID = """SELECT 1 FROM agents_token token JOIN handover_agent agent ON agent.id = token.agent_id
    WHERE token.id = %s AND token.revoked_at IS NULL AND agent.revoked_at IS NULL"""


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def live_tokens(agent: Agent) -> QuerySet[Token]:
    """Without those that only stand for an OAuth grant."""
    return agent.tokens.filter(revoked_at=None, grant=None)


def issue(agent: Agent, *, actor: Actor = None) -> str:
    with lock_team(actor, agent.team_id):
        if live_tokens(agent).count() >= limits.TOKENS:
            raise Problem("forbidden", f"An agent may have {limits.TOKENS} tokens. Revoke one first.")
        token = f"hnd_{secrets.token_urlsafe(32)}"
        Token.objects.create(agent=agent, digest=digest(token), ends_in=token[-4:])
        audit("token.issued", actor, agent, name=agent.name, ends_in=token[-4:])
        return token


@transaction.atomic
def add_agent(*, actor: Actor, **about: Any) -> tuple[Agent, str]:
    """Create an agent together with its first token. `about` goes to `teams.add_agent`."""
    agent = teams.add_agent(actor=actor, **about)
    return agent, issue(agent, actor=actor)


def rotate(*, actor: Actor, token: Token) -> str:
    with lock_team(actor, token.agent.team_id):
        revoke(actor=actor, token=token)
        return issue(token.agent, actor=actor)


def replace_all(agent: Agent) -> str:
    with lock_team(None, agent.team_id):
        for token in agent.tokens.filter(revoked_at=None):
            revoke(actor=None, token=token)
        agent.tokens.all().delete()
        return issue(agent)


@transaction.atomic
def derived(agent: Agent) -> str:
    """The demo agent's token. Every web process arrives at the same one."""
    token = f"hnd_{salted_hmac('agent token', agent.id, algorithm='sha256').hexdigest()}"
    defaults = {"agent": agent, "ends_in": token[-4:], "revoked_at": None}
    _, is_new = Token.objects.update_or_create(digest=digest(token), defaults=defaults)
    if is_new:
        audit("token.issued", None, agent, name=agent.name, ends_in=token[-4:])
    return token


@transaction.atomic
def revoke(*, actor: Actor, token: Token) -> bool:
    """Returns False if it had been revoked already."""
    rights.require_admin(actor, token.agent.team_id)
    if revoked := Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit("token.revoked", actor, token.agent, name=token.agent.name, ends_in=token.ends_in)
        events.publish(events.ACCESS)
    return bool(revoked)


def require_still_valid(token: Token) -> None:
    with connection.cursor() as cursor:
        if not cursor.execute(STILL_VALID, [token.pk]).fetchone():
            raise Problem("unauthenticated", "This token has been revoked.")


def stored_token(secret: str) -> Token | None:
    return next(iter(WITH_AGENT.filter(digest=digest(secret))), None)


def authenticate(header: str, find: Callable[[str], Token | None] = stored_token) -> Token:
    """The token in an Authorization header, with its agent."""
    scheme, _, secret = header.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise Problem("unauthenticated", "The request has no bearer token.")
    token = find(secret.strip())
    if token is None or token.revoked_at or token.agent.revoked_at:
        raise Problem("unauthenticated", "This token is unknown or has been revoked.")
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > NOTE_USE_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token

"""Agents' bearer tokens."""

import hashlib
import secrets
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from agents.models import Token
from handover import events, limits
from handover.actions.base import Actor, audit
from handover.errors import Problem
from handover.models import Agent

NOTE_USE_EVERY = timedelta(minutes=1)
WITH_AGENT = Token.objects.select_related("agent")


def digest(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


@transaction.atomic
def issue(agent: Agent, *, actor: Actor = None) -> str:
    if agent.tokens.filter(revoked_at=None).count() >= limits.TOKENS:
        raise Problem("forbidden", f"An agent may have {limits.TOKENS} tokens. Revoke one first.")
    token = f"hnd_{secrets.token_urlsafe(32)}"
    Token.objects.create(agent=agent, digest=digest(token), ends_in=token[-4:])
    audit("token.issued", actor, agent, name=agent.name, ends_in=token[-4:])
    return token


@transaction.atomic
def rotate(*, actor: Actor, token: Token) -> str:
    revoke(actor=actor, token=token)
    return issue(token.agent, actor=actor)


@transaction.atomic
def replace_all(agent: Agent) -> str:
    agent.tokens.all().delete()
    return issue(agent)


@transaction.atomic
def revoke(*, actor: Actor, token: Token) -> None:
    if Token.objects.filter(pk=token.pk, revoked_at=None).update(revoked_at=timezone.now()):
        audit("token.revoked", actor, token.agent, name=token.agent.name, ends_in=token.ends_in)
        events.publish(events.ACCESS)


def authenticate(header: str) -> Agent:
    """The agent that an Authorization header belongs to."""
    return token_in(header).agent


def token_in(header: str) -> Token:
    scheme, _, secret = header.strip().partition(" ")
    if scheme.lower() != "bearer":
        raise Problem("unauthenticated", "The request has no bearer token.")
    token = next(iter(WITH_AGENT.filter(digest=digest(secret.strip()))), None)
    if token is None or token.revoked_at or token.agent.revoked_at:
        raise Problem("unauthenticated", "This token is unknown or has been revoked.")
    now = timezone.now()
    if token.last_used_at is None or now - token.last_used_at > NOTE_USE_EVERY:
        Token.objects.filter(pk=token.pk).update(last_used_at=now)
    return token

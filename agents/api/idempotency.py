"""Idempotency-Key: a POST takes effect once, however often it is sent."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents.api import bodies
from agents.models import KeyedRequest
from handover import limits
from handover.actions.files import sha256_of
from handover.db import db
from handover.errors import Problem, invalid
from handover.web.responses import problem_response, uploaded_file

MAX_KEY = 255
PULSE_SECONDS = 1
PRESUMED_DEAD = timedelta(seconds=6)

_running: set[str] = set()


def keyed_hash(*parts: str) -> str:
    """Keyed, because a body may hold a password that a plain hash would let someone search for."""
    return salted_hmac("idempotency", json.dumps(parts), algorithm="sha256").hexdigest()


def identify(request: HttpRequest, caller: str) -> tuple[str, str]:
    """Hashes of the caller's key, and of what they ask."""
    key = request.META["HTTP_IDEMPOTENCY_KEY"].strip().strip('"')
    if not 0 < len(key) <= MAX_KEY:
        raise invalid("Idempotency-Key", f"Give 1 to {MAX_KEY} characters")
    content: object
    if request.content_type == "multipart/form-data":
        # A retry has another boundary, so compare the file itself.
        file = uploaded_file(request)
        content = [file.name, sha256_of(file)]
    else:
        content = bodies.parse_json(request.body)
    return keyed_hash(caller, key), keyed_hash(request.path, json.dumps(content, sort_keys=True))


@transaction.atomic
def once_with(key: str, fingerprint: str, act: Callable[[], HttpResponse]) -> HttpResponse:
    """For an action that is all in the database: it and its answer are stored together, or not at all."""
    record, new = KeyedRequest.objects.get_or_create(key=key, defaults={"fingerprint": fingerprint})
    if not new:
        return replay(record, fingerprint)
    response = act()
    record.status, record.answer = response.status_code, response.content
    record.save()
    return response


async def once(
    key: str, fingerprint: str, run: Callable[[], Awaitable[HttpResponseBase]], *, replays: bool
) -> HttpResponseBase:
    while True:
        record, new = await db(KeyedRequest.objects.get_or_create, key=key, defaults={"fingerprint": fingerprint})
        if new:
            break
        if record.status or record.fingerprint != fingerprint or timezone.now() - record.alive_at > PRESUMED_DEAD:
            return replay(record, fingerprint)
        await asyncio.sleep(0.1)
    _running.add(key)
    try:
        try:
            response = await run()
        except Problem as problem:
            if not may_have_acted(problem):
                await db(record.delete)
                raise
            response = problem_response(problem)
        record.status = response.status_code
        record.answer = response.content if replays and isinstance(response, HttpResponse) else None
        await db(record.save)
        return response
    finally:
        _running.discard(key)


async def pulse() -> None:
    """So that a retry, in any process, can tell a request that is still running from one whose process died."""
    if _running:
        await db(KeyedRequest.objects.filter(key__in=list(_running)).update, alive_at=timezone.now())


def may_have_acted(problem: Problem) -> bool:
    """A refusal that did nothing leaves its key free, so that the same request can succeed later."""
    return bool(problem.extra.get("results")) or problem.started


def replay(record: KeyedRequest, fingerprint: str) -> HttpResponse:
    if record.fingerprint != fingerprint:
        raise Problem("idempotency_conflict", "This key was used for another request.")
    if record.status is None:
        raise Problem("outcome_unknown", "The server stopped while this request was running.")
    if record.answer is None:
        cause = f"This call already ran, with status {record.status}. Tool results are not stored."
        raise Problem("already_executed", cause, first_status=record.status)
    headers = {"Idempotent-Replayed": "true"}
    return HttpResponse(bytes(record.answer), status=record.status, content_type="application/json", headers=headers)


def forget_old(*, now: datetime) -> None:
    KeyedRequest.objects.filter(created_at__lt=now - limits.REPLAY).delete()

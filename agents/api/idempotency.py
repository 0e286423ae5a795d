"""Idempotency-Key: a POST takes effect once, however often it is sent."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac

from agents import bodies
from agents.models import KeyedRequest
from handover.actions.spaces.files import sha256_of
from handover.infra.db import db
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.transport.responses import json_response, problem_response, uploaded_file

MAX_KEY = 255
HEARTBEAT_SECONDS = 1
PRESUMED_DEAD = timedelta(seconds=6)

REPLAYED = "Idempotent-Replayed"

_running: set[str] = set()


class Key(NamedTuple):
    hash: str  # of the caller and the key that they sent
    fingerprint: str  # a hash of what they ask


def keyed_hash(*parts: str) -> str:
    """The hash uses the server's secret key, because a body may hold a password, which a plain hash would let someone
    guess.
    """
    return salted_hmac("idempotency", json.dumps(parts), algorithm="sha256").hexdigest()


def key_of(request: HttpRequest, caller: str) -> Key | None:
    if request.method != "POST" or "HTTP_IDEMPOTENCY_KEY" not in request.META:
        return None
    key = request.META["HTTP_IDEMPOTENCY_KEY"].strip().strip('"')
    if not 0 < len(key) <= MAX_KEY:
        raise invalid("Idempotency-Key", f"Give 1 to {MAX_KEY} characters")
    content: object
    if request.content_type == "multipart/form-data":
        # A retry has another multipart boundary, so the file itself is compared.
        file = uploaded_file(request)
        content = [file.name, sha256_of(file)]
    else:
        content = bodies.parse_json(request.body)
    return Key(keyed_hash(caller, key), keyed_hash(request.path, json.dumps(content, sort_keys=True)))


@transaction.atomic
def once_with(key: Key, status: int, action: Callable[[], Json]) -> tuple[Json, bool]:
    """Run an action and store its answer in one transaction. Returns the answer, and whether it is a replay."""
    record, new = find_or_create(key)
    if not new:
        return json.loads(stored_answer(record, key)), True
    answer = action()
    record.status, record.answer = status, json_response(answer).content
    record.save()
    return answer, False


async def once(
    key: Key, run: Callable[[], Awaitable[HttpResponseBase]], check_credential: Callable[[], object], replays: bool
) -> HttpResponseBase:
    """Run a request that has effects outside the database. A retry that comes while it is running waits for it."""
    while True:
        record, new = await db(find_or_create, key)
        if new:
            break
        if record.status or record.fingerprint != key.fingerprint or timezone.now() - record.alive_at > PRESUMED_DEAD:
            answer, headers = stored_answer(record, key), {REPLAYED: "true"}
            return HttpResponse(answer, status=record.status, content_type="application/json", headers=headers)
        await asyncio.sleep(0.1)
        await db(check_credential)
    _running.add(key.hash)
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
        _running.discard(key.hash)


async def heartbeat() -> None:
    """Mark this process's requests as alive, so that a retry can tell them from those of a process that died."""
    if _running:
        await db(KeyedRequest.objects.filter(key__in=list(_running)).update, alive_at=timezone.now())


def may_have_acted(problem: Problem) -> bool:
    """A refusal that did nothing leaves its key free, so that the same request can succeed later."""
    return bool(problem.extra.get("results")) or problem.started


def find_or_create(key: Key) -> tuple[KeyedRequest, bool]:
    return KeyedRequest.objects.get_or_create(key=key.hash, defaults={"fingerprint": key.fingerprint})


def stored_answer(record: KeyedRequest, key: Key) -> bytes:
    if record.fingerprint != key.fingerprint:
        raise Problem("idempotency_conflict", "This key was used for another request.")
    if record.status is None:
        raise Problem("outcome_unknown", "The server stopped while this request was running.")
    if record.answer is None:
        cause = f"This call already ran, with status {record.status}. Tool results are not stored."
        raise Problem("already_executed", cause, first_status=record.status)
    return bytes(record.answer)


def forget_old(*, now: datetime) -> None:
    KeyedRequest.objects.filter(created_at__lt=now - limits.IDEMPOTENCY_KEYS_KEPT).delete()

"""The CDP address: its token, and its socket. The gate itself is `host/outside/`."""

import asyncio
import json
from typing import Any

from django.conf import settings
from django.core import signing

from agents import cdp_handoff
from agents.models import Token
from handover import events
from handover.actions import work
from handover.background import first_of
from handover.db import db
from handover.errors import Problem
from handover.host.interface import Inbox
from handover.hosting import gate
from handover.hosting.keeper import keeper
from handover.models import Space
from handover.sockets import Socket, despite_an_outage

Json = dict[str, Any]

MAX_UNDELIVERED = 10_000
LAST_WORDS_SECONDS = 5  # for the host to pass on how a hand-off ended
signer = signing.Signer(salt="cdp", sep=".")


def address(space: Space, token: Token) -> str:
    """Signed and not stored. It lasts as long as the space, the agent's token, and the space's `cdp_generation`."""
    ticket = signer.sign(f"{space.id}.{token.id}.{space.cdp_generation}")
    return f"ws{settings.PUBLIC_URL[4:]}/cdp/{ticket}"


def space_for(ticket: str) -> Space:
    try:
        space_id, token_id, generation = signer.unsign(ticket).split(".")
    except signing.BadSignature:
        raise Problem("unauthenticated", "This is not a CDP address.") from None
    live = {"agent__tokens": token_id, "agent__tokens__revoked_at": None, "agent__revoked_at": None}
    space = Space.objects.filter(pk=space_id, cdp_generation=generation, **live).select_related("agent", "task").first()
    if space is None:
        raise Problem("unauthenticated", "This address has been revoked.")
    if not space.is_open:
        raise Problem(f"space_{space.state}", space.end_reason)
    gate.require_permission(space.agent, space.task, "script", "CDP")
    return space


def parse(text: str) -> Json:
    try:
        message = json.loads(text, parse_constant=int)  # NaN and Infinity are not JSON.
        command = {"id": message["id"], "method": message["method"], "params": message.get("params") or {}}
        command |= {"sessionId": message["sessionId"]} if message.get("sessionId") else {}
    except (ValueError, RecursionError, KeyError, TypeError):
        command = {}
    if [type(value) for value in command.values()] not in ([int, str, dict], [int, str, dict, str]) or abs(
        command["id"]
    ) >= 2**53:
        raise Problem("invalid", "A CDP command has a whole-number id, a method, and perhaps params and a sessionId.")
    return command


class CdpSocket(Socket):
    messages_a_second = 20_000

    def admit(self) -> None:
        self._space = self._check()
        self._inbox = Inbox()
        self._hand_offs = cdp_handoff.HandOffs(
            self._space.id, lambda message: self._inbox.put_nowait({"tell": message})
        )
        self._used = False

    def _check(self) -> Space:
        return space_for(self.scope["url_route"]["kwargs"]["ticket"])

    async def run(self) -> None:
        await db(work.record_connection, space=self._space)
        attached = keeper.host(self._space).attach(self._space.lease, self._from_host, self._inbox)
        await first_of(attached, self._watch())

    async def _from_host(self, message: Any) -> None:
        await (self.send_paced(message) if isinstance(message, str) else self._hand_offs.carry_out(message))

    async def received(self, text: str) -> None:
        if self._inbox.qsize() > MAX_UNDELIVERED:
            raise Problem("host_unavailable", "The browser is not taking commands.")
        self._inbox.put_nowait(command := parse(text))
        self._used = self._used or command["method"] != "Browser.getVersion"

    async def _watch(self) -> None:
        bell = events.Bell()
        with events.listening(bell, self._space.id, events.ACCESS):
            try:
                while True:
                    with despite_an_outage():
                        await self._hand_offs.announce_endings()
                        await db(self._check)
                        if self._used:
                            self._used = False
                            await db(work.note_use, space=self._space)
                    await bell.wait(events.SOONEST_REREAD)
            except Problem as problem:
                self._ended = True
                self._inbox.put_nowait({"end": [problem.code, problem.cause]})
                await asyncio.sleep(LAST_WORDS_SECONDS)
                raise

"""The CDP address: its token, and its socket. The gate itself is `host/outside/`."""

import asyncio
import json
import time
from typing import Any

from django.conf import settings
from django.core import signing

from agents import cdp_handoff
from agents.models import Token
from handover import events
from handover.actions import work
from handover.background import Background
from handover.db import db
from handover.errors import Problem
from handover.host.outside.client import OutsideClient
from handover.hosting import gate
from handover.hosting.keeper import keeper
from handover.models import Space
from handover.sockets import Socket

Json = dict[str, Any]

NOTE_USE_SECONDS = 10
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
        message = json.loads(text)
        command = {"id": message["id"], "method": message["method"], "params": message.get("params") or {}}
        command |= {"sessionId": message["sessionId"]} if message.get("sessionId") else {}
    except (ValueError, RecursionError, KeyError, TypeError):
        command = {}
    if [type(value) for value in command.values()] not in ([int, str, dict], [int, str, dict, str]):
        raise Problem("invalid", "A CDP command has a whole-number id, a method, and perhaps params and a sessionId.")
    return command


class CdpSocket(Socket):
    messages_a_second = 20_000
    _client: OutsideClient

    def admit(self) -> None:
        self._space = space_for(self.scope["url_route"]["kwargs"]["ticket"])
        self._attached = asyncio.Event()
        self._used_at = 0.0
        self._background = Background()

    async def run(self) -> None:
        space = self._space
        try:
            async with keeper.host.attach(space.lease) as self._client:
                await db(work.record_connection, space=space)
                self._hand_offs = cdp_handoff.HandOffs(space.id, self._client)
                self._attached.set()
                self._background.start(self._watch())
                while True:
                    await self.send_paced(await self._client.outbox.get())
        finally:
            self._attached.set()
            await self._background.stop()

    async def received(self, text: str) -> None:
        command = parse(text)
        await self._attached.wait()
        if self._ended:
            return
        if command["method"].startswith("Cloudflare."):
            await self._hand_offs.carry_out(command)
        else:
            self._client.submit(command)
        if time.monotonic() - self._used_at > NOTE_USE_SECONDS and command["method"] != "Browser.getVersion":
            self._used_at = time.monotonic()
            self._background.start(db(work.note_use, space=self._space))

    async def _watch(self) -> None:
        bell = events.Bell()
        with events.listening(bell, self._space.id, events.ACCESS):
            while True:
                await self._hand_offs.announce_endings()
                try:
                    await db(self._check)
                except Problem as problem:
                    self._client.lock()
                    self._client.outbox.end(problem)
                    self._ended = True
                    return
                await bell.wait()

    def _check(self) -> None:
        space_for(self.scope["url_route"]["kwargs"]["ticket"])

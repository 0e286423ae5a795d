"""The socket of an agent's own CDP client. What it may send and hear is decided in `host/cdp_gateway/`."""

import asyncio
import json
from typing import Any

from agents import cdp_addresses
from agents.cdp_handoff import HandOffs
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Space
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Inbox, Json
from handover.transport.requests import hosts_of
from handover.transport.sockets import Socket
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import cdp

MAX_UNDELIVERED = 10_000
LAST_MESSAGES_SECONDS = 5  # How long the host gets to deliver what it still has, such as how a hand-off ended.


def parse(text: str) -> Json:
    try:
        message = json.loads(text, parse_constant=int)  # NaN and Infinity are not JSON.
        command = {"id": message["id"], "method": message["method"], "params": message.get("params") or {}}
        command |= {"sessionId": message["sessionId"]} if message.get("sessionId") else {}
    except (ValueError, RecursionError, KeyError, TypeError):
        command = {}
    well_typed = [type(value) for value in command.values()] in ([int, str, dict], [int, str, dict, str])
    if not well_typed or abs(command["id"]) >= 2**53:
        raise Problem("invalid", "A CDP command has a whole-number id, a method, and perhaps params and a sessionId.")
    return command


class CdpSocket(Socket):
    messages_a_second = 20_000

    def admit(self) -> None:
        self._space = self._check()
        self._inbox = Inbox()
        self._caller = AgentCaller(hosts_of(self), self._space.agent, self._check)
        self._hand_offs = HandOffs(self._caller, self._space, lambda message: self._inbox.put_nowait({"tell": message}))
        self._used = False

    def _check(self) -> Space:
        space = cdp_addresses.space_for(self.scope["url_route"]["kwargs"]["ticket"])
        cdp.require_access(space.agent, space)
        return space

    async def run(self) -> None:
        await first_of(cdp.attach(self._caller, self._space, self._from_host, self._inbox), self._watch())

    async def _from_host(self, message: Any) -> None:
        await (self.send_paced(message) if isinstance(message, str) else self._hand_offs.carry_out(message))

    async def received(self, text: str) -> None:
        if self._inbox.qsize() > MAX_UNDELIVERED:
            raise Problem("host_unavailable", "The browser is not taking commands.")
        self._inbox.put_nowait(command := parse(text))
        self._used = self._used or command["method"] != "Browser.getVersion"

    async def _watch(self) -> None:
        """Announce each hand-off's end, and close the socket once its address no longer works."""
        wakeup = events.Wakeup()
        with events.listening(wakeup, self._space.id, events.ACCESS):
            try:
                while True:
                    with ignoring_outages():
                        await self._hand_offs.announce_endings()
                        await db(self._check)
                        if self._used:
                            self._used = False
                            await cdp.note_use(self._space)
                    await wakeup.wait(events.SOONEST_REREAD)
            except Problem as problem:
                self._ended = True
                self._inbox.put_nowait({"end": [problem.code, problem.cause]})
                await asyncio.sleep(LAST_MESSAGES_SECONDS)
                raise

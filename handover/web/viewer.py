"""The live view's socket: pictures out, the holder's input in."""

import asyncio
import time
from typing import Any

from handover import events, rights, selectors
from handover.actions import holding
from handover.background import first_of
from handover.db import db
from handover.errors import Problem
from handover.host.interface import Inbox
from handover.host.person import messages
from handover.hosting.keeper import keeper
from handover.models import Question, Space, User
from handover.sockets import Socket, despite_an_outage, signed_in_user

TICK_SECONDS = 1
# The viewer echoes each tick among its input. Input behind an echo this many ticks old was held up on
# the way, and was meant for a page that may have changed since.
STALE_TICKS = 5
PRESENCE_SECONDS = 30
MAX_UNDELIVERED = 2000


class ViewerSocket(Socket):
    messages_a_second = 500
    user: User
    space: Space

    def admit(self) -> None:
        self._inbox = Inbox()
        self._deliver = self._inbox.put_nowait
        self._looking = asyncio.Lock()
        self._driving = False
        self._tick = self._echoed = 0
        self._present_at = float("-inf")
        self._look()
        holding.note_watching(user=self.user, space=self.space)

    def _look(self) -> dict[str, Any]:
        user = self.user = signed_in_user(self.header("cookie"))
        spaces = selectors.spaces(user).select_related("task", "holder")
        space = self.space = selectors.one(spaces, self.scope["url_route"]["kwargs"]["id"])
        if not space.is_open:
            raise Problem(f"space_{space.state}", space.end_reason)
        role, question = selectors.role(user, space.team_id), space.pending_question()
        self._claimable: Question | None = question if rights.claims_by_touch(user, role, space, question) else None
        holds = space.holder_id == user.pk and role in rights.WORKERS
        if holds and time.monotonic() - self._present_at > PRESENCE_SECONDS:
            self._present_at = time.monotonic()
            holding.note_presence(user=user, space_id=space.id)
        return {
            "type": "state",
            "input": "yes" if holds else "claims" if self._claimable else "no",
            "hidden_by": str(space.holder) if space.holder_id not in (None, user.pk) else None,
        }

    async def run(self) -> None:
        watching = keeper.host(self.space).watch(self.space.lease, self.user.pk, self._forward, self._inbox)
        await first_of(self._follow(), watching, self._keep_ticking())

    async def _follow(self) -> None:
        bell = events.Bell()
        with events.listening(bell, self.space.id, events.ACCESS):
            while True:
                with despite_an_outage():
                    await self._refresh()
                await bell.wait(events.SOONEST_REREAD)

    async def received(self, text: str) -> None:
        try:
            message = messages.parse(text)
        except ValueError:
            raise Problem("invalid", "That is not a viewer message.") from None
        if self._inbox.qsize() > MAX_UNDELIVERED:
            raise Problem("host_unavailable", "The browser is not taking input.")
        if isinstance(message, messages.Tock):
            self._echoed = min(message.tick, self._tick)
        elif not messages.is_input(message):
            self._deliver(message)
        elif self._tick - self._echoed > STALE_TICKS:
            self._deliver(messages.Signal(type="let_go"))
        else:
            if not self._driving and messages.begins_work(message):
                await self._claim()
            if self._driving:
                self._deliver(message)

    async def _claim(self) -> None:
        """Later messages wait behind this one, so the click or key that claims is not lost."""
        await self._refresh()
        if question := self._claimable:
            try:
                await db(holding.claim, user=self.user, question=question)
            except Problem as problem:
                await self.send_json({"type": "notice", "text": problem.cause})
            await self._refresh()

    async def _refresh(self) -> None:
        async with self._looking:
            state = await db(self._look)
            await keeper.agree(self.space)
            self._driving = state["input"] == "yes"  # Only now does the host take this person's input.
            await self.send_json(state)

    async def _keep_ticking(self) -> None:
        while True:
            await asyncio.sleep(TICK_SECONDS)
            self._tick += 1
            await self.send_json({"type": "tick", "tick": self._tick})

    async def _forward(self, message: Any) -> None:
        await (self.send(bytes_data=message) if isinstance(message, bytes) else self.send_json(message))

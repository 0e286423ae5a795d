"""A person watches a space and, if they hold it, drives it."""

import asyncio
import time
from collections.abc import Callable
from datetime import timedelta

from django.utils import timezone

from handover import rights, selectors
from handover.actions.spaces import holding
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Question, Space, User
from handover.protocol import limits, viewer_messages
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Inbox, Json, Send
from handover.spaces.hosts import Hosts

PRESENCE_SECONDS = 30
MAX_UNDELIVERED = 2000


class LiveView:
    _user: User
    _space: Space

    def __init__(self, hosts: Hosts, admit: Callable[[], tuple[User, Space]], send: Send) -> None:
        """Call it in a database thread.

        `admit` says who is looking at which space, or refuses them. It is called again and again, so that the view
        ends when they sign out.
        """
        self._hosts, self._admit, self._send = hosts, admit, send
        self._inbox = Inbox()
        self._refreshing = asyncio.Lock()
        self._driving = self._saw_a_seal = False
        self._claimable: Question | None = None
        self._present_at = float("-inf")
        self._present = asyncio.Event()
        self._read_state()
        holding.note_watching(user=self._user, space=self._space)

    async def run(self) -> None:
        """Send pictures and changes of state, until cancelled or until the person may no longer watch."""
        watching = self._hosts.of(self._space).watch(self._space.lease, self._user.pk, self._send, self._inbox)
        await first_of(self._follow_changes(), self._record_presence(), watching)

    async def receive(self, message: viewer_messages.ViewerMessage) -> None:
        """Pass a message to the host. Input is dropped unless this person drives, or it claims the question."""
        if self._inbox.qsize() > MAX_UNDELIVERED:
            raise Problem("host_unavailable", "The browser is not taking input.")
        if not self._driving and viewer_messages.begins_work(message):
            await self._claim()
        if self._driving or not viewer_messages.is_input(message):
            self._inbox.put_nowait(message)
        if self._driving and viewer_messages.shows_presence(message) and self._presence_is_old():
            self._present_at = time.monotonic()
            self._present.set()

    def _presence_is_old(self) -> bool:
        return time.monotonic() - self._present_at > PRESENCE_SECONDS

    async def _record_presence(self) -> None:
        """This runs beside the input, so that no key waits for the database."""
        while await self._present.wait():
            self._present.clear()
            with ignoring_outages():
                await db(holding.note_presence, user=self._user, space_id=self._space.id)
                await self._refresh()

    async def _follow_changes(self) -> None:
        wakeup = events.Wakeup()
        with events.listening(wakeup, self._space.id, events.ACCESS):
            while True:
                with ignoring_outages():
                    await self._refresh()
                await wakeup.wait(events.SOONEST_REREAD)

    async def _claim(self) -> None:
        """The socket's later messages wait until this returns, so the click or key that claims is not lost."""
        await self._refresh()
        if question := self._claimable:
            try:
                await db(holding.claim, user=self._user, question=question)
            except Problem as problem:
                await self._send({"type": "notice", "text": problem.cause})
            await self._refresh()

    async def _refresh(self) -> None:
        async with self._refreshing:
            state = await db(self._read_state)
            if not await self._hosts.wait_for_host(self._space):
                state = await db(self._read_state)  # This raises, now that the space is recorded as lost.
            self._driving = state["input"] == "yes"  # Only now does the host take this person's input.
            await self._send(state)

    def _read_state(self) -> Json:
        user, space = self._user, self._space = self._admit()
        if not space.is_open:
            raise Problem(f"space_{space.state}", space.end_reason)
        role, question = selectors.role(user, space.team_id), space.pending_question()
        # An agent could end a sealed sign-in and ask again at once, to get the rest of a password in its own page.
        self._saw_a_seal |= bool(space.hold.seal_epoch)
        by_touch = rights.claims_by_touch(user, role, space, question) and self._saw_a_seal == bool(
            space.hold.seal_epoch
        )
        self._claimable = question if by_touch else None
        holds = space.holder_id == user.pk and (role in rights.WORKERS or user.is_guest)
        quiet_for = timezone.now() - space.holder_seen_at if holds and space.holder_seen_at else timedelta()
        if is_quiet := quiet_for > limits.HOLDER_QUIET:
            self._present_at = float("-inf")
        return {
            "type": "state",
            "input": "yes" if holds else "claims" if self._claimable else "no",
            "hidden_by": str(space.holder) if space.holder_id not in (None, user.pk) else None,
            "released_in": (limits.HOLDER_ABSENCE - quiet_for).total_seconds() if is_quiet else None,
        }

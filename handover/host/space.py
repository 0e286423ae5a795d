"""A live space, and the fence between its agent and its person."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import cast

from playwright.async_api import Error

from handover.background import Background
from handover.errors import Problem
from handover.host.browser import Browser
from handover.host.egress.addresses import origin, without_query
from handover.host.interface import Call, Json, Lease, Observer
from handover.host.outside.client import OutsideClient
from handover.host.page.prompts import refuse_passkeys
from handover.host.page.tabs import Tab
from handover.host.person.audience import Audience
from handover.host.tools.hands import Hands
from handover.host.tools.runner import run_tool

MAX_CALLS_AT_ONCE = 16
MAX_OUTSIDE_CLIENTS = 8
LOGIN_TIMEOUT = 20
# A page can change its address many times a second. The audit trail takes this many for each second.
VISITS_A_SECOND = 10


def locked(outcome: str) -> Problem:
    return Problem("user_in_control", "A person has this space.", outcome=outcome)


class LiveSpace:
    def __init__(self, browser: Browser, lease: Lease, observer: Observer) -> None:
        self.browser = browser
        self.lease = lease
        self.audience = Audience(browser)
        self._observer = observer
        self._hands = Hands(browser)
        self._calls: set[asyncio.Task[Json]] = set()
        self._outside: set[OutsideClient] = set()
        self._background = Background()
        self._moving: asyncio.Task[None] | None = None
        self._ended: Problem | None = None
        self._last_visit: dict[str, str] = {}
        self._visits = (0, 0)
        browser.tabs.on_visit.append(self._visited)
        browser.files.store = self._store

    async def move(self, lease: Lease) -> None:
        """Go to `lease` if it is newer. Returns once the browser is safe for whoever drives now."""
        if lease.epoch > self.lease.epoch and not self._ended:
            old, self.lease = self.lease, lease
            self._interrupt()
            self.audience.suspend(lease.holder)
            self._moving = self._background.start(self._change_hands(old, lease, after=self._moving))
        while self._moving and not self._moving.done():
            await asyncio.wait([self._moving])

    async def call(self, lease: Lease, call: Call) -> Json:
        await self.move(lease)
        if self._ended:
            raise Problem(self._ended.code, self._ended.cause)
        if lease.epoch != self.lease.epoch or not lease.agent_drives:
            raise locked("not_started")
        if len(self._calls) >= MAX_CALLS_AT_ONCE:
            raise Problem("rate_limited", f"A space runs {MAX_CALLS_AT_ONCE} tool calls at once.")
        running = asyncio.create_task(run_tool(self._hands, call))
        self._calls.add(running)
        running.add_done_callback(self._calls.discard)
        await asyncio.wait([running])
        failed = running.cancelled() or running.exception()
        if failed and self.browser.pipe.closed.is_set() and not self._ended:
            raise Problem("space_lost", "The browser died during this call.", outcome="unknown")
        # Even a call that finished is discarded, if control moved on in the meantime.
        if self._ended or lease.epoch != self.lease.epoch:
            raise Problem(self._ended.code, self._ended.cause, outcome="unknown") if self._ended else locked("unknown")
        return running.result()

    @contextlib.asynccontextmanager
    async def attach(self, lease: Lease) -> AsyncIterator[OutsideClient]:
        if len(self._outside) >= MAX_OUTSIDE_CLIENTS:
            raise Problem("rate_limited", f"A space may have {MAX_OUTSIDE_CLIENTS} CDP connections.")
        client = OutsideClient(self.browser)
        await client.open()
        try:
            await self.move(lease)
            if self._ended:
                raise Problem(self._ended.code, self._ended.cause)
            self._outside.add(client)
            if not self.lease.agent_drives:
                client.lock()
                await client.hold()
            yield client
        finally:
            self._outside.discard(client)
            client.close()

    async def read_login(self) -> Json | None:
        """The cookies, localStorage and IndexedDB, or nothing if the browser cannot tell."""
        if self.browser.pipe.closed.is_set():
            return None
        with contextlib.suppress(Error, TimeoutError):
            state = (await self.browser.guest.context()).storage_state(indexed_db=True)
            return cast(Json, await asyncio.wait_for(state, LOGIN_TIMEOUT))
        return None

    def end(self, why: Problem) -> None:
        """Refuse everyone from now on. The browser runs until `close`."""
        self._ended = self._ended or why
        self._interrupt()
        self.audience.suspend(None)

    async def close(self) -> None:
        await self.audience.close()
        await self.browser.close()
        await self._background.finish()

    def _interrupt(self) -> None:
        self.browser.guest.may_act = False
        for client in self._outside:
            client.lock()
        for call in self._calls:
            call.cancel()

    async def _change_hands(self, old: Lease, new: Lease, after: asyncio.Task[None] | None) -> None:
        browser = self.browser
        if unfinished := [task for task in (after, *self._calls) if task]:
            await asyncio.wait(unfinished)
        await browser.guest.let_go()
        await asyncio.gather(*(client.hold() for client in self._outside))
        if old.holder not in (None, new.holder):
            await self.audience.controls.stop()
            await browser.secrets.end_hold()
        if new.abandoned_at > old.epoch and new.holder is None:
            await browser.secrets.wipe()
        if new.holder is not None:
            browser.secrets.begin_hold(new)
            # Again, in case a guest or its departure has undone them.
            browser.probe.allow_clipboard()
            for tab in browser.tabs:
                refuse_passkeys(tab)
        if new.agent_drives:
            self._hands.forget_refs()
            await browser.tabs.drop_history()
            await asyncio.gather(*(client.resume() for client in self._outside))
        if new is self.lease and not self._ended:
            self.audience.seat(new.holder)
            browser.guest.may_act = new.agent_drives
            for client in self._outside if new.agent_drives else ():
                client.unlock()

    def _visited(self, tab: Tab) -> None:
        url = self.browser.secrets.in_text(without_query(tab.url))
        if not origin(tab.url) or self._last_visit.get(tab.id) == url:
            return
        second = int(asyncio.get_running_loop().time())
        self._visits = (second, self._visits[1] + 1 if second == self._visits[0] else 1)
        if self._visits[1] <= VISITS_A_SECOND:
            self._last_visit[tab.id] = url
            self._background.start(self._observer.visited(self.lease, url))

    async def _store(self, name: str, path: Path) -> Json:
        return await self._observer.downloaded(self.lease, self.browser.secrets.in_text(name), path)

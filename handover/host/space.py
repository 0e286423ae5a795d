"""A live space, and the fence between its agent and its person."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator
from functools import partial
from pathlib import Path
from typing import cast

from playwright.async_api import Error

from handover.background import Background
from handover.errors import Problem
from handover.host.browser import Browser
from handover.host.desktop.mirror import Mirror
from handover.host.egress.addresses import origin, without_query
from handover.host.interface import Arrival, Call, Json, Lease, Observer
from handover.host.outside.client import OutsideClient
from handover.host.page.prompts import refuse_passkeys
from handover.host.page.tabs import Tab
from handover.host.person.audience import Audience
from handover.host.runtimes.desktop import Desktop
from handover.host.tools.hands import Hands
from handover.host.tools.runner import run_tool

MAX_CALLS_AT_ONCE = 16
MAX_OUTSIDE_CLIENTS = 8
LOGIN_TIMEOUT = 20
MIRROR_SECONDS = 1
# A page can change its address many times a second. The audit trail takes this many for each second.
VISITS_A_SECOND = 10


def locked(outcome: str) -> Problem:
    return Problem("user_in_control", "A person has this space.", outcome=outcome)


class LiveSpace:
    def __init__(self, browser: Browser, lease: Lease, observer: Observer) -> None:
        self.browser = browser
        self.lease = lease
        self.rules_version = 0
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
        self._commands: set[asyncio.Task[Json]] = set()
        self._agents_turn = asyncio.Event()
        self._agents_turn.set()
        self._chores = Background()
        self._desktop = browser.runtime if isinstance(browser.runtime, Desktop) else None
        if self._desktop:
            self._mirror = Mirror(self._desktop.workspace, browser.files, partial(observer.removed, lease.space))
            self._chores.every(MIRROR_SECONDS, self._mirror.follow)

    async def move(self, lease: Lease) -> None:
        """Go to `lease` if it is newer. Returns once the browser is safe for whoever drives now."""
        if lease.epoch > self.lease.epoch and not self._ended:
            old, self.lease = self.lease, lease
            self._interrupt()
            self._agents_turn.clear()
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
        if call.tool == "exec" and self._desktop:
            return await self._see_through(running)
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

    async def _see_through(self, command: asyncio.Task[Json]) -> Json:
        """A hold pauses a command instead of ending it, and its result waits for the hand-back."""
        self._commands.add(command)
        command.add_done_callback(self._commands.discard)
        await asyncio.wait([command])
        await self._mirror.catch_up()
        while not self._agents_turn.is_set():
            await self._agents_turn.wait()
        if self._ended:
            raise Problem(self._ended.code, self._ended.cause, outcome="unknown")
        return command.result()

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
        """The cookies, localStorage, IndexedDB and workspace, or nothing if the browser cannot tell."""
        if self.browser.pipe.closed.is_set():
            return None
        with contextlib.suppress(Error, TimeoutError):
            state = (await self.browser.guest.context()).storage_state(indexed_db=True)
            login = cast(Json, await asyncio.wait_for(state, LOGIN_TIMEOUT))
            return login | (
                {"workspace": await asyncio.to_thread(self._desktop.workspace.pack)} if self._desktop else {}
            )
        return None

    def end(self, why: Problem) -> None:
        """Refuse everyone from now on. The browser runs until `close`."""
        self._ended = self._ended or why
        self._interrupt()
        self.audience.suspend(None)
        self._agents_turn.set()
        for command in self._commands:
            command.cancel()

    async def close(self) -> None:
        await self.audience.close()
        await self._chores.stop()
        if self._desktop:
            await asyncio.gather(*self._commands, return_exceptions=True)
            await self._mirror.catch_up()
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
        if self._desktop:
            await self._desktop.commands.pause()
        await asyncio.gather(*(client.hold() for client in self._outside))
        if old.holder not in (None, new.holder):
            await self.audience.controls.stop()
        dropping = None
        if new.agent_drives:
            browser.secrets.guard_history()
            # Begun here, so that the browser does it while the pages cover their secrets.
            dropping = self._background.start(browser.tabs.drop_history())
        if old.holder not in (None, new.holder):
            await browser.secrets.end_hold()
        if new.abandoned_at > old.epoch and new.holder is None:
            await browser.secrets.wipe()
        if new.holder is not None:
            browser.secrets.begin_hold(new)
            # Again, in case a guest or its departure has undone them.
            browser.probe.allow_clipboard()
            for tab in browser.tabs:
                refuse_passkeys(tab)
        if dropping:
            self._hands.forget_refs()
            await dropping
            await asyncio.gather(*(client.resume() for client in self._outside))
        if new is self.lease and not self._ended:
            self.audience.seat(new.holder)
            browser.guest.may_act = new.agent_drives
            if new.agent_drives:
                self._unlock()

    def _unlock(self) -> None:
        self._agents_turn.set()
        for client in self._outside:
            client.unlock()
        if self._desktop:
            self._desktop.commands.resume()

    def _visited(self, tab: Tab) -> None:
        url = self.browser.secrets.in_text(without_query(tab.url))
        if not origin(tab.url) or self._last_visit.get(tab.id) == url:
            return
        second = int(asyncio.get_running_loop().time())
        self._visits = (second, self._visits[1] + 1 if second == self._visits[0] else 1)
        if self._visits[1] <= VISITS_A_SECOND:
            self._last_visit[tab.id] = url
            self._background.start(self._observer.visited(self.lease, url))

    async def _store(self, name: str, content: Path, path: str) -> Json:
        arrival = Arrival(secrets.token_hex(10), self.browser.secrets.in_text(name), path)
        with content.open("rb") as opened:
            return await self._observer.stored(self.lease, arrival, opened)

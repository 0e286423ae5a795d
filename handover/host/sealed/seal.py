"""One space's sealed sign-ins: each one's browser is opened, shown, carried over at Done, and destroyed.

On a full host a sign-in may have no browser for a while. It gets one when a person or the typist needs it.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.login.live import LiveLogin
from handover.host.places import Need, Places
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.carrying import Carrier
from handover.host.sealed.popups import leave_popup
from handover.host.sealed.typist.attempt import Attempt
from handover.host.viewer.audience import Audience
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.addresses import origin
from handover.protocol.errors import Problem
from handover.protocol.host import Json, Lease, Observer

WATCH_SECONDS = 0.25
TYPISTS_WAIT_SECONDS = 600  # for a place on a full host
MOST_RESTARTS = 5  # of one sign-in
CRASHED = "The sealed browser stopped, and what was entered in it is gone. This is a new one."
SPENT = "The sealed browser was replaced."


class Seal:
    def __init__(
        self,
        agents: Browser,
        login: LiveLogin | None,
        audience: Audience,
        observer: Observer,
        places: Places,
        open_browser: Callable[[Lease, str], Awaitable[SealedBrowser]],
        on_failure: Callable[[], object],
        on_late_opening: Callable[[], object],
    ) -> None:
        """`open_browser` gives a sealed browser on its way to an address, or without one to the agent's page."""
        self.current: SealedBrowser | None = None
        self._agents_browser, self._audience, self._observer, self._places = agents, audience, observer, places
        self._agents_view, self._carrier = audience.view, Carrier(agents, login, observer)
        self._open_browser, self._on_failure, self._on_late_opening = open_browser, on_failure, on_late_opening
        self._lease: Lease | None = None  # the latest of the sign-in that is under way
        self._asked_url = ""  # that the space was opened with, if it was sealed from its start
        # Set once the sealed login works in the agent's browser, to the sealed browser's `used_at` at that time.
        self._carried: tuple[float | None] | None = None
        self._restarts = 0
        self._lock = asyncio.Lock()
        self._background, self._closing = BackgroundTasks(), BackgroundTasks()
        self.attempt = Attempt(self._background, self._wait_for_browser)

    @property
    def is_on(self) -> bool:
        return self._lease is not None

    @property
    def is_in_use(self) -> bool:
        has_been_used = self.current is not None and self.current.used_at is not None
        return has_been_used or self._need is not Need.NOBODY or self.is_changing

    @property
    def is_changing(self) -> bool:
        return self._lock.locked()

    @property
    def _need(self) -> Need:
        if self._lease and self._lease.holder is not None:
            return Need.PERSON
        return Need.AGENT if self.attempt.is_running else Need.NOBODY

    async def give_way(self) -> None:
        async with self._changing():
            await self._replace(None)
        await asyncio.shield(self._closing.finish())

    async def visit(self, url: str) -> None:
        self._asked_url = url
        if self.current:
            await self.current.visit(url)

    async def follow(self, lease: Lease, *, may_open: bool) -> None:
        """Show the browser that this lease is for. `may_open` is False if a newer lease has ended its seal already."""
        async with self._changing():
            if self._lease and self._lease.hold.seal_epoch != lease.hold.seal_epoch:
                await self._background.stop()
                if (
                    (old := self.current)
                    and lease.hold.carried_seal_epoch == old.lease.hold.seal_epoch
                    and self._carried != (old.used_at,)
                ):
                    await self._carry(old)
                await self._replace(None)
                self._places.leave_sealed(lease.space)
                self._lease, self._asked_url, self._restarts = None, "", 0
                self.attempt = Attempt(self._background, self._wait_for_browser)
            if self._lease:
                self._lease = lease
                await self._show_if_room(lease, even_unneeded=False)
            elif lease.hold.seal_epoch and may_open:
                self._lease = lease
                self.attempt.popups_url = await leave_popup(self._agents_browser.tabs)
                await self._show_if_room(lease, even_unneeded=True)
                self._background.every(WATCH_SECONDS, self._open_if_due)
                self._background.every(WATCH_SECONDS, self._restart_if_due)
                self._background.every(WATCH_SECONDS, self._refill_if_due)

    async def carry_over(self, lease: Lease, login: Json | None) -> bool:
        async with self._changing():
            if login and not self.current and self._lease and self._lease.hold.seal_epoch == lease.hold.seal_epoch:
                first_origin = origin(self._asked_url or await self._agents_browser.front_url())
                return login["began_at"] == first_origin and await self._carrier.carry(login, is_lacking=False)
            if not (sealed := self.current) or sealed.lease.hold.seal_epoch != lease.hold.seal_epoch:
                raise Problem("question_closed", "This sealed sign-in has ended.")
            if login is None:
                return await self._carry(sealed)
            arrived = login["began_at"] == sealed.first_origin and await self._carrier.carry(login, is_lacking=False)
            self._carried = (sealed.used_at,) if arrived else None
            return arrived

    async def close(self) -> None:
        async with self._changing():
            await self._background.stop()
            await self._replace(None)
        await self._closing.finish()

    @contextlib.asynccontextmanager
    async def _changing(self) -> AsyncIterator[None]:
        try:
            async with self._lock:
                yield
        finally:
            self._places.changes.notify()

    async def _wait_for_browser(self) -> SealedBrowser | None:
        await self._places.changes.until(lambda: self.current and not self.is_changing, TYPISTS_WAIT_SECONDS)
        return None if self.is_changing else self.current

    async def _refill_if_due(self) -> None:
        if self._need is Need.PERSON and not self.is_changing:
            await self.attempt.refill_if_due()

    async def _carry(self, sealed: SealedBrowser) -> bool:
        """Done asks for this before it is recorded. Its lease asks again, unless that worked and no input has followed.

        A failure is never remembered, because the page may sign in by itself afterwards.
        """
        used_at = sealed.used_at
        arrived = await self._carrier.carry_from(sealed)
        self._carried = (used_at,) if arrived else None
        return arrived

    async def _show_if_room(self, lease: Lease, *, even_unneeded: bool) -> None:
        is_wanted = not self.current and (even_unneeded or self._need is not Need.NOBODY)
        if is_wanted and await self._places.take_for_sealed(lease.space, self, self._need):
            await self._replace(await self._open(lease))
        if self.current:
            self.current.follow(lease)
            self.current.browser.device.passkeys.may_enrol = self._agents_browser.device.passkeys.may_enrol

    async def _open_if_due(self) -> None:
        if self.current or self._need is Need.NOBODY:
            return
        async with self._changing():
            if self._lease and not self.current:
                try:
                    await self._show_if_room(self._lease, even_unneeded=False)
                except (Problem, CdpError):
                    self._fail()
                if self.current:
                    self._on_late_opening()

    def _fail(self) -> None:
        self._on_failure()
        self._lease = None

    async def _open(self, lease: Lease) -> SealedBrowser:
        sealed = await self._open_browser(lease, self._asked_url)
        if self._asked_url and not sealed.first_origin:  # It was asked for while the browser opened.
            await sealed.visit(self._asked_url)
        return sealed

    async def _replace(self, new: SealedBrowser | None) -> None:
        if self.current:
            self.attempt.interrupt()
        old, self.current, self._carried = self.current, new, None
        self.attempt.use_browser(new)
        if old or new:
            await self._audience.show(new.view if new else self._agents_view)
        if old:
            self._closing.start(old.browser.close())

    async def _restart_if_due(self) -> None:
        """A browser that has died, or was left with secrets in it, gives way to a new one. The question goes on."""
        if not (old := self.current):
            return
        why_spent = old.browser.allowance.why_spent
        has_died = old.browser.pipe.closed.is_set() or bool(why_spent)
        if has_died or (old.used_at and time.monotonic() - old.used_at > limits.SEALED_BROWSER_IDLE.total_seconds()):
            async with self._changing():
                if old is not self.current:  # It has given way meanwhile.
                    return
                self._restarts += has_died
                try:
                    if self._restarts > MOST_RESTARTS:
                        raise Problem("host_unavailable")
                    await self._replace(new := await self._open(old.lease))
                except (Problem, CdpError):
                    self._fail()  # This comes first, so that no key falls through to the agent's browser.
                    await self._replace(None)
                    return
                new.follow(old.lease)
                new.browser.network.gate.is_open = old.browser.network.gate.is_open
                self._audience.tell_holder({"type": "notice", "text": f"{CRASHED} {why_spent}".strip()})
                if why_spent:
                    self._background.start(self._observer.over_limit(old.lease.space, f"{SPENT} {why_spent}"))

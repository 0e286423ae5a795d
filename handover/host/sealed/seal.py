"""One space's sealed sign-ins: each one's browser is opened, shown, carried over at Done, and destroyed."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Awaitable, Callable

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.lending.arrivals import Start
from handover.host.login.live import LiveLogin
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.carrying import Carrier
from handover.host.sealed.typist import Result, Typist, needs_person
from handover.host.viewer.audience import Audience
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.addresses import site_of_host, site_of_url
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Json, Lease, Observer
from handover.protocol.sealing import Carried, Outcome, Typing

WATCH_SECONDS = 0.25
MOST_RESTARTS = 5  # of one sign-in
NOT_LENT = "It does not lend the login of {}. Whoever may change it can add that site."
CRASHED = "The sealed browser stopped, and what was entered in it is gone. This is a new one."
SPENT = "The sealed browser was replaced."


class Seal:
    def __init__(
        self,
        agents: Browser,
        login: LiveLogin | None,
        audience: Audience,
        observer: Observer,
        open_browser: Callable[[], Awaitable[Browser]],
        on_failure: Callable[[], object],
        find_start: Callable[[], Awaitable[Start | None]],
    ) -> None:
        self.current: SealedBrowser | None = None
        self._agents, self._login, self._audience, self._observer = agents, login, audience, observer
        self._agents_view = audience.view
        self._open_browser, self._on_failure = open_browser, on_failure
        self._find_start = find_start
        self._typist: Typist | None = None
        self._typing: asyncio.Task[Result] | None = None
        self._carried: tuple[float | None] | None = (
            None  # If its login works in the agent's browser, its `used_at` then.
        )
        self._restarts = 0
        self._lock = asyncio.Lock()
        self._background, self._closing = BackgroundTasks(), BackgroundTasks()

    @functools.cached_property
    def _carrier(self) -> Carrier:
        return Carrier(self._agents, self._login)

    async def follow(self, lease: Lease, *, may_open: bool) -> None:
        """Show the browser that this lease is for. `may_open` is False if a newer lease has ended its seal already."""
        async with self._lock:
            if (old := self.current) and old.lease.hold.seal_epoch != lease.hold.seal_epoch:
                await self._background.stop()
                if lease.hold.carried_seal_epoch == old.lease.hold.seal_epoch and self._carried != (old.used_at,):
                    await self._carry(old)
                await self._replace(None)
            if lease.hold.seal_epoch and may_open and not self.current:
                self._restarts = 0
                await self._replace(await self._open(lease))
                self._background.every(WATCH_SECONDS, self._restart_if_due)
            if self.current:
                self.current.follow(lease)
                self.current.browser.passkeys.may_enrol = self._agents.passkeys.may_enrol

    def interrupt(self) -> None:
        if self._typing:
            self._typing.cancel()

    async def type(self, typing: Typing) -> Result:
        if not self.current or not self._typist or (self._typing and not self._typing.done()):
            return Result(Outcome.INTERRUPTED)
        work = self._typing = self._background.start(self._type(self.current, self._typist, typing))
        await asyncio.wait([work])
        return Result(Outcome.INTERRUPTED) if work.cancelled() else work.result()

    async def carry_over(self, lease: Lease, login: Json | None) -> bool:
        async with self._lock:
            if not (sealed := self.current) or sealed.lease.hold.seal_epoch != lease.hold.seal_epoch:
                raise Problem("question_closed", "This sealed sign-in has ended.")
            if login is None:
                return await self._carry(sealed)
            arrived = login["began_at"] == sealed.began_at and await self._carrier.carry(login, is_lacking=False)
            self._carried = (sealed.used_at,) if arrived else None
            return arrived

    async def close(self) -> None:
        async with self._lock:
            await self._background.stop()
            await self._replace(None)
        await self._closing.finish()

    async def _type(self, sealed: SealedBrowser, typist: Typist, typing: Typing) -> Result:
        sites = sealed.sites
        try:
            result = await typist.go_on(typing)
        except CdpError:
            return needs_person("The sealed browser stopped.")
        finally:
            if sealed.typed.origins:
                sites.credential, sites.typed_at = typing, site_of_url(sealed.typed.origins[0])
        if result.outcome == Outcome.SIGNED_IN and (ended_at := sealed.lending.front_site) not in sites.lent(ended_at):
            return needs_person(NOT_LENT.format(ended_at))
        return result

    async def _carry(self, sealed: SealedBrowser) -> bool:
        """Done asks for this before it is recorded. Its lease asks again, unless that worked and no input has followed.

        A failure is never remembered, because the page may sign in by itself afterwards.
        """
        if sealed.browser.pipe.closed.is_set():
            return False
        used_at = sealed.used_at
        if sealed.lease.holder is not None and not sealed.browser.prompts.current:
            await sealed.traffic.finish_sending(last_key_at=used_at or 0)
        login, left_out, lent = await sealed.read_login()
        if self._login:
            for passkey in sealed.browser.passkeys.kept:
                if site_of_host(passkey["rpId"]) in lent.sites:
                    self._login.adopt_passkey(passkey)
        arrived = await self._carrier.carry(login, is_lacking=bool(left_out or lent.withheld))
        self._carried = (used_at,) if arrived else None
        typed = sealed.typed.credential if sealed.lease.hold.remembers and not login["is_unfinished"] else None
        typed = typed and typed | {"lent_sites": lent.sites}
        with ignoring_outages():
            if arrived and (lent.withheld or lent.ticked):
                await self._observer.lent(sealed.lease, lent)
            await self._observer.carried(sealed.lease, Carried(arrived, left_out, sealed.typed.origins, login, typed))
        return arrived

    async def _open(self, lease: Lease) -> SealedBrowser:
        async with contextlib.AsyncExitStack() as on_failure:
            browser = await self._open_browser()
            on_failure.push_async_callback(browser.close)
            sealed = SealedBrowser(browser, lease, self._observer)
            browser.cleanup.push_async_callback(sealed.view.close)
            await sealed.start(self._agents, await self._find_start())
            on_failure.pop_all()
        return sealed

    async def _replace(self, new: SealedBrowser | None) -> None:
        self.interrupt()
        old, self.current, self._carried = self.current, new, None
        self._typist = Typist(new) if new else None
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
            async with self._lock:
                self._restarts += has_died
                try:
                    if self._restarts > MOST_RESTARTS:
                        raise Problem("host_unavailable")
                    await self._replace(new := await self._open(old.lease))
                except (Problem, CdpError):
                    self._on_failure()  # This comes first, so that no key falls through to the agent's browser.
                    await self._replace(None)
                    return
                new.follow(old.lease)
                new.browser.gate.is_open = old.browser.gate.is_open
                self._audience.tell_holder({"type": "notice", "text": f"{CRASHED} {why_spent}".strip()})
                if why_spent:
                    self._background.start(self._observer.over_limit(old.lease.space, f"{SPENT} {why_spent}"))

"""One space's sealed sign-ins: each one's browser is opened, shown, carried over at Done, and destroyed.

On a full host a sign-in may have no browser for a while. It gets one when a person or the typist needs it.
"""

import asyncio
import contextlib
import functools
import time
from collections.abc import AsyncIterator, Awaitable, Callable

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.lending.arrivals import Start
from handover.host.login.live import LiveLogin
from handover.host.places import Need, Places
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.carrying import Carrier
from handover.host.sealed.typist import Result, Typist, needs_person
from handover.host.viewer.audience import Audience
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.addresses import origin, site_of_host, site_of_url
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Json, Lease, Observer
from handover.protocol.sealing import Carried, Outcome, Typing

WATCH_SECONDS = 0.25
TYPISTS_WAIT_SECONDS = 600  # for a place on a full host
MOST_RESTARTS = 5  # of one sign-in
NOT_LENT = "It does not lend the login of {}. Whoever may change it can add that site."
CRASHED = "The sealed browser stopped, and what was entered in it is gone. This is a new one."
SPENT = "The sealed browser was replaced."


async def leave_popup(browser: Browser) -> str:
    """Close the front tab if another site has opened it and waits to hear from it. Returns its address then.

    That is how an identity provider is opened. A sealed browser has no opener for it to report to, so the sign-in
    would end at the provider and lend it. It begins at the opener instead.
    """
    tab = await browser.tabs.front()
    if (opener := browser.tabs.get(tab.opener or "")) and site_of_url(opener.url) not in ("", site_of_url(tab.url)):
        with contextlib.suppress(CdpError):  # It has just closed itself.
            found = await browser.pipe.root.send("Target.getTargetInfo", targetId=tab.id)
            if found["targetInfo"]["canAccessOpener"]:
                await browser.tabs.close(tab)
                return tab.url
    return ""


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
        places: Places,
        on_late_opening: Callable[[], object],
    ) -> None:
        self.current: SealedBrowser | None = None
        self._agents_browser, self._login, self._audience, self._observer = agents, login, audience, observer
        self._agents_view = audience.view
        self._open_browser, self._on_failure = open_browser, on_failure
        self._find_start = find_start
        self._places, self._on_late_opening = places, on_late_opening
        self._lease: Lease | None = None  # the latest of the sign-in that is under way
        self._first_url = self._popups_url = ""
        self._typist: Typist | None = None
        self._typing: asyncio.Task[Result] | None = None
        # Set once the sealed login works in the agent's browser, to the sealed browser's `used_at` at that time.
        self._carried: tuple[float | None] | None = None
        self._restarts = 0
        self._lock = asyncio.Lock()
        self._background, self._closing = BackgroundTasks(), BackgroundTasks()

    @functools.cached_property
    def _carrier(self) -> Carrier:
        return Carrier(self._agents_browser, self._login)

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
        return Need.AGENT if self._typing and not self._typing.done() else Need.NOBODY

    async def give_way(self) -> None:
        async with self._changing():
            await self._replace(None)
        await asyncio.shield(self._closing.finish())

    async def visit(self, url: str) -> None:
        self._first_url = url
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
                self._lease, self._first_url, self._restarts = None, "", 0
            if self._lease:
                self._lease = lease
                await self._show_if_room(lease, even_unneeded=False)
            elif lease.hold.seal_epoch and may_open:
                self._lease = lease
                self._popups_url = await leave_popup(self._agents_browser)
                await self._show_if_room(lease, even_unneeded=True)
                self._background.every(WATCH_SECONDS, self._open_if_due)
                self._background.every(WATCH_SECONDS, self._restart_if_due)

    def interrupt(self) -> None:
        if self._typing:
            self._typing.cancel()

    async def type(self, typing: Typing) -> Result:
        if not self._lease or (self._typing and not self._typing.done()):
            return Result(Outcome.INTERRUPTED)
        work = self._typing = self._background.start(self._type(typing))
        await asyncio.wait([work])
        return Result(Outcome.INTERRUPTED) if work.cancelled() else work.result()

    async def carry_over(self, lease: Lease, login: Json | None) -> bool:
        async with self._changing():
            if login and not self.current and self._lease and self._lease.hold.seal_epoch == lease.hold.seal_epoch:
                first_origin = origin(self._first_url or await self._agents_browser.front_url())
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

    async def _type(self, typing: Typing) -> Result:
        await self._places.changes.until(lambda: self.current and not self.is_changing, TYPISTS_WAIT_SECONDS)
        if not (sealed := self.current) or not (typist := self._typist) or self.is_changing:
            return needs_person("The server was too full for a sealed browser.")
        sites, (popups_url, self._popups_url) = sealed.sites, (self._popups_url, "")
        try:
            if popups_url and site_of_url(sealed.first_origin) not in {
                *typing.lent_sites,
                *map(site_of_url, typing.origins),
            }:
                sites.start = Start(site_of_url(popups_url))  # The credential is for the popup's own site.
                await sealed.visit(popups_url)
            result = await typist.go_on(typing)
        except CdpError:
            return needs_person("The sealed browser stopped.")
        finally:
            if sealed.typed.origins:
                sites.credential, sites.password_site = typing, site_of_url(sealed.typed.origins[0])
        last_site = sealed.lending.front_site
        if result.outcome == Outcome.SIGNED_IN and last_site not in sites.lent(last_site):
            return needs_person(NOT_LENT.format(last_site))
        return result

    async def _carry(self, sealed: SealedBrowser) -> bool:
        """Done asks for this before it is recorded. Its lease asks again, unless that worked and no input has followed.

        A failure is never remembered, because the page may sign in by itself afterwards.
        """
        if sealed.browser.pipe.closed.is_set():
            return False
        used_at = sealed.used_at
        if sealed.lease.holder is not None and not sealed.browser.prompts.current:
            await sealed.browser.requests.finish_sending(last_key_at=used_at or 0)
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

    async def _show_if_room(self, lease: Lease, *, even_unneeded: bool) -> None:
        is_wanted = not self.current and (even_unneeded or self._need is not Need.NOBODY)
        if is_wanted and await self._places.take_for_sealed(lease.space, self, self._need):
            await self._replace(await self._open(lease))
        if self.current:
            self.current.follow(lease)
            self.current.browser.passkeys.may_enrol = self._agents_browser.passkeys.may_enrol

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
        async with contextlib.AsyncExitStack() as on_failure:
            browser = await self._open_browser()
            on_failure.push_async_callback(browser.close)
            sealed = SealedBrowser(browser, lease, self._observer)
            browser.cleanup.push_async_callback(sealed.view.close)
            await sealed.start(self._agents_browser, await self._find_start())
            if self._first_url and not sealed.first_origin:
                await sealed.visit(self._first_url)
            on_failure.pop_all()
        return sealed

    async def _replace(self, new: SealedBrowser | None) -> None:
        if self.current:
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
                new.browser.gate.is_open = old.browser.gate.is_open
                self._audience.tell_holder({"type": "notice", "text": f"{CRASHED} {why_spent}".strip()})
                if why_spent:
                    self._background.start(self._observer.over_limit(old.lease.space, f"{SPENT} {why_spent}"))

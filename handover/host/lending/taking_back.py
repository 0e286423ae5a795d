"""In an ordinary hold people sign in in the agent's own browser. What they have not lent is undone before it drives."""

import asyncio
import contextlib
import json

from handover.host.browser import Browser
from handover.host.cdp import CdpError, replies_within
from handover.host.lending.arrivals import Arrivals, Start
from handover.host.lending.choice import Lending, Visit
from handover.host.login.cookies import change_cookies
from handover.host.login.live import LiveLogin
from handover.host.login.storage_page import StoragePage
from handover.host.page import health
from handover.host.page.probe import WORLD
from handover.host.page.prompts.passkeys import refuse_passkeys
from handover.host.page.tabs import BLANK, Tab
from handover.protocol.addresses import origin, site_of_host, site_of_url
from handover.protocol.host import Json, Lease
from handover.protocol.logins.entries import site_of
from handover.protocol.sealing import Lent

LEAVE_SECONDS = 3
STORAGE = "local_storage,indexeddb,cache_storage,service_workers,file_systems"
# sessionStorage belongs to a tab, and can be reached only from a page of its origin.
EMPTY_SESSION_STORAGE = "if (location.origin === %s && window === top) sessionStorage.clear();"


class OrdinaryLending:
    def __init__(self, browser: Browser, lending: Lending, login: LiveLogin | None) -> None:
        self._browser, self._login = browser, login
        self._arrivals, self._lending = Arrivals(browser.tabs), lending
        self._storage_page = StoragePage(browser.pipe)
        self._began_epoch = 0
        self._passkeys_before: list[Json] = []
        self._undoing: dict[tuple[Tab, str], Json] = {}  # the scripts that wait for a tab to come to an origin again
        self._settling = asyncio.Lock()
        browser.tabs.on_visit.append(self._visited)

    @property
    def may_be_at_a_provider(self) -> bool:
        return self._lending.may_be_at_a_provider

    async def start(self) -> Start | None:
        """Where a sign-in in the front tab would begin."""
        return self._arrivals.start_of(await self._browser.tabs.front(), await self._browser.front_url())

    async def begin(self, lease: Lease) -> None:
        """A person is about to drive. If another has done so since the agent last did, that visit goes on."""
        if not (visit := self._lending.visit):
            self._began_epoch, self._passkeys_before = lease.epoch, list(self._browser.device.passkeys.kept)
            if self._login:
                self._login.hold_back()
            visit = await self._lending.begin(await self.start())
        self._lending.note_holder(lease.holder)
        visit.is_a_sign_in |= lease.hold.is_for_a_login

    async def follow(self, lease: Lease) -> Lent | None:
        is_handed_back = lease.hold.handed_back_epoch > self._began_epoch
        if is_handed_back or lease.agent_drives or lease.hold.seal_epoch:
            return await self.settle(is_handed_back=is_handed_back)
        self._lending.note_holder(lease.holder)
        return None

    async def settle(self, *, is_handed_back: bool) -> Lent | None:
        """End the visit, if there is one. Unless it was handed back, it has ended nowhere and its ticks do not count.

        If this fails, nothing of the visit is ever saved.
        """
        async with self._settling:
            if not (visit := self._lending.visit):
                return None
            if not is_handed_back:
                visit.ticked.clear()
            lent = visit.lent(self._lending.front_site if is_handed_back else "")
            is_running = not self._browser.pipe.closed.is_set()
            if is_running and visit.is_a_sign_in and visit.reached - lent - {""}:
                await self._lending.look(visit)
            withheld = visit.sites - lent if visit.is_a_sign_in else set()
            if is_running and withheld:
                await self._take_back(visit, withheld)
            await self._lending.end()
            if self._login:
                await self._login.release(without=withheld)
            return Lent(sorted(lent), sorted(withheld), sorted(visit.ticked))

    async def _take_back(self, visit: Visit, sites: set[str]) -> None:
        """The pages go first, because they could write their login again. One that is open again is signed out."""
        browser, pipe = self._browser, self._browser.pipe
        left = [
            each for tab in browser.tabs if site_of_url(tab.url) in sites and (each := await self._leave(tab, visit))
        ]
        await self._lending.look(visit)
        keys = [key for key in visit.changed_cookies if site_of(key) in sites]
        await change_cookies(pipe, {key: visit.cookies_before.get(key) for key in keys})
        for place in [place for place in visit.origins if site_of_url(place) in sites]:
            await self._empty_storage(place)
        self._take_back_passkeys(sites)
        returning = [(tab, url) for tab, url in left if origin(url)]
        await replies_within(
            *(tab.session.send("Page.navigate", url=url) for tab, url in returning), timeout=LEAVE_SECONDS
        )

    async def _empty_storage(self, place: str) -> None:
        """All of it goes, since Chromium does not report every change. The profile's localStorage is written again."""
        tabs = self._browser.tabs
        await (await tabs.front()).session.send("Storage.clearDataForOrigin", origin=place, storageTypes=STORAGE)
        if self._login and (saved := self._login.before_hold.by_origin("local").get(place)):
            with contextlib.suppress(CdpError, TimeoutError):  # The profile still has it.
                await self._storage_page.write_local_storage(place, saved)
        source = EMPTY_SESSION_STORAGE % json.dumps(place)
        for tab in [tab for tab in tabs if not self._undoing.get((tab, place))]:  # A second would never be removed.
            adding = tab.session.send("Page.addScriptToEvaluateOnNewDocument", source=source, worldName=WORLD)
            [self._undoing[tab, place]] = await replies_within(adding)

    async def _leave(self, tab: Tab, visit: Visit) -> tuple[Tab, str] | None:
        """Close a tab that people opened, or empty one of the agent's. Returns that, and the address that it had."""
        browser = self._browser
        if (url := visit.tabs_before.get(tab)) is None:
            with contextlib.suppress(CdpError):  # It has just closed itself.
                await browser.tabs.close(tab)
            return None
        tab = await health.ready_to_leave(browser.tabs, browser.prompts, tab)
        tab.session.send("Page.navigate", url=BLANK)
        if not await browser.pipe.changes.until(lambda: tab.url == BLANK, LEAVE_SECONDS):
            return await browser.tabs.replace(tab), url
        return tab, url

    def _take_back_passkeys(self, sites: set[str]) -> None:
        passkeys = self._browser.device.passkeys
        passkeys.kept = [
            each for each in passkeys.kept if each in self._passkeys_before or site_of_host(each["rpId"]) not in sites
        ]
        for tab in self._browser.tabs:
            refuse_passkeys(tab)

    def _visited(self, tab: Tab) -> None:
        if script := self._undoing.pop((tab, origin(tab.url)), None):
            tab.session.send("Page.removeScriptToEvaluateOnNewDocument", **script)

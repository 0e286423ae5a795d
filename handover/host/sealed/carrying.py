"""Puts a sealed browser's cleaned login into the agent's browser, and finds out whether it works there."""

import asyncio
import contextlib
from collections.abc import Callable
from dataclasses import replace

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.forms import page as forms
from handover.host.login.cookies import change_cookies
from handover.host.login.live import LiveLogin
from handover.host.login.storage_page import StoragePage
from handover.host.login.web_storage import change_session_storage
from handover.host.page import health
from handover.host.page.prompts.prompts import Answer
from handover.host.sealed.browser import SealedBrowser
from handover.protocol.addresses import origin, site_of_host, without_query
from handover.protocol.errors import ignoring_outages
from handover.protocol.host import Json, Observer
from handover.protocol.logins.entries import Login, kind_of
from handover.protocol.sealing import Carried

LOAD_SECONDS = 10
# A page's script may send it back to the sign-in a moment after it has loaded. That is likelier if something was
# left out, so then the person waits longer to hear of it.
QUIET_SECONDS, QUIET_IF_LACKING, LONGEST_LOOK = 0.05, 1, 0.5


class Carrier:
    def __init__(self, browser: Browser, live: LiveLogin | None, observer: Observer) -> None:
        self._browser, self._live, self._observer = browser, live, observer
        self._storage_page = StoragePage(browser.pipe)

    async def carry_from(self, sealed: SealedBrowser) -> bool:
        """Read its login, carry that, and report how it went."""
        if sealed.browser.pipe.closed.is_set():
            return False
        if sealed.lease.holder is not None and not sealed.browser.prompts.current:
            await sealed.browser.requests.finish_sending(last_key_at=sealed.used_at or 0)
        await sealed.doubt.report_at_done()
        remembered, why = None, ""
        if sealed.lease.hold.remembers:  # This comes first, since it may leave another page in front.
            remembered, why = await sealed.remembering.at_done(sealed.sites.start.site if sealed.sites.start else "")
        login, left_out, lent = await sealed.read_login()
        if self._live:
            for passkey in sealed.browser.device.passkeys.kept:
                if site_of_host(passkey["rpId"]) in lent.sites:
                    self._live.adopt_passkey(passkey)
        arrived = await self.carry(login, is_lacking=bool(left_out or lent.withheld))
        carried = Carried(arrived, left_out, sealed.typed.origins, login, why_not_remembered=why)
        if remembered:
            carried = replace(carried, remembered=replace(remembered, lent_sites=lent.sites))
        with ignoring_outages():
            if arrived and (lent.withheld or lent.ticked):
                await self._observer.lent(sealed.lease, lent)
            await self._observer.carried(sealed.lease, carried)
        return arrived

    async def carry(self, login: Json, *, is_lacking: bool) -> bool:
        """`login` is from `SealedBrowser.read_login`. Returns False if the site asks for a sign-in all the same."""
        entries = Login(login["entries"])
        self._browser.requests.forget()  # What other tabs have had open for long is not waited for.
        await self._write(entries)
        if not (url := login["url"]):
            return True
        in_tab = entries.by_origin("session").get(origin(url), {})
        with contextlib.suppress(CdpError, TimeoutError):  # The login is there even if the page is slow to show it.
            async with asyncio.timeout(LOAD_SECONDS):
                await self._load(url, in_tab)
                quiet = QUIET_IF_LACKING if is_lacking else QUIET_SECONDS
                await self._browser.requests.until_quiet_for(quiet, at_most=quiet + LONGEST_LOOK)
        page, at = await forms.look(self._browser), without_query((await self._browser.tabs.front()).url)
        is_sent_back = at != without_query(url) and at in login["sign_in_pages"]
        return login["is_unfinished"] or not (page.asks_for_a_secret or is_sent_back)

    async def _write(self, login: Login) -> None:
        if self._live:  # It finds the databases' changes by itself.
            self._live.note_sign_in({key: value for key, value in login.entries.items() if kind_of(key) != "record"})
        cookies = {key: value for key, value in login.entries.items() if kind_of(key) == "cookie"}
        await change_cookies(self._browser.pipe, cookies)
        for kind, write in (
            ("local", self._storage_page.write_local_storage),
            ("record", self._storage_page.write_records),
        ):
            for place, items in login.by_origin(kind).items():
                with contextlib.suppress(CdpError, TimeoutError):  # The look at the page shows whether that mattered.
                    await write(place, items)

    async def _load(self, url: str, session_items: Json) -> None:
        browser = self._browser
        tab = await health.ready_to_leave(browser.tabs, browser.prompts, await browser.tabs.front())
        seed = await change_session_storage(tab, origin(url), session_items)
        try:
            before, going = tab.documents, tab.session.send("Page.navigate", url=url)
            if not await self._until(going.done):
                return
            if "loaderId" not in going.result():  # Only the fragment differed, so the old page has read nothing new.
                tab.session.send("Page.reload")
            if not going.result().get("errorText"):
                await self._until(lambda: tab.documents != before and not tab.incomplete)
        finally:
            tab.session.send("Page.removeScriptToEvaluateOnNewDocument", **seed)

    async def _until(self, condition: Callable[[], bool]) -> bool:
        """Lets the old page go meanwhile. Returns False if the new one waits for an answer that a person must give."""
        prompts = self._browser.prompts
        while not condition():
            if (prompt := prompts.current) and prompt.kind == "beforeunload":
                prompts.answer(prompt, Answer(accept=True))
            elif prompt and prompt.blocks:
                return False
            await self._browser.pipe.changes.next()
        return True

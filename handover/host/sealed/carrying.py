"""Puts a sealed browser's cleaned login into the agent's browser, and finds out whether it works there."""

import asyncio
import contextlib
import time

from handover.host.browser import Browser
from handover.host.cdp import CdpError, replies_within
from handover.host.login.cookies import change_cookies
from handover.host.login.live import LiveLogin
from handover.host.login.storage_page import StoragePage
from handover.host.login.web_storage import change_session_storage
from handover.host.page import health
from handover.host.page.prompts.prompts import Answer
from handover.host.sealed import forms
from handover.host.sealed.traffic import Traffic
from handover.protocol.addresses import origin, without_query
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login, kind_of

LOAD_SECONDS, POLL_SECONDS = 10, 0.02
# A page's script may send it back to the sign-in a moment after it has loaded. That is likelier if something was
# left out, so then the person waits longer to hear of it.
QUIET_SECONDS, QUIET_IF_LACKING, LONGEST_LOOK = 0.05, 1, 0.5


class Carrier:
    def __init__(self, browser: Browser, live: LiveLogin | None) -> None:
        self._browser, self._live = browser, live
        self._storage_page, self._traffic = StoragePage(browser.pipe), Traffic(browser.tabs)

    async def carry(self, login: Json, *, is_lacking: bool) -> bool:
        """`login` is from `SealedBrowser.read_login`. Returns False if the site asks for a sign-in all the same."""
        entries = Login(login["entries"])
        await self._write(entries)
        if not (url := login["url"]):
            return True
        in_tab = entries.by_origin("session").get(origin(url), {})
        with contextlib.suppress(CdpError, TimeoutError):  # The login is there even if the page is slow to show it.
            async with asyncio.timeout(LOAD_SECONDS):
                await self._load(url, in_tab)
                await self._settle(QUIET_IF_LACKING if is_lacking else QUIET_SECONDS)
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
            while not going.done():
                await replies_within(going, timeout=POLL_SECONDS)
                if not self._answer_dialog():
                    return
            if "loaderId" not in going.result():  # Only the fragment differed, so the old page has read nothing new.
                tab.session.send("Page.reload")
            while (tab.documents == before or tab.incomplete) and not going.result().get("errorText"):
                await asyncio.sleep(POLL_SECONDS)
                if not self._answer_dialog():
                    return
        finally:
            tab.session.send("Page.removeScriptToEvaluateOnNewDocument", **seed)

    def _answer_dialog(self) -> bool:
        """Let the old page go. Returns False if the new one waits for an answer that is not the host's to give."""
        prompts = self._browser.prompts
        if (prompt := prompts.current) and prompt.kind == "beforeunload":
            prompts.answer(prompt, Answer(accept=True))
            return True
        return not (prompt and prompt.blocks)

    async def _settle(self, quiet: float) -> None:
        deadline = time.monotonic() + quiet + LONGEST_LOOK
        while self._traffic.quiet_for < quiet and time.monotonic() < deadline:
            await asyncio.sleep(POLL_SECONDS)

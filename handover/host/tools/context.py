"""What a tool works with: the front page, its elements, and what has happened since the last call."""

import asyncio
import contextlib
import re
from collections.abc import Callable, Iterator

from playwright.async_api import Error, Locator, Page

from handover.host.browser import Browser
from handover.host.page.files import Download
from handover.host.page.tabs import Tab
from handover.host.runtimes.desktop import Desktop
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json

# A ref such as e12, also in the forms that models copy from a snapshot: "ref=e12", "[ref=e12]", "@e12".
REF = re.compile(r"\[?(?:(?:aria-)?ref=|@)?((?:f\d+)?e\d+)\]?")
MAX_UNREPORTED = 50
DOWNLOAD_NOTICE = 1


class ToolContext:
    def __init__(self, browser: Browser) -> None:
        self.browser = browser
        self._snapshot: tuple[Tab, int, str] | None = None
        self._new_tabs: list[Tab] = []
        self._downloads: list[Download] = []
        browser.tabs.on_open.append(lambda tab: self._note(self._new_tabs, tab))
        browser.probe.on("download", lambda frame, _: setattr(frame.tab, "departing", True))
        browser.files.on_download.append(lambda download: self._note(self._downloads, download))

    @property
    def desktop(self) -> Desktop:
        if not isinstance(self.browser.runtime, Desktop):
            raise invalid("space", 'This tool needs a space that was opened with "kind": "desktop"')
        return self.browser.runtime

    async def page(self) -> Page:
        return await self.browser.playwright.page(await self.browser.tabs.front())

    async def locate(self, target: str) -> Locator:
        tab, target = await self.browser.tabs.front(), target.strip()
        if ref := REF.fullmatch(target):
            seen_in, documents, text = self._snapshot or (None, 0, "")
            if seen_in is not tab or documents != tab.documents or f"[ref={ref[1]}]" not in text:
                raise Problem("stale_ref", f"{ref[1]} is not in the latest snapshot of this page.")
            target = f"aria-ref={ref[1]}"
        elif "aria-ref" in target and self._snapshot is None:
            raise Problem("stale_ref", "There is no current snapshot of this page.")
        return (await self.browser.playwright.page(tab)).locator(target)

    async def until(self, condition: Callable[[], object], seconds: float = 2) -> None:
        """Wait briefly for a condition.

        The host's own CDP session may hear of a change just after Playwright's does.
        """
        for _ in range(int(seconds / 0.005)):
            if condition():
                return
            await asyncio.sleep(0.005)

    @contextlib.contextmanager
    def tolerating_a_closing_tab(self) -> Iterator[None]:
        """A popup often closes in answer to a click or a key, before Playwright hears that the input arrived."""
        inputs = self.browser.playwright.pressed.count
        try:
            yield
        except Error as error:
            if "has been closed" not in error.message or self.browser.playwright.pressed.count == inputs:
                raise
            if self.browser.pipe.closed.is_set():
                raise

    def keep_refs(self, tab: Tab, snapshot: str) -> None:
        self._snapshot = (tab, tab.documents, snapshot)

    def forget_refs(self) -> None:
        self._snapshot = None

    def describe(self, tab: Tab) -> Json:
        tabs, secrets = self.browser.tabs, self.browser.secrets
        about = {"url": secrets.in_url(tab.url), "title": secrets.in_url(tab.title)}
        return {"index": list(tabs).index(tab), **about, "active": tab is tabs.active}

    def take_new_tabs(self) -> list[Tab]:
        taken, self._new_tabs = self._new_tabs, []
        return taken

    async def take_downloads(self) -> list[Download]:
        """A download is announced a moment after the navigation that led to it has ended."""
        if (tab := self.browser.tabs.active) and tab.departing and not self.browser.prompts.current:
            await self.until(lambda: self._downloads or not tab.departing, DOWNLOAD_NOTICE)
            tab.departing = False
        taken, self._downloads = self._downloads, []
        return taken

    @staticmethod
    def _note(unreported: list, thing: object) -> None:
        unreported.append(thing)
        del unreported[:-MAX_UNREPORTED]

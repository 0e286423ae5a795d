"""What one call of a tool works with: the front page, its elements, and how far the call has got."""

import asyncio
import contextlib
import re
import time
from collections.abc import Awaitable, Callable, Iterator

from playwright.async_api import Error, Locator, Page

from handover.host.page.probe import Frame
from handover.host.page.tabs import Tab
from handover.host.runtimes.desktop import Desktop
from handover.host.tools import selecting
from handover.host.tools.memory import ToolMemory
from handover.host.tools.refs import Place
from handover.host.tools.shortcuts import SHORTCUTS, Shortcut
from handover.lib.background import BackgroundTasks
from handover.protocol.errors import invalid
from handover.protocol.host import Json

# A ref such as e12, also in the forms that models copy from a snapshot: "ref=e12", "[ref=e12]", "@e12".
REF = re.compile(r"\[?(?:(?:aria-)?ref=|@)?((?:f\d+)?e\d+)\]?")
# How soon, and then how often, closed shadow roots are looked for while a call waits for a selector or a text.
FIRST_SEARCH_SECONDS, NEXT_SEARCH_SECONDS = 0.15, 1


class ToolContext:
    def __init__(self, memory: ToolMemory, seconds: float, *, has_read_limit: bool) -> None:
        self.memory = memory
        self.browser = memory.browser
        self.has_read_limit = has_read_limit  # The task has a read limit, so only a read may say what is on the page.
        self.seconds = seconds
        self.began = time.monotonic()
        self.background = BackgroundTasks()
        # These are for explaining a failure.
        self.target = ""
        self.progress = ""
        self.ref_in_item: tuple[Frame, Place] | None = None  # the target, if it is a ref in a row or the like
        self.busy = ""  # for the result
        # This adds to the result, once the page has settled.
        self.afterwards: Callable[[], Awaitable[Json]] | None = None
        self.is_leaving_page = False  # The old page's dialogs do not end the call meanwhile.
        self._actions_before = self.browser.pipe.in_flight.actions

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.began + self.seconds - time.monotonic())

    @property
    def timeout(self) -> float:
        """What is left, as Playwright takes it: in milliseconds, and never 0, which would mean for ever."""
        return max(1, self.seconds_left * 1000)

    @property
    def has_acted(self) -> bool:
        """Whether anything that could change the page has been sent to it since this call began."""
        return self.browser.pipe.in_flight.actions > self._actions_before

    def note_action(self) -> None:
        """Keys, clicks and navigations are counted as they are sent. Call this before any other kind of action."""
        self.browser.pipe.in_flight.actions += 1

    @property
    def desktop(self) -> Desktop:
        if not isinstance(self.browser.runtime, Desktop):
            raise invalid("space", 'This tool needs a space that was opened with "kind": "desktop"')
        return self.browser.runtime

    async def page(self) -> Page:
        return await self.browser.playwright.page(await self.browser.tabs.front())

    async def locate(self, target: str) -> Locator:
        tab, target = await self.browser.tabs.front(), target.strip()
        self.target, self.ref_in_item = target, None
        refs, probe = self.memory.refs, self.browser.probe
        first, _, inside = target.partition(" >> ")
        if ref := REF.fullmatch(first):
            frame, place, is_in_item = await refs.place_of(tab, ref[1])
            self.ref_in_item = (frame, place) if is_in_item else None
            element = await refs.locate(tab, frame, place)
            if inside:
                return element.locator(inside)
            SHORTCUTS[element] = Shortcut(probe, frame, "elementAt", place)
            return element
        self.look_for_closed_roots(tab)
        page = await self.browser.playwright.page(tab)
        if not tab.frames and (frames := probe.frames(tab)):
            shortcut = Shortcut(probe, frames[0], "onlyMatchOf", (target,))
            if await shortcut.call("exists", (), self.seconds_left):
                SHORTCUTS[element := page.locator(target)] = shortcut
                return element
        return await selecting.locate(page, target, self.seconds_left)

    async def matches(self, target: str) -> list[selecting.Matches]:
        """What a target stands for now, frame by frame. Unlike `locate`, this neither waits nor minds several."""
        self.target = target = target.strip()
        if not REF.fullmatch(target.partition(" >> ")[0]):
            return await selecting.matches(await self.page(), target)
        element = await self.locate(target)
        return [selecting.Matches(element, number)] if (number := await element.count()) else []

    def look_for_closed_roots(self, tab: Tab) -> None:
        """Most calls are over before the first search, and so pay nothing for it."""

        async def search() -> None:
            await asyncio.sleep(FIRST_SEARCH_SECONDS)
            while True:
                await self.browser.closed_roots.reveal_in(tab)
                await asyncio.sleep(NEXT_SEARCH_SECONDS)

        if not self.background:
            self.background.start(search())

    async def until(self, condition: Callable[[], object], seconds: float = 2) -> None:
        """Wait briefly for a condition.

        The host's own CDP session may hear of a change just after Playwright's does.
        """
        await self.browser.pipe.changes.until(condition, seconds)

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

    def describe(self, tab: Tab) -> Json:
        tabs, secrets = self.browser.tabs, self.browser.secrets
        about = {"url": secrets.in_url(tab.url), "title": secrets.in_url(tab.title)}
        return {"index": list(tabs).index(tab), **about, "active": tab is tabs.active}

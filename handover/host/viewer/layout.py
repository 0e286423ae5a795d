"""Fits the page to the holder's screen, and gives the agent its own size back afterwards.

The window grows to the screen's own pixels, and Chromium's device emulation draws the page that much larger in it.
Nothing is reloaded. Viewers go on speaking in the page's CSS pixels, so `ratio` converts their positions.
"""

import asyncio
import contextlib

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import value_of
from handover.protocol.host import Json
from handover.protocol.viewer_messages import Screen

WIDEST, TALLEST = 2560, 1600  # of the picture
NARROWEST_WINDOW = 500  # Chromium makes none narrower.
RESIZE_SECONDS = 2


class Layout:
    def __init__(self, browser: Browser) -> None:
        self.ratio = 1.0
        self._browser = browser
        self._size: tuple[int, int] | None = None  # in CSS pixels; None while the page is as the agent has it
        self._agents_size: tuple[int, int] | None = None  # This is set until the page has it again.

    def as_json(self) -> Json | None:
        if self._size is None:
            return None
        return {"width": self._size[0], "ratio": self.ratio, "fitted": self._size != self._agents_size}

    async def fit(self, screen: Screen) -> None:
        browser = self._browser
        if browser.runtime.has_other_windows:
            return
        agents_size = self._agents_size or browser.runtime.size
        width, height = size = (screen.width, screen.height) if screen.width and screen.height else agents_size
        ratio = 2 if size != agents_size and width * screen.ratio < NARROWEST_WINDOW else screen.ratio
        ratio = max(1, min(ratio, WIDEST / width, TALLEST / height))
        if (size, ratio) == (agents_size, 1):
            await self.restore()
        elif (size, ratio) != (self._size, self.ratio):
            self._agents_size = agents_size
            self._announce(size, ratio)
            await browser.device.emulation.show_on(width, height, ratio)
            await browser.runtime.resize(round(width * ratio), round(height * ratio))
            if size != agents_size:
                await self._wait_for(size)
                await replies_within(
                    *(frame.call("revealFocus") for frame in browser.probe.frames(browser.tabs.active))
                )

    async def restore(self) -> None:
        if size := self._agents_size:
            await self._browser.runtime.resize(*size)
            await self._browser.device.emulation.show_as_before()
            if (
                not self._browser.device.options.is_phone
            ):  # There the emulation sets the size, and it has already answered.
                await self._wait_for(size)
            self._agents_size = None
            self._announce(None, 1)

    def _announce(self, size: tuple[int, int] | None, ratio: float) -> None:
        self._size, self.ratio = size, ratio
        self._browser.tabs.changed()

    async def _wait_for(self, size: tuple[int, int]) -> None:
        """Wait until the page in front has this size. One that is busy, or behind a dialog, gets it later."""
        browser = self._browser
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(RESIZE_SECONDS):
                while not browser.prompts.blocks(tab := await browser.tabs.front()):
                    tops = [frame for frame in browser.probe.frames(tab) if frame.id == tab.id]
                    sizes = await replies_within(*(frame.evaluate("[innerWidth, innerHeight]") for frame in tops))
                    if list(size) in map(value_of, sizes):
                        return
                    await asyncio.sleep(0.005)  # Only the page knows when it has been laid out anew.

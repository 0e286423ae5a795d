"""A headless browser's screen: the CDP screencast of whichever tab is in front."""

import asyncio
import base64
import io
import time

import numpy as np
from PIL import Image

from handover.host.cdp import CdpError, Session
from handover.host.page.tabs import Tab, Tabs
from handover.host.picture.screen import Pixels, Rect, Screen
from handover.lib.background import keeps_running
from handover.protocol.host import Json

RETRY_SECONDS = 0.02
RESIZE_SECONDS, RESIZE_CHECKS = 0.7, 3


class Screencast(Screen):
    def __init__(self, tabs: Tabs) -> None:
        super().__init__()
        self._tabs = tabs
        self._tab: Tab | None = None
        self._newest: str | None = None
        self._taken_at = 0.0
        self._arrived = asyncio.Event()
        self._size, self._resizing_until = (0, 0), 0.0
        tabs.on_change.append(self._follow)
        tabs.pipe.on("Page.screencastFrame", self._frame)
        self._background.start(self._decode())

    def follow_resize(self, width: int, height: int) -> None:
        self._size = (width, height)
        if self.watched:
            self._resizing_until = time.monotonic() + RESIZE_SECONDS
            self._background.start(self._recast_until(self._size))

    async def _recast_until(self, size: tuple[int, int]) -> None:
        """The last frame of a resize can be the old picture, scaled. A still page would send no other."""
        for _ in range(RESIZE_CHECKS):
            await asyncio.sleep(RESIZE_SECONDS)
            if size == self._size and (self.pixels is None or self.pixels.shape[::-1] != size):
                self.refresh()

    def _start(self) -> None:
        self._tab = self._tabs.active
        if self._tab:
            self._background.start(self._cast(self._tab))

    async def _cast(self, tab: Tab) -> None:
        """Chromium refuses to start while a tab is between two documents, so this asks until it agrees."""
        while tab is self._tab and not self._tabs.pipe.closed.is_set():
            try:
                # PNG, because JPEG's noise would hide which tiles are unchanged or only moved.
                await tab.session.send("Page.startScreencast", format="png", sendLastFrame=True)
            except CdpError:
                await asyncio.sleep(RETRY_SECONDS)
            else:
                return

    def _stop(self) -> None:
        if self._tab:
            self._tab.session.send("Page.stopScreencast")
        self._tab = self._newest = None
        self._taken_at = 0.0

    def _follow(self) -> None:
        if self._tab is not self._tabs.active:
            self.refresh()

    def _frame(self, session: Session, event: Json) -> None:
        session.send("Page.screencastFrameAck", sessionId=event["sessionId"])
        # Chromium encodes several frames at once, and a newer one can overtake an older.
        taken_at = event["metadata"].get("monotonicTimestamp") or event["metadata"]["timestamp"]
        if self._tab and session.id == self._tab.session.id and taken_at >= self._taken_at:
            self._newest, self._taken_at = event["data"], taken_at
            self._arrived.set()

    @keeps_running
    async def _decode(self) -> None:
        while await self._arrived.wait():
            self._arrived.clear()
            if self._newest is None:
                continue
            pixels = await asyncio.to_thread(decode, self._newest)
            # During a resize Chromium sends the old picture scaled, on which a tap would land in the wrong place.
            is_in_between = time.monotonic() < self._resizing_until and pixels.shape[::-1] != self._size
            if self._newest is not None and not is_in_between:
                self.pixels = pixels
                self._changed(Rect.of(pixels))


def decode(data: str) -> Pixels:
    opened = Image.open(io.BytesIO(base64.b64decode(data)), formats=["PNG"])
    image = opened if opened.mode == "RGB" else opened.convert("RGB")  # Converting always copies.
    return np.frombuffer(image.tobytes("raw", "BGRX"), np.uint32).reshape(image.height, image.width)

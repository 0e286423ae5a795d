"""One person's view of one space: its pictures, and a way in for their input."""

import asyncio
import base64
import time

from handover.host.picture.screen import Rect, Screen
from handover.host.picture.stream import Stream
from handover.host.picture.tiles import SMALL_CHANGE
from handover.host.sound import BYTES_A_SECOND
from handover.lib.background import BackgroundTasks, keeps_running
from handover.protocol.host import Json, Send

# These messages show nothing of the page, so they also reach a person from whom it is hidden.
REVEALS_NOTHING = ("synced",)


class ViewerConnection:
    def __init__(self, screen: Screen, person: int, send: Send) -> None:
        self.person = person
        self.allowed = self.wants_sound = False
        self._samples = b""
        self._screen = screen
        self._send = send
        self._visible = True
        self._watching = False
        self._stream = Stream()
        self._changed: Rect | None = None
        self._news: dict[str, Json] = {}
        self._wake = asyncio.Event()
        self._background = BackgroundTasks()
        self._background.start(self._run())

    def allow(self, allowed: bool) -> None:
        self.allowed = allowed
        if not allowed:
            self._samples = b""
            self._news = {type: message for type, message in self._news.items() if type in REVEALS_NOTHING}
        self._update()

    def show(self, screen: Screen) -> None:
        """Go over to another browser's screen. What was waiting to be said about the old one is dropped."""
        allowed = self.allowed
        self.allow(False)
        self._screen, self._changed = screen, None
        self.allow(allowed)

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        self._update()

    def acknowledge(self, seq: int) -> None:
        self._stream.acknowledge(seq, time.monotonic())
        self._wake.set()

    def tell(self, message: Json) -> None:
        """Only the newest message of each type waits, so a viewer that has stalled costs no memory."""
        if self.allowed or message["type"] in REVEALS_NOTHING:
            self._news[message["type"]] = message
            self._wake.set()

    def play(self, samples: bytes) -> None:
        """At most the last second waits, so a slow viewer hears a gap instead of falling behind."""
        self._samples = (self._samples + samples)[-BYTES_A_SECOND:]
        self._wake.set()

    async def close(self) -> None:
        self.allow(False)
        await self._background.stop()

    def _update(self) -> None:
        watching = self.allowed and self._visible
        if watching != self._watching:
            self._watching = watching
            self._stream.restart()
            (self._screen.watch if watching else self._screen.unwatch)(self._screen_changed)

    def _screen_changed(self, area: Rect) -> None:
        self._changed = area.joined(self._changed)
        self._wake.set()

    @keeps_running
    async def _run(self) -> None:
        loop = asyncio.get_running_loop()
        while True:
            self._wake.clear()
            if self._watching:
                await self._send_picture()
            if self._samples and not self._stream.stalled:
                samples, self._samples = self._samples, b""
                await self._send({"type": "sound", "samples": base64.b64encode(samples).decode()})
            while self._news and not self._stream.stalled:
                await self._send(self._news.pop(next(iter(self._news))))
            due = self._stream.wake_at() if self._watching else None
            timer = None if due is None else loop.call_later(due - time.monotonic(), self._wake.set)
            await self._wake.wait()
            if timer:
                timer.cancel()

    async def _send_picture(self) -> None:
        stream, pixels = self._stream, self._screen.pixels
        if self._changed and pixels is not None and stream.room():
            stream.see(pixels, self._changed, time.monotonic())
            self._changed = None
        if (due := stream.wake_at()) is None or due > time.monotonic():
            return
        encoder = stream.encoder
        if encoder and 0 < encoder.unsent_tiles <= SMALL_CHANGE:
            # A small change, such as a typed letter, takes less time to encode here than to send to a thread.
            message = stream.produce(time.monotonic())
        else:
            message = await asyncio.to_thread(stream.produce, time.monotonic())
        # Control may have changed hands while the thread worked.
        if message and self._watching and stream.encoder is encoder:
            await self._send(message)

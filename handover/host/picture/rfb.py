"""The box's display, read and pointed at over RFB 3.8 (RFC 6143) with raw rectangles."""

import asyncio
import contextlib
import socket
import struct
from collections.abc import Callable

import numpy as np

from handover.host.picture.screen import Pixels, Rect, Screen

RAW, CURSOR, DESKTOP_SIZE = 0, -239, -308
UPDATE, BELL, CUT_TEXT = 0, 2, 3
# Asking for the cursor pseudo-encoding makes the display leave the pointer out of the picture.
ENCODINGS = (RAW, CURSOR, DESKTOP_SIZE)
BGRX = struct.pack(">BBBBHHHBBB3x", 32, 24, 0, 1, 255, 255, 255, 16, 8, 0)
MAX_SIDE = 4096
MAX_TEXT_BYTES = 1 << 24
TICK_PATIENCE = 0.3


class DisplayError(Exception):
    """The display closed, or sent something that is not RFB."""


class Display(Screen):
    def __init__(self, connection: socket.socket) -> None:
        super().__init__()
        self.size = (0, 0)
        self._socket = connection
        self._loop = asyncio.get_running_loop()
        self._screen_id = 0
        self._told_size = asyncio.Event()

    async def open(self, on_failure: Callable[[], None]) -> None:
        await self._read(12)
        self._send(b"RFB 003.008\n")
        await self._read((await self._read(1))[0])
        self._send(b"\x01")  # No authentication: only the host can reach the socket.
        await self._read(4)
        self._send(b"\x01")
        width, height, name_length = struct.unpack(">HH16xI", await self._read(24))
        await self._read_limited(name_length)
        self._resized(width, height)
        self._send(b"\0\0\0\0" + BGRX + struct.pack(f">BxH{len(ENCODINGS)}i", 2, len(ENCODINGS), *ENCODINGS))
        self._background.start(self._listen(on_failure))

    def point(self, x: int, y: int, buttons: int) -> None:
        width, height = self.size
        self._send(struct.pack(">BBHH", 5, buttons, min(max(x, 0), width - 1), min(max(y, 0), height - 1)))

    async def tick(self) -> None:
        """Wait until the display has taken the input so far, and its clock has moved on.

        Call it between two clicks: Chromium sees no double click in presses that bear the same millisecond.
        """
        self._told_size.clear()
        self._request(incremental=False, size=(1, 1))
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._told_size.wait(), TICK_PATIENCE)
        await asyncio.sleep(0.002)

    def key(self, keysym: int, down: bool) -> None:
        self._send(struct.pack(">BB2xI", 4, down, keysym))

    def set_clipboard(self, text: str) -> None:
        self._send(struct.pack(">B3xI", 6, len(text)) + text.encode("latin-1"))

    def request_size(self, width: int, height: int) -> None:
        self._send(struct.pack(">BxHHBxIHHHHI", 251, width, height, 1, self._screen_id, 0, 0, width, height, 0))

    def _start(self) -> None:
        self._request(incremental=False)

    def _stop(self) -> None:
        """There is nothing to stop, because the display sends a picture only when it is asked for one."""

    def _request(self, *, incremental: bool, size: tuple[int, int] | None = None) -> None:
        self._send(struct.pack(">BBHHHH", 3, incremental, 0, 0, *size or self.size))

    def _resized(self, width: int, height: int) -> None:
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise DisplayError("impossible screen size")
        if (width, height) != self.size:
            self.size = (width, height)
            self.pixels = None

    async def _listen(self, on_failure: Callable[[], None]) -> None:
        try:
            while True:
                kind = (await self._read(1))[0]
                if kind == UPDATE:
                    self._show(await self._read_update())
                    await asyncio.sleep(0)
                elif kind == CUT_TEXT:
                    self.on_selection(
                        (await self._read_limited(struct.unpack(">3xI", await self._read(7))[0])).decode("latin-1")
                    )
                elif kind != BELL:
                    raise DisplayError("unknown message")
        except (DisplayError, OSError):
            on_failure()

    async def _read_update(self) -> list[tuple[Rect, Pixels]]:
        patches = []
        budget = 2 * MAX_SIDE * MAX_SIDE
        for _ in range(struct.unpack(">xH", await self._read(3))[0]):
            x, y, width, height, encoding = struct.unpack(">HHHHi", await self._read(12))
            if encoding == RAW:
                if (budget := budget - width * height) < 0:
                    raise DisplayError("update too large")
                patch = np.empty(height * width, np.uint32)
                await self._read_into(patch.view(np.uint8).data)
                patches.append((Rect(x, y, x + width, y + height), patch.reshape(height, width)))
            elif encoding == CURSOR:
                await self._read_limited(width * height * 4 + (width + 7) // 8 * height)
            elif encoding == DESKTOP_SIZE:
                screens = await self._read(16 * (await self._read(4))[0])
                self._screen_id = int.from_bytes(screens[:4])
                self._resized(width, height)
                self._told_size.set()
            else:
                raise DisplayError("unknown encoding")
        return patches

    def _show(self, patches: list[tuple[Rect, Pixels]]) -> None:
        """Apply a whole update at once, so that a watcher never sees half of one."""
        if not self.watched:
            return
        width, height = self.size
        patches = [(area, patch) for area, patch in patches if area.right <= width and area.bottom <= height]
        if self.pixels is None and sum(area.area for area, _ in patches) >= width * height:
            self.pixels = np.zeros((height, width), np.uint32)
        # The answer to a full request begins with an update that holds only the size. The picture follows.
        self._request(incremental=self.pixels is not None or not patches)
        if self.pixels is None:
            return
        changed = None
        for area, patch in patches:
            self.pixels[area.slices] = patch
            changed = area.joined(changed)
        if changed:
            self._changed(changed)

    def _send(self, message: bytes) -> None:
        # Do not wait for the socket: these messages are tiny, and if the display has died the reading task will notice.
        with contextlib.suppress(OSError):
            self._socket.send(message)

    async def _read_limited(self, count: int) -> bytearray:
        if count > MAX_TEXT_BYTES:
            raise DisplayError("message too large")
        return await self._read(count)

    async def _read(self, count: int) -> bytearray:
        data = bytearray(count)
        await self._read_into(memoryview(data))
        return data

    async def _read_into(self, rest: memoryview) -> None:
        while rest.nbytes:
            if not (count := await self._loop.sock_recv_into(self._socket, rest)):
                raise DisplayError("closed")
            rest = rest[count:]

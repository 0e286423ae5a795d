"""Keeps Chromium's "Download started. To see it, press Esc" bubble out of a box's picture.

No flag, policy or preference turns it off in a full-screen window. But it is an X window of its own, so this speaks
just enough of the X11 protocol to hear where such windows are, and to put that one behind the page.
"""

import asyncio
import contextlib
import struct
from typing import Self

from handover.lib.background import BackgroundTasks

CHANGE_ATTRIBUTES, CONFIGURE_WINDOW = 2, 12  # requests
CREATE_NOTIFY, MAP_NOTIFY, CONFIGURE_NOTIFY = 16, 19, 22  # events
EVENT_MASK, STRUCTURE_EVENTS, SUBSTRUCTURE_EVENTS = 0x800, 0x20000, 0x80000
STACK_MODE, BELOW = 0x40, 1
# Chromium centres the bubble this far below the top of the screen.
BUBBLE_TOP = 45


class BubbleHider:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader, self._writer = reader, writer
        self._background = BackgroundTasks()
        self._root = self._screen_width = 0
        self._bubble: int | None = None

    @classmethod
    async def start(cls, display_socket: str) -> Self:
        hider = cls(*await asyncio.open_unix_connection(display_socket))
        hider._background.start(hider._run())
        return hider

    async def close(self) -> None:
        await self._background.stop()
        self._writer.close()

    async def _run(self) -> None:
        with contextlib.suppress(OSError, asyncio.IncompleteReadError):  # The box has ended.
            await self._subscribe()
            while True:
                self._handle(await self._reader.readexactly(32))

    async def _subscribe(self) -> None:
        self._writer.write(struct.pack("<cxHH6x", b"l", 11, 0))
        setup = await self._reader.readexactly(4 * struct.unpack("<6xH", await self._reader.readexactly(8))[0])
        vendor_length, formats = struct.unpack_from("<16xH3xB", setup)
        first_screen = 32 + -(-vendor_length // 4) * 4 + 8 * formats
        self._root, self._screen_width = struct.unpack_from("<I16xH", setup, first_screen)
        events = STRUCTURE_EVENTS | SUBSTRUCTURE_EVENTS
        self._writer.write(struct.pack("<BxHIII", CHANGE_ATTRIBUTES, 4, self._root, EVENT_MASK, events))

    def _handle(self, event: bytes) -> None:
        kind, window = struct.unpack_from("<B7xI", event)
        is_lowest = False
        if kind == CREATE_NOTIFY:
            self._note_place(window, *struct.unpack_from("<12xhhH", event))
        elif kind == CONFIGURE_NOTIFY:
            window_below, *place = struct.unpack_from("<12xIhhH", event)
            self._note_place(window, *place)
            is_lowest = not window_below
        if window == self._bubble and kind in (MAP_NOTIFY, CONFIGURE_NOTIFY) and not is_lowest:
            self._writer.write(struct.pack("<BxHIH2xI", CONFIGURE_WINDOW, 4, window, STACK_MODE, BELOW))

    def _note_place(self, window: int, x: int, y: int, width: int) -> None:
        if window == self._root:
            self._screen_width = width
        elif y == BUBBLE_TOP and abs(2 * x + width - self._screen_width) <= 2:
            self._bubble = window
        elif window == self._bubble:
            self._bubble = None

"""Keys and the pointer on a desktop. They go through the display, to whichever window has them."""

import asyncio
import time
from collections.abc import Iterable

from handover.host.cdp import replies_within
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import MODIFIERS, DisplayPointer
from handover.host.page.probe import Probe, value_of
from handover.host.page.tabs import Tabs
from handover.host.picture.rfb import Display
from handover.protocol.viewer_messages import SHIFT

KEYSYMS = {
    "Backspace": 0xFF08,
    "Tab": 0xFF09,
    "Enter": 0xFF0D,
    "Escape": 0xFF1B,
    "Delete": 0xFFFF,
    "Insert": 0xFF63,
    "Home": 0xFF50,
    "ArrowLeft": 0xFF51,
    "ArrowUp": 0xFF52,
    "ArrowRight": 0xFF53,
    "ArrowDown": 0xFF54,
    "PageUp": 0xFF55,
    "PageDown": 0xFF56,
    "End": 0xFF57,
    "Space": 0x20,
    "\n": 0xFF0D,
    "\t": 0xFF09,
    **{f"F{number}": 0xFFBD + number for number in range(1, 13)},
}
FOCUS_SECONDS = 0.06  # for the window manager to act on a click


def keysym(key: str) -> int | None:
    if key in KEYSYMS or len(key) != 1 or not key.isprintable():
        return KEYSYMS.get(key)
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)


class DesktopKeyboard(Keyboard):
    """Each key is pressed and released in one go, so nothing is ever left down."""

    def __init__(self, tabs: Tabs, probe: Probe, display: Display) -> None:
        super().__init__(tabs, probe)
        self._display = display

    def press_and_release(self, symbol: int, modifiers: Iterable[int] = ()) -> None:
        chord = [*modifiers, symbol]
        for each in chord:
            self._display.key(each, True)
        for each in reversed(chord):
            self._display.key(each, False)

    async def key(self, key: str, code: str = "", modifiers: int = 0, *, down: bool) -> None:
        if len(key) == 1 and not modifiers & ~SHIFT:
            await self.type(key if down else "")
        elif down and (symbol := keysym(key)):
            self.press_and_release(symbol, (each for bit, each in MODIFIERS.items() if modifiers & bit))

    async def type(self, text: str) -> None:
        # The display can map only a limited number of unusual characters to keys. CDP can send any to a page.
        if not text.isascii() and text.isprintable() and await self._page_has_focus():
            await self._insert(text)
            return
        for symbol in filter(None, map(keysym, text.replace("\r\n", "\n"))):
            self.press_and_release(symbol)
            await asyncio.sleep(0.002 if len(text) > 1 else 0)

    async def paste(self, text: str) -> None:
        await (super().paste(text) if await self._page_has_focus() else self.type(text))

    async def _page_has_focus(self) -> bool:
        await asyncio.sleep(0.02)  # Keys that went through the display must land first.
        frames = self._probe.frames(await self._tabs.front())
        return any(map(value_of, await replies_within(*(frame.evaluate("document.hasFocus()") for frame in frames))))


class DesktopPointer(DisplayPointer):
    async def wheel(self, x: float, y: float, dx: float, dy: float) -> None:
        self.turn_wheel(x, y, dy)

    def park(self) -> None:
        """Release the buttons. Also empty the X selection, or the agent could paste what the person selected."""
        self._display.set_clipboard(" ")

    async def landed(self, *, to_type: bool) -> None:
        if (left := self._released_at + FOCUS_SECONDS - time.monotonic()) > 0:
            await asyncio.sleep(left)

"""A person's pointer: over CDP, or through the box's display, where it also reaches native menus."""

import asyncio
import contextlib
import time

from handover.host.cdp import replies_within
from handover.host.page.tabs import Tabs
from handover.host.picture.rfb import Display
from handover.protocol.viewer_messages import ALT, CONTROL, META, SHIFT

BUTTONS = {1: "left", 2: "right", 4: "middle"}
DOUBLE_CLICK_SECONDS, DOUBLE_CLICK_PIXELS = 0.5, 4
MODIFIERS = {SHIFT: 0xFFE1, CONTROL: 0xFFE3, ALT: 0xFFE9, META: 0xFFEB}
WHEEL_UP, WHEEL_DOWN, WHEEL_NOTCH = 8, 16, 60
CLICK_PATIENCE = 0.25
# How long typing waits for a click to land. On a busy machine, a late password is better than one in the wrong field.
TYPING_PATIENCE = 1.5


class Pointer:
    def __init__(self, tabs: Tabs) -> None:
        self.buttons = 0
        self.menu_open = False
        self._tabs = tabs
        self._at = (0.0, 0.0)
        self._last_press = (0.0, 0.0, 0.0, 0)
        self._clicks = 0

    async def move(self, x: float, y: float, buttons: int, modifiers: int = 0) -> None:
        tab = await self._tabs.front()
        changed, self.buttons, self._at = buttons ^ self.buttons, buttons, (x, y)
        common = {"x": x, "y": y, "buttons": buttons, "modifiers": modifiers}
        if not changed:
            held = next((name for bit, name in BUTTONS.items() if buttons & bit), "none")
            await replies_within(tab.session.send("Input.dispatchMouseEvent", type="mouseMoved", button=held, **common))
        for bit in (bit for bit in BUTTONS if changed & bit):
            if buttons & bit:
                self._count_click(x, y, bit)
            kind = "mousePressed" if buttons & bit else "mouseReleased"
            event = {"type": kind, "button": BUTTONS[bit], "clickCount": self._clicks, **common}
            await replies_within(tab.session.send("Input.dispatchMouseEvent", **event))

    async def wheel(self, x: float, y: float, dx: float, dy: float) -> None:
        tab = await self._tabs.front()
        await replies_within(
            tab.session.send("Input.dispatchMouseEvent", type="mouseWheel", x=x, y=y, deltaX=dx, deltaY=dy)
        )

    async def let_go(self) -> None:
        if self.buttons:
            await self.move(*self._at, 0)

    def park(self) -> None:
        """Get out of the way of the agent's pointer."""

    def click_landed(self) -> None:
        """The page reports that it has handled a click."""

    async def landed(self, *, to_type: bool) -> None:
        """Wait until the page has had the last click."""

    def _count_click(self, x: float, y: float, button: int) -> None:
        then, last_x, last_y, last_button = self._last_press
        self._last_press = (time.monotonic(), x, y, button)
        near = max(abs(x - last_x), abs(y - last_y)) <= DOUBLE_CLICK_PIXELS
        again = near and button == last_button and time.monotonic() - then < DOUBLE_CLICK_SECONDS
        self._clicks = self._clicks % 3 + 1 if again else 1


class DisplayPointer(Pointer):
    def __init__(self, tabs: Tabs, display: Display) -> None:
        super().__init__(tabs)
        self._display = display
        self._modifiers = 0
        self._pending_clicks = 0
        self._released_at = 0.0
        self._on_menu = False
        self._landed = asyncio.Event()
        self._wheel_rest = 0.0

    async def move(self, x: float, y: float, buttons: int, modifiers: int = 0) -> None:
        pressed, released = buttons and not self.buttons, self.buttons and not buttons
        self.buttons, self._at = buttons, (x, y)
        if pressed and self._left_of(DOUBLE_CLICK_SECONDS):
            await self._display.tick()
        if buttons:
            self._hold_modifiers(modifiers)
        # X numbers the buttons left, middle, right.
        self._display.point(int(x), int(y), buttons & 1 | (buttons & 4) >> 1 | (buttons & 2) << 1)
        if released:
            self._hold_modifiers(0)
            self._pending_clicks = self._pending_clicks + 1 if self._left_of(CLICK_PATIENCE) else 1
            self._released_at, self._on_menu = time.monotonic(), self.menu_open
            self._landed.clear()

    async def wheel(self, x: float, y: float, dx: float, dy: float) -> None:
        if self.menu_open:
            self.turn_wheel(x, y, dy)
        else:
            # CDP scrolls by the pixel, where the display knows only notches.
            await super().wheel(x, y, dx, dy)

    def turn_wheel(self, x: float, y: float, dy: float) -> None:
        self._wheel_rest += dy
        notches = int(self._wheel_rest / WHEEL_NOTCH)
        self._wheel_rest -= notches * WHEEL_NOTCH
        for _ in range(min(abs(notches), 50)):
            self._display.point(int(x), int(y), WHEEL_DOWN if notches > 0 else WHEEL_UP)
            self._display.point(int(x), int(y), 0)

    def park(self) -> None:
        self._display.point(0, self._display.size[1] - 1, 0)

    def click_landed(self) -> None:
        self._pending_clicks = max(0, self._pending_clicks - 1)
        if not self._pending_clicks:
            self._landed.set()

    async def landed(self, *, to_type: bool) -> None:
        # Clicks go through the display and keys over CDP. Wait, so that a key cannot overtake the click that chose its
        # field.
        # The page never reports a click on a menu or a scroll bar, so this wait has a time limit.
        for patience in (CLICK_PATIENCE, TYPING_PATIENCE):
            if self._pending_clicks and (left := self._left_of(patience)):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._landed.wait(), left)
            if not to_type or self._on_menu or self.menu_open:
                return

    def _left_of(self, patience: float) -> float:
        return max(0, self._released_at + patience - time.monotonic())

    def _hold_modifiers(self, modifiers: int) -> None:
        for bit, keysym in MODIFIERS.items():
            if (modifiers ^ self._modifiers) & bit:
                self._display.key(keysym, bool(modifiers & bit))
        self._modifiers = modifiers

"""A person's keys, as CDP events.

Keys do not go through the box's display. CDP carries any character whatever the layout, is the same in
both runtimes, and reaches only the page: Ctrl+O or F12 never gets to the browser itself.
"""

import asyncio

from handover.host.cdp import replies_within
from handover.host.page.probe import Probe, value_of
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.host import Json
from handover.protocol.viewer_messages import ALT, CONTROL, META, SHIFT

TYPED_AS_KEYS = 64  # longer text is inserted in one go

NAMED = {
    "Backspace": 8,
    "Tab": 9,
    "Enter": 13,
    "Shift": 16,
    "Control": 17,
    "Alt": 18,
    "Escape": 27,
    "PageUp": 33,
    "PageDown": 34,
    "End": 35,
    "Home": 36,
    "Delete": 46,
    "Meta": 91,
    "ArrowLeft": 37,
    "ArrowUp": 38,
    "ArrowRight": 39,
    "ArrowDown": 40,
    **{f"F{number}": 111 + number for number in range(1, 13)},
}
# A character's code point is not its key code: "." would be 46, which is Delete.
PUNCTUATION = {
    " ": 32,
    ";:": 186,
    "=+": 187,
    ",<": 188,
    "-_": 189,
    ".>": 190,
    "/?": 191,
    "`~": 192,
    "[{": 219,
    "\\|": 220,
    "]}": 221,
    "'\"": 222,
    **{shifted: ord(digit) for shifted, digit in zip(")!@#$%^&*(", "0123456789", strict=True)},
}
KEY_CODES = NAMED | {character: code for characters, code in PUNCTUATION.items() for character in characters}
# Name the editing command in the event, because Chromium on macOS does not bind these to Ctrl.
COMMANDS = {"a": "selectAll", "c": "copy", "x": "cut", "y": "redo", "z": "undo"}


def key_event(key: str, code: str, modifiers: int, *, down: bool) -> Json:
    number = ord(key.upper()) if len(key) == 1 and key.isascii() and key.isalnum() else KEY_CODES.get(key, 0)
    event = {"type": "keyUp", "key": key, "code": code, "modifiers": modifiers, "windowsVirtualKeyCode": number}
    if not down:
        return event
    text = "\r" if key == "Enter" else key
    if len(text) == 1 and not modifiers & (CONTROL | ALT | META):
        return event | {"type": "keyDown", "text": text}
    command = COMMANDS.get(key.lower()) if modifiers & ~SHIFT == CONTROL else None
    if modifiers & SHIFT:
        command = "redo" if command == "undo" else None
    return event | {"type": "rawKeyDown", "commands": [command] if command else []}


class Keyboard:
    def __init__(self, tabs: Tabs, probe: Probe) -> None:
        self._tabs = tabs
        self._probe = probe
        self._down: dict[str, tuple[Tab, str]] = {}

    async def key(self, key: str, code: str = "", modifiers: int = 0, *, down: bool) -> None:
        if down:
            tab = await self._tabs.front()
            self._down[code or key] = (tab, key)
        elif pressed := self._down.pop(code or key, None):
            tab = pressed[0]
        else:
            return
        # Waiting for the page keeps keys in order with a change of focus, and with the next click.
        await replies_within(self._dispatch(tab, key_event(key, code, modifiers, down=down)))

    async def type(self, text: str) -> None:
        if len(text) > TYPED_AS_KEYS or not text.isprintable():
            await self._insert(text)
            return
        for character in text:
            await self.key(character, down=True)
            await self.key(character, down=False)

    async def paste(self, text: str) -> None:
        """Paste without the browser's clipboard, where an agent could find the text later."""
        frames = self._probe.frames(await self._tabs.front())
        ways = {value_of(reply) for reply in await replies_within(*(frame.call("paste", text) for frame in frames))}
        if "keys" in ways:
            await self.type("".join(text.replace("-", " ").split()))
        elif "done" not in ways:
            await self._insert(text)

    def let_go(self) -> None:
        for code, (tab, key) in self._down.items():
            self._dispatch(tab, key_event(key, code, 0, down=False))
        self._down.clear()

    async def _insert(self, text: str) -> None:
        await replies_within((await self._tabs.front()).session.send("Input.insertText", text=text))

    def _dispatch(self, tab: Tab, event: Json) -> asyncio.Future[Json]:
        return tab.session.send("Input.dispatchKeyEvent", **event)

"""Elements that the host's own CDP session can find, so that asking about them need not pass Playwright's process.

That is an element with a ref, or the one match of a plain CSS selector. A shortcut that finds nothing decides nothing:
Playwright is then asked, which waits for the element, or says what is wrong with the target.
"""

import asyncio
import contextlib
import json
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from playwright.async_api import Locator
from playwright.async_api import TimeoutError as PlaywrightTimeout

from handover.host.cdp import CdpError
from handover.host.page.probe import Frame, Probe, value_of
from handover.protocol.host import Json


class Shortcut(NamedTuple):
    probe: Probe
    frame: Frame
    finder: str  # a global function of the tools' world
    finders_args: tuple[Any, ...]

    async def call(self, function: str, args: tuple[Any, ...], seconds: float) -> Json | None:
        """`{"value": ...}` from a function of tools/elements.js, or None if the element was not found."""
        if self.frame not in self.probe.frames() or not (world := self.probe.tool_context(self.frame)):
            return None
        element = f"{self.finder}(...{json.dumps(self.finders_args)})"
        expression = f"answerAbout({element}, {json.dumps(function)}, {json.dumps(args)})"
        reply = self.frame.session.send(
            "Runtime.evaluate", expression=expression, contextId=world, returnByValue=True, userGesture=True
        )
        try:
            await asyncio.wait([reply], timeout=seconds)
        finally:
            # A busy page runs it later, and it may move the focus. A person gets the controls only after that.
            if not reply.done() and (target := self.probe.tabs.target(self.frame.session)):
                self.probe.tabs.pipe.in_flight.sent_without_reply(target.id)
        if not reply.done():
            raise PlaywrightTimeout("Timeout")
        with contextlib.suppress(CdpError):
            return value_of(reply.result()) or None
        return None


SHORTCUTS: WeakKeyDictionary[Locator, Shortcut] = WeakKeyDictionary()

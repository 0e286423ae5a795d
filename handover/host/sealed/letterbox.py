"""The codes and links that have come for a sealed browser's sign-in. They are in memory only, and go when it does.

They wait here because any web process may get a message, and may get it before the page has finished asking.
"""

import asyncio
import contextlib
from collections import deque

from handover.protocol.sealing import Found

MOST_WAITING = 20
WAIT_SECONDS = 1


class Letterbox:
    def __init__(self) -> None:
        self._waiting: deque[Found] = deque(maxlen=MOST_WAITING)
        self._has_one = asyncio.Event()

    def expect(self) -> None:
        """Call this before a step that may make the site send a message. What came earlier is no answer to it."""
        self._empty()

    def leave(self, found: Found) -> None:
        if found not in self._waiting:
            self._waiting.append(found)
            self._has_one.set()

    async def take(self) -> list[Found]:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(WAIT_SECONDS):
                await self._has_one.wait()
        taken = list(self._waiting)
        self._empty()
        return taken

    def _empty(self) -> None:
        self._waiting.clear()
        self._has_one.clear()

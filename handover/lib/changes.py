"""Waiting for a condition without polling. Whoever changes the state says so, and each waiter looks again."""

import asyncio
import math
import time
from collections.abc import Callable


class Changes:
    def __init__(self) -> None:
        self._waiters: set[asyncio.Future[None]] = set()

    def notify(self) -> None:
        while self._waiters:
            self._waiters.pop().set_result(None)

    async def next(self, seconds: float = math.inf) -> None:
        """Wait for the next change, for at most this long."""
        self._waiters.add(waiter := asyncio.get_running_loop().create_future())
        try:
            await asyncio.wait([waiter], timeout=None if seconds == math.inf else seconds)
        finally:
            self._waiters.discard(waiter)

    async def until(self, condition: Callable[[], object], seconds: float = math.inf) -> bool:
        """Returns whether the condition came true within this time. It must not depend on the clock."""
        return await self.until_past(lambda: 0 if condition() else math.inf, seconds)

    async def until_past(self, moment: Callable[[], float], seconds: float = math.inf) -> bool:
        """Wait for a moment of `time.monotonic` that each change may move. Returns whether it came within this time."""
        deadline = time.monotonic() + seconds
        while (due := moment()) > (now := time.monotonic()):
            if now >= deadline:
                return False
            await self.next(min(due, deadline) - now)
        return True

"""Browsers that are started before anybody needs them.

There is one, unless sealed browsers have taken its place. If several spaces were opened together within the
last day, there are as many as that, so that a job which does so every day finds them all waiting.
"""

import asyncio
import contextlib
import logging
import math
import time
from collections.abc import Awaitable, Callable

from handover.host.browser import Browser
from handover.lib.background import BackgroundTasks, keeps_running

logger = logging.getLogger(__name__)

TOGETHER_SECONDS = 1
REMEMBERED_SECONDS = 25 * 3600
RECOUNT_SECONDS = 10
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 1, 600


class Spares:
    def __init__(self, launch: Callable[[], Awaitable[Browser]], most: Callable[[], int]) -> None:
        """`most` says how many there is room for at the moment."""
        self._launch, self._most = launch, most
        self._ready: list[Browser] = []
        self._starting: asyncio.Task[None] | None = None  # one that nobody is waiting for yet
        self._waiting_callers = 0
        self._taken = asyncio.Event()
        self._no_start_before = 0.0
        self._retry_seconds = FIRST_RETRY_SECONDS
        self._asked_at: list[float] = []
        self._bursts: dict[int, float] = {}  # when so many were last asked for together
        self._background = BackgroundTasks()

    def start(self, first: Browser) -> None:
        self._ready.append(first)
        self._background.start(self._keep_enough())

    async def stop(self) -> None:
        await self._background.stop()
        ready, self._ready = self._ready, []
        await asyncio.gather(*(browser.close() for browser in ready))

    async def take(self, *, next_after: float) -> Browser:
        """A spare, or else a new browser. No other spare starts until `next_after` seconds later."""
        now = time.monotonic()
        self._asked_at = [*(each for each in self._asked_at if now - each < TOGETHER_SECONDS), now]
        self._bursts[len(self._asked_at)] = now
        self._waiting_callers += 1
        try:
            if not self._ready and (starting := self._starting):
                self._starting = None
                await asyncio.wait([starting])
            while self._ready:
                if not (browser := self._ready.pop(0)).pipe.closed.is_set():
                    return browser
                await browser.close()
            return await self._launch()
        finally:
            self._waiting_callers -= 1
            self._no_start_before = time.monotonic() + next_after
            self._taken.set()

    def _wanted(self) -> int:
        bursts = [size for size, at in self._bursts.items() if time.monotonic() - at < REMEMBERED_SECONDS]
        return min(self._most(), max(bursts, default=1))

    @keeps_running
    async def _keep_enough(self) -> None:
        while True:
            self._taken.clear()
            pause = math.inf if self._waiting_callers else self._no_start_before - time.monotonic()
            if len(self._ready) > self._wanted():
                await self._ready.pop().close()
            elif pause > 0 or len(self._ready) == self._wanted():
                await self._until_taken(pause if pause > 0 else math.inf)
            else:
                starting = self._starting = self._background.start(self._add())
                await starting
                self._starting = None

    async def _until_taken(self, at_most: float) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(min(at_most, RECOUNT_SECONDS)):
                await self._taken.wait()

    async def _add(self) -> None:
        try:
            self._ready.append(await self._launch())
            self._retry_seconds = FIRST_RETRY_SECONDS
        except Exception as error:  # Playwright raises a bare Exception once its process has died.
            logger.warning("A spare browser did not start: %s", error)
            self._no_start_before = time.monotonic() + self._retry_seconds
            self._retry_seconds = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS)

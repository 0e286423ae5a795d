"""One browser's limits on memory and disk, and what is stopped past them.

Past the memory, the largest pages or programs are stopped, and the rest carries on. If that cannot help, or past the
disk, the allowance is spent: every page and program is stopped, but Chromium itself runs on, so that its login can be
read before it is closed. Only if it still grows is it killed too.
"""

import asyncio
import contextlib
import math
import time
from collections import deque
from collections.abc import Callable, Iterable

import psutil

from handover.host.runtimes.base import Runtime
from handover.host.usage.measuring import Member, Usage, folder_sizes
from handover.lib import disk_reserve
from handover.protocol import limits

USUAL_MEMORY = 3 * 1024 * 1024 * 1024  # or half of the machine's, if that is less
MOST_STOPS, STOPS_SECONDS = 10, 60  # Past this, something keeps starting what is stopped.
# Chromium takes a moment to free what it held for a page, and until then another page would be blamed for that.
FREEING_SECONDS = 1
LAST_GROWTH = 256 * 1024 * 1024  # what a browser may add while its login is read
RESERVE_GROWTH = 32 * 1024 * 1024  # what it may add to the disk's reserve, or a quarter of that if it is less
# Without these there is no box. Any other process on a desktop is a program that somebody started.
FIXTURES = ("bwrap", "Xtigervnc", "openbox", "socat", "pulseaudio", "tint2")


class Meter:
    """A limit, and how near to it the browser may have come since it was measured."""

    def __init__(self, limit: int, of: str) -> None:
        self.limit = limit
        self.words = f"{limit >> 20:,} MiB of {of}"
        self.used = limit  # It has yet to be measured.
        self.machines_change = 0

    @property
    def is_due(self) -> bool:
        return self.machines_change >= (self.limit - self.used) / 2

    @property
    def is_past(self) -> bool:
        return self.used > self.limit


class Allowance:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.memory = Meter(memory_limit(runtime.config.space_memory), "memory")
        self.disk = Meter(runtime.disk_limit, "disk")
        self.why_spent = ""
        self.spent = asyncio.Event()
        self.on_stop: list[Callable[[str], object]] = []  # These are told why a page or a program is being stopped.
        self._news = ""
        self._disk_before_reserve = math.inf  # the least that it has had since the machine's disk reached its reserve
        self._stops: deque[float] = deque(maxlen=MOST_STOPS)

    def take_news(self) -> str:
        """What was stopped since the agent was last told."""
        news, self._news = self._news, ""
        return news

    def check_memory(self, usage: Usage) -> None:
        self.memory.used, now = usage.memory, time.monotonic()
        if not self.memory.is_past:
            return
        stoppable = sorted(filter(self._is_stoppable, usage.members), key=lambda each: each.memory)
        # Pages could hardly run in what would be left.
        is_hopeless = usage.memory - sum(each.memory for each in stoppable) > self.memory.limit * 3 / 4
        is_endless = len(self._stops) == MOST_STOPS and now - self._stops[0] < STOPS_SECONDS
        if self._stops and now - self._stops[-1] < FREEING_SECONDS:
            return
        if self.why_spent or is_hopeless or is_endless:
            self._spend(self.memory, usage)
            return
        largest = [stoppable.pop()]
        while usage.memory - sum(each.memory for each in largest) > self.memory.limit:
            largest.append(stoppable.pop())
        what = "page" if is_page(largest[0]) else "program"
        self._news = f"This space passed its limit of {self.memory.words}, so its largest {what} was stopped."
        self._stops.append(now)
        for listener in self.on_stop:
            listener(self._news)
        kill(largest)

    async def check_disk(self, usage: Usage) -> None:
        files, rest = await folder_sizes(self.runtime.uploads, self.runtime.folder)
        # The space's files have a limit of their own, which refuses the next one and loses nothing.
        self.disk.used = max(0, files - limits.SPACE_FILE_BYTES) + rest + usage.deleted_files
        if self.disk.is_past:
            self._spend(self.disk, usage)
        elif self._is_using_up_the_reserve():
            self._disk_before_reserve = self.disk.used
            self._spend(self.disk, usage, "It went on writing when the server's disk was nearly full, and was stopped.")

    def _is_using_up_the_reserve(self) -> bool:
        """A site's storage or a program's file cannot be refused, so whatever keeps adding those is stopped halfway."""
        folder = self.runtime.config.folder
        room, reserve = disk_reserve.room(folder), disk_reserve.size(folder)
        self._disk_before_reserve = min(self._disk_before_reserve, self.disk.used) if room < 0 else math.inf
        return room < -reserve / 2 and self.disk.used - self._disk_before_reserve > min(RESERVE_GROWTH, reserve / 4)

    def _spend(self, meter: Meter, usage: Usage, why: str = "") -> None:
        if self.why_spent:
            self.runtime.kill()
            return
        self.why_spent = why or f"It passed its limit of {meter.words}, and was stopped."
        self.spent.set()
        kill(filter(self._is_stoppable, usage.members))
        for each in (self.memory, self.disk):
            each.limit = max(each.limit, each.used) + LAST_GROWTH

    def _is_stoppable(self, member: Member) -> bool:
        is_chromium = "--type=" in member.command or "--remote-debugging-pipe" in member.command
        is_program = not is_chromium and member.command.partition(" ")[0] not in FIXTURES
        return is_page(member) or (is_program and self.runtime.has_other_windows)


def memory_limit(chosen: int | None) -> int:
    return chosen or min(USUAL_MEMORY, psutil.virtual_memory().total // 2)


def is_page(member: Member) -> bool:
    return "--type=renderer" in member.command


def kill(members: Iterable[Member]) -> None:
    for member in members:
        with contextlib.suppress(psutil.Error):  # psutil checks that the id has not gone to another process.
            member.process.kill()

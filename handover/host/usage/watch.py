"""Decides when each browser is measured.

Without root, the kernel cannot be asked to hold a group of processes to a limit, so the host has to look. Measuring
every browser several times a second would be costly, but the machine's own totals are cheap to read. So those are
followed, and a browser is measured once they have moved by half of the room that it had left. An idle machine is
hardly measured at all. Growth can hide only behind an equal shrinking elsewhere, which leaves the machine no worse off,
and a round of all browsers finds that within five minutes.
"""

import asyncio
import contextlib
import logging
import shutil
import time
from collections.abc import AsyncIterator
from pathlib import Path

import psutil

from handover.host.usage.allowance import Allowance
from handover.host.usage.measuring import ProcessTable, Usage
from handover.lib import disk_reserve
from handover.lib.background import BackgroundTasks

logger = logging.getLogger(__name__)

CALM_SECONDS, BUSY_SECONDS, ROUND_SECONDS = 0.5, 0.1, 300
BUSY_BYTES = 16 * 1024 * 1024  # between two readings
RESERVE_STEP_BYTES = 1024 * 1024  # Within the disk's reserve, every browser is measured after each such change.


class Watch:
    def __init__(self) -> None:
        self._allowances: dict[Allowance, BackgroundTasks] = {}  # each with its look at the disk, which can be slow
        self._background = BackgroundTasks()

    @contextlib.asynccontextmanager
    async def over(self, allowance: Allowance) -> AsyncIterator[None]:
        if not self._allowances:
            self._background.start(self._follow(allowance.runtime.config.folder))
        self._allowances[allowance] = disk_looks = BackgroundTasks()
        try:
            yield
        finally:
            del self._allowances[allowance]
            if not self._allowances:
                await self._background.stop()
            await disk_looks.finish()

    async def _follow(self, folder: Path) -> None:
        before, pause, last_round_at = (0, 0, 0, 0), CALM_SECONDS, time.monotonic()
        while True:
            await asyncio.sleep(pause)
            try:
                now = totals(folder)
                disk, *memory = (abs(new - old) for new, old in zip(now, before, strict=True))
                before, pause = now, BUSY_SECONDS if max(disk, *memory) > BUSY_BYTES else CALM_SECONDS
                is_in_reserve = disk_reserve.room(folder) < 0
                for allowance in self._allowances:
                    allowance.memory.machines_change += max(memory)
                    allowance.disk.machines_change += disk
                    if is_in_reserve and allowance.disk.machines_change >= RESERVE_STEP_BYTES:
                        allowance.disk.machines_change = allowance.disk.limit
                if is_round := time.monotonic() - last_round_at > ROUND_SECONDS:
                    last_round_at = time.monotonic()
                await self._measure(everything=is_round)
            except Exception:
                logger.exception("The browsers' memory and disk could not be measured")

    async def _measure(self, *, everything: bool) -> None:
        for_disk = [each for each, looks in self._allowances.items() if not looks and (everything or each.disk.is_due)]
        due = [each for each in self._allowances if everything or each.memory.is_due or each in for_disk]
        if not due:
            return
        roots = {each: each.runtime.roots for each in due}
        for allowance, usage in (await asyncio.to_thread(measure, roots)).items():
            if allowance in self._allowances:
                allowance.memory.machines_change = 0
                allowance.check_memory(usage)
                if allowance in for_disk:
                    allowance.disk.machines_change = 0
                    self._allowances[allowance].start(allowance.check_disk(usage))


def totals(folder: Path) -> tuple[int, int, int, int]:
    """The free disk, and three counts of memory. What is available lags, because each core keeps some pages at hand."""
    memory = psutil.virtual_memory()
    return shutil.disk_usage(folder).free, memory.available, memory.active, memory.inactive


def measure(roots: dict[Allowance, list[int]]) -> dict[Allowance, Usage]:
    table = ProcessTable()
    return {allowance: table.usage(pids, allowance.runtime.folder) for allowance, pids in roots.items()}


# It follows the whole machine, so one serves all of a process's browsers.
WATCH = Watch()

"""A page has one keyboard, one pointer and one focus, so the calls that act on it take turns, in order of arrival."""

import asyncio
import contextlib
import time
from collections.abc import Iterator

from handover.host.page import health
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.tabs import Tabs
from handover.protocol.errors import Problem
from handover.protocol.tools import Kind, Tool

LOOKING_SECONDS = 0.25  # how often a call that could free a stuck page looks whether it is stuck
STILL_BUSY = "An earlier call was still acting on the page. Nothing was done. Send calls in a batch, or one by one."
OVERTAKEN = "The page was stuck, and a later call left it while this one waited for its turn. Nothing was done."

Turn = asyncio.Future[bool]  # It is done once the call may act, or false if it never may.


class Turns:
    def __init__(self, tabs: Tabs, prompts: Prompts) -> None:
        self._tabs, self._prompts = tabs, prompts
        self._line: list[Turn] = []

    @contextlib.contextmanager
    def in_line(self) -> Iterator[Turn]:
        self._line.append(turn := asyncio.get_running_loop().create_future())
        self._call_next()
        try:
            yield turn
        finally:
            self._line.remove(turn)
            self._call_next()

    async def wait(self, turn: Turn, seconds: float, tool: Tool | None = None) -> None:
        """A tool that works despite a dialog is also the way out of a stuck page, so that does not keep it waiting."""
        began = time.monotonic()
        while not turn.done():
            if (waited := time.monotonic() - began) >= seconds:
                raise Problem("tool_failed", STILL_BUSY, outcome="not_started")
            if tool and tool.despite_dialog and await self._is_stuck(waited):
                if tool.kind is Kind.MOVES:
                    self._refuse_those_before(turn)
                break
            await asyncio.wait([turn], timeout=min(LOOKING_SECONDS, seconds - waited))
        if turn.done() and not turn.result():
            raise Problem("tool_failed", OVERTAKEN, outcome="not_started")

    def _call_next(self) -> None:
        if self._line and not self._line[0].done():
            self._line[0].set_result(True)

    def _refuse_those_before(self, turn: Turn) -> None:
        """They were meant for the page that is being left."""
        for each in self._line[: self._line.index(turn)]:
            if not each.done():
                each.set_result(False)

    async def _is_stuck(self, waited: float) -> bool:
        tab = self._tabs.active
        if self._prompts.current or not tab:
            return True
        if tab.departing or tab.parsing:
            return waited >= health.LEAVING_PATIENCE
        return not await health.answers(self._tabs.target_by_id(tab.id), health.LEAVING_PATIENCE)

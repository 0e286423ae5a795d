"""Finding what a call did to the page.

1. Before the action, each frame brings a light copy of its page up to date (`copy.js`). Making the copy is the one
   cost that follows the page's size, and a document pays it once.
2. `watch.js` notes which elements are touched meanwhile, and the messages that come and go.
3. Once the action has settled, each frame compares those elements with their copies (`findings.js`). The ones that
   are worth telling are read as a snapshot reads them. A new document is read whole.
4. `text/writing.py` fits their lines into the result.

A call that does not ask for `changes` stops the watching, and so does a hand-back.
"""

import asyncio
import contextlib
import logging
import time

from playwright.async_api import Error

from handover.host.cdp import CdpError, replies_within
from handover.host.page import health
from handover.host.page.probe import Frame, value_of
from handover.host.page.tabs import Tab
from handover.host.tools import settling
from handover.host.tools.changes.frames import answering, call, frame_by_id, is_seen
from handover.host.tools.changes.gathering import LONGEST_MESSAGE, gather, gather_glimpses
from handover.host.tools.changes.text.writing import Report, text_of
from handover.host.tools.context import ToolContext
from handover.host.tools.memory import Known
from handover.host.tools.reporting import describe
from handover.host.tools.snapshots.lines import shortened
from handover.host.tools.snapshots.taking import WHOLE_PAGE, read_page, trees_of
from handover.protocol.errors import Problem
from handover.protocol.tools import Kind, Tool, changes

logger = logging.getLogger(__name__)

REPORTING_SECONDS, LAST_SECONDS = 8, 1
LONGEST_CALL = 55  # MCP clients give up after a minute.
TIMER_MS = 300  # how long a page that has shown no answer to an action is given for one
NOT_ITS_DOING = (changes.EARLIER, changes.MEANWHILE, changes.CUT)
BUSY_PATIENCE, LOAD_PATIENCE = 3, 2


class Watch:
    """The watch over one call."""

    def __init__(self, context: ToolContext, tool: Tool) -> None:
        self.context, self.tool = context, tool
        self.browser, self.watched = context.browser, context.memory.watched
        self.documents = {tab: tab.documents for tab in self.browser.tabs}
        self.report = Report()
        self.is_partial = False  # A frame did not answer.

    async def begin(self, tab: Tab) -> None:
        """A wait, and the answer to a dialog, go on from the action before them."""
        if self.browser.prompts.blocks(tab) or tab.departing:
            return
        watched = self.watched
        if self.tool.kind is Kind.ACTS:
            # The last action may have set a pane loading by a timer, and many pages ignore a click until that is done.
            await self._until_loaded([id for id in tab.frames if not self.browser.tabs.target_by_id(id)])
        watched.frames &= set(self.browser.probe.frames())
        continues = self.tool.kind is Kind.WAITS and watched.page is not None
        frames = [each for each in await answering(self.context, tab) if not continues or each in watched.frames]
        if anew := [frame for frame in frames if frame not in watched.frames]:
            await self.browser.closed_roots.reveal(anew)
        if not continues:
            watched.page = (tab, tab.documents)
        watched.frames.update(anew)
        await replies_within(*(call(self.context, frame, "begin", frame in anew, continues) for frame in frames))

    async def text(self) -> str:
        """This never fails, since the action has happened."""
        seconds = min(REPORTING_SECONDS, self.context.began + LONGEST_CALL - time.monotonic())
        try:
            async with asyncio.timeout(seconds):
                return self.dialog() or self.browser.secrets.in_text(await self._text())
        except (Error, CdpError, Problem, TimeoutError, RecursionError):
            pass  # The page has gone, hangs, or cannot be read.
        except Exception:
            logger.exception("Could not tell what a call changed")
        text = changes.UNKNOWN
        with contextlib.suppress(Error, CdpError, TimeoutError):
            async with asyncio.timeout(LAST_SECONDS):
                text = await self._messages_and(text)
        self.watched.stop()
        return text

    async def _messages_and(self, last_line: str) -> str:
        """For a page that cannot be read now."""
        report = Report()
        await gather_glimpses(self.context, report)
        return f"{text_of(report, Known(), self.context.memory.refs.ref_of)}\n{last_line}".strip()

    def dialog(self) -> str:
        """A page cannot be read while one of the browser's own dialogs stops it."""
        if not (prompt := self.browser.prompts.current) or not prompt.blocks:
            return ""
        message = shortened(" ".join(describe(self.context, prompt).get("message", "").split()), LONGEST_MESSAGE)
        return f"{changes.DIALOG}\n- {prompt.kind}{message and f': {message}'}"

    async def _text(self) -> str:
        browser, watched, memory = self.browser, self.watched, self.context.memory
        tab = await browser.tabs.front()
        may_hang = self.context.busy and not tab.departing
        if may_hang and not await health.answers(browser.tabs.target_by_id(tab.id), BUSY_PATIENCE):
            return await self._messages_and(changes.UNKNOWN)
        has_other_news = bool(browser.prompts.current or memory.unreported_downloads or memory.new_tabs)
        waits = self.tool.kind is Kind.ACTS and not self.tool.runs_code and not has_other_news
        is_same = not tab.departing and await self._compare(tab, TIMER_MS if waits else 0)
        tab = await browser.tabs.front()
        if tab.departing:
            return await self._messages_and(changes.NOT_YET)
        # Whoever opens the same address again wants all of it.
        address, known = watched.outline_told
        familiar = Known() if self.tool.kind is Kind.MOVES and address == tab.url else known
        if not is_same or watched.page != (tab, tab.documents):
            await self._outline(tab)
        watched.page = (tab, tab.documents)
        await gather_glimpses(self.context, self.report)
        text = text_of(self.report, familiar, memory.refs.ref_of)
        if self.report.is_outline:
            watched.outline = (tab.url, self.report.known)
        if any(not title.startswith(NOT_ITS_DOING) for title, _ in changes.parts_of(text)):
            return text
        is_accounted_for = has_other_news or (self.report.has_filled and self.tool.fills)
        nothing = changes.NOTHING_ELSE if is_accounted_for else changes.NOTHING_SINCE if text else changes.NOTHING
        return f"{text}\n{changes.UNKNOWN if self.is_partial else nothing}".strip()

    async def _compare(self, tab: Tab, patience: int) -> bool:
        """Returns whether the tab still has the document that was watched."""
        context, about = self.context, {"fills": self.tool.fills, "is_wait": self.tool.kind is Kind.WAITS}
        if (top := frame_by_id(context, tab, tab.id)) not in self.watched.frames:
            return False
        await self._until_answered(tab, about, patience)
        if self.tool.acts_on_page and not context.busy and settling.is_waiting(context, self.browser.requests.action):
            await settling.settle(context)  # A timer has sent a request, as a search box does.
            await self._until_answered(tab, about, 0)
        if tab.departing:
            return False
        frames = await answering(context, tab)
        looks = {frame: call(context, frame, "look", about) for frame in frames if frame in self.watched.frames}
        if top not in looks:
            return False
        await asyncio.wait([looks[top]])
        replies = dict(zip(looks, await replies_within(*looks.values()), strict=True))
        if replies[top] and "exceptionDetails" in replies[top]:
            raise Problem("tool_failed", "The page could not be read.")
        if not value_of(replies[top]):
            return False
        self.is_partial = any(
            not replies.get(frame) for frame in self.watched.frames & set(self.browser.probe.frames(tab))
        )
        for frame in frames:
            if found := value_of(replies.get(frame)):
                await gather(context, self.report, frame, found)
            elif frame not in looks or replies[frame]:
                await self._new_frame(frame)
        return True

    async def _until_answered(self, tab: Tab, about: dict[str, bool], patience: int) -> None:
        """Once one frame has news, or has a new document, the others need not wait for theirs."""
        frames = await answering(self.context, tab)
        known = [frame for frame in frames if frame in self.watched.frames]
        patience = patience if known == frames else 0
        if waits := [call(self.context, frame, "untilAnswered", about, patience) for frame in known]:
            _, waiting = await asyncio.wait(waits, return_when=asyncio.FIRST_COMPLETED)
            for frame in known if waiting else ():
                call(self.context, frame, "hurry")
            await replies_within(*waits)

    async def _outline(self, tab: Tab) -> None:
        was_in_front = self.watched.page and self.watched.page[0] is tab
        is_new = was_in_front or self.documents.get(tab) != tab.documents
        if is_new:
            self.report = Report()
        tree = await read_page(self.context)
        for frame in await answering(self.context, tab):
            await self._first_look(frame)
        self.report.add(changes.NEW_PAGE if is_new else changes.OTHER_TAB, tree or ["Nothing shows."])

    async def _new_frame(self, frame: Frame) -> None:
        if shows := await is_seen(self.context, frame):
            await self._until_loaded([frame.id])
        await self._first_look(frame)
        for tree in await trees_of(self.context, frame, WHOLE_PAGE) if shows else ():
            self.report.add(changes.NEW_FRAME, tree)

    async def _until_loaded(self, frame_ids: list[str]) -> None:
        loading = self.context.memory.loading_frames
        await self.browser.pipe.changes.until_past(lambda: loading.awaited_until(frame_ids), LOAD_PATIENCE)

    async def _first_look(self, frame: Frame) -> None:
        self.watched.frames.add(frame)
        if found := value_of(*await replies_within(call(self.context, frame, "first"), timeout=REPORTING_SECONDS)):
            await gather(self.context, self.report, frame, found)

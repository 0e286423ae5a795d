"""Whether a page still answers, and how to get a working tab back when it does not."""

import asyncio
import contextlib
import time

from handover.host.cdp import CdpError, Session, replies_within
from handover.host.page.prompts.prompts import Answer, Prompts
from handover.host.page.tabs import Tab, Tabs, Target
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin
from handover.protocol.host import Json

# How long a page may be silent before somebody who wants to leave it has it closed.
LEAVING_PATIENCE = 2
CRASH_REPORT_SECONDS = 5  # how long Chromium may take to notice that a page's process has been killed


async def answers(target: Target | None, seconds: float) -> bool:
    """Whether this page's scripts are free to run.

    The time counts from the oldest question that it has left unanswered, so a page that hangs is waited for only once.
    """
    if target is None:
        return False
    if target.ping is None or target.ping[0].done():
        target.ping = (target.session.send("Runtime.evaluate", expression="0"), time.monotonic())
    reply, sent_at = target.ping
    await asyncio.wait([reply], timeout=max(0, sent_at + seconds - time.monotonic()))
    return reply.done()


async def ready_to_leave(tabs: Tabs, prompts: Prompts, tab: Tab) -> Tab:
    """A tab that can be sent to another address: this one, or a blank one in its place if it hangs."""
    looping = prompts.in_a_loop(tab)
    if (prompt := prompts.current) and prompt.blocks and (reply := prompts.answer(prompt, Answer(accept=False))):
        await replies_within(reply)
    if tab.departing:
        await replies_within(tab.session.send("Page.stopLoading"))
    if not looping and await answers(tabs.target_by_id(tab.id), LEAVING_PATIENCE) and not prompts.blocks(tab):
        return tab
    # Other tabs may share the process, and would hang on after this one has gone.
    tab.session.send("Runtime.terminateExecution")
    return await tabs.replace(tab)


async def reopen(tabs: Tabs, tab: Tab, url: str) -> None:
    blank = await tabs.replace(tab)
    if origin(url):
        blank.session.send("Page.navigate", url=url)


class Crashes:
    """Puts a blank tab, which remembers the address, in the place of one that has crashed.

    The crashed one cannot stay, because Playwright and CDP clients would wait on it for ever. The address is not
    opened again unasked, because it may crash again, or repeat what it did.
    """

    def __init__(self, tabs: Tabs) -> None:
        self.replacing = BackgroundTasks()
        self._tabs = tabs
        self._expected = ("", 0.0)
        tabs.pipe.on("Target.targetCrashed", self._crashed)

    def expect(self, cause: str) -> None:
        """The host is about to kill a process. Chromium does not say which tabs are in which, until they crash."""
        self._expected = (cause, time.monotonic() + CRASH_REPORT_SECONDS)

    async def until_replaced(self) -> None:
        """Playwright may hear of a crash before the host does. The browser's next answer comes after its report."""
        await replies_within(self._tabs.pipe.root.send("Browser.getVersion"))
        await asyncio.shield(self.replacing.finish())

    def _crashed(self, _: Session, event: Json) -> None:
        if tab := self._tabs.get(event["targetId"]):
            cause, until = self._expected
            self.replacing.start(self._replace(tab, cause if time.monotonic() < until else ""))

    async def _replace(self, tab: Tab, cause: str) -> None:
        in_front = self._tabs.active
        with contextlib.suppress(CdpError):  # The whole browser has gone.
            blank = await self._tabs.replace(tab)
            blank.crashed_at, blank.crash_cause = tab.crashed_at or tab.url, cause
            if in_front and self._tabs.get(in_front.id):
                self._tabs.select(in_front)
            self._tabs.changed()

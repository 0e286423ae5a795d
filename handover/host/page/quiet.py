"""Before a person drives, wait until the pages have carried out everything that the agent sent them.

A page that is merely busy gets `PATIENCE_SECONDS`. After that its script or its navigation is stopped, which lets the
queue behind it run. If even that does not help, the tab is closed, which drops the queue, and opened again.
"""

from collections.abc import Callable

from handover.host.in_flight import INPUT, NAVIGATION
from handover.host.page.health import reopen
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.tabs import Tabs, Target

PATIENCE_SECONDS = 5
# The agent's own key or script may start another endless loop as soon as the first is stopped.
STOP_ATTEMPTS, SECONDS_AFTER_STOPPING = 2, 1
# A shorter wait than this is not worth a message, which would only flicker.
NOTICEABLE_SECONDS = 0.2

STOPPED = "The page had stopped responding, so what it was doing was stopped. Reload it if it does not work."
REOPENED = "The page had stopped responding, so it was opened again."


async def finish_agents_commands(tabs: Tabs, prompts: Prompts, on_waiting: Callable[[], None]) -> str:
    """Returns what to tell the person, if a page had to be stopped. `on_waiting` is called if the wait is long."""
    if not tabs.pipe.in_flight:
        return ""
    busy = BusyPages(tabs, prompts)
    if await busy.end_within(NOTICEABLE_SECONDS):
        return ""
    on_waiting()
    if await busy.end_within(PATIENCE_SECONDS):
        return ""
    for _ in range(STOP_ATTEMPTS):
        busy.stop()
        if await busy.end_within(SECONDS_AFTER_STOPPING):
            return STOPPED
    for tab in {target.tab for target in busy.targets()}:
        await reopen(tabs, tab, tab.url)
    return REOPENED


class BusyPages:
    def __init__(self, tabs: Tabs, prompts: Prompts) -> None:
        self._tabs = tabs
        self._prompts = prompts
        self._in_flight = tabs.pipe.in_flight
        # A page runs commands in the order that they were sent, so once it has answered an empty script of ours,
        # it has run the agent's.
        self._markers = {
            id: target.session.send("Runtime.evaluate", expression="0")
            for id in self._in_flight.take_scripted_targets()
            if (target := tabs.target_by_id(id))
        }

    def targets(self) -> list[Target]:
        """Those that are still busy. A tab that waits on a dialog is not, since only the person can move it on."""
        unanswered = self._in_flight.targets_with(INPUT, NAVIGATION)
        scripted = {id for id, reply in self._markers.items() if not reply.done()}
        return [
            target
            for target in filter(None, map(self._tabs.target_by_id, unanswered | scripted))
            if not self._prompts.blocks(target.tab)
            # Chromium holds scripts back while a tab loads its next document, and they end with the old one.
            # Stopping that load for their sake could cut off a form that the page is sending.
            and (target.id in unanswered or not target.tab.departing)
        ]

    async def end_within(self, seconds: float) -> bool:
        pipe = self._tabs.pipe
        return await pipe.changes.until(lambda: not self.targets() or pipe.closed.is_set(), seconds)

    def stop(self) -> None:
        navigating = self._in_flight.targets_with(NAVIGATION)
        for target in self.targets():
            target.session.send("Page.stopLoading" if target.id in navigating else "Runtime.terminateExecution")

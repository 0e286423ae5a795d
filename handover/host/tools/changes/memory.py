"""What `changes` remembers from one call to the next."""

from handover.host.page.probe import Frame, Probe
from handover.host.page.tabs import Tab


class Watched:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self.frames: set[Frame] = set()  # those that keep a copy of their page
        self.page: tuple[Tab, int] | None = None  # the tab that was last reported on, and the number of its document
        self.outline: tuple[str, set[tuple[str, str]]] = ("", set())  # the last one's address, and what its page had
        self.outline_told = self.outline  # A batch's text leaves out those of the pages that it only passes through.

    def stop(self) -> None:
        """The next report then says nothing of what happens until its own call."""
        for frame in self.frames:
            if world := self._probe.tool_context(frame):
                frame.session.send("Runtime.evaluate", expression="changesInPage.stop()", contextId=world)
        self.frames, self.page = set(), None

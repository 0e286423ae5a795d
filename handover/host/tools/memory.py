"""What a space's tools remember from one call to the next: the refs, and what the agent has yet to be told."""

import json
import time
from collections import deque
from typing import NamedTuple

from handover.host.approvals.waiting import Approvals
from handover.host.browser import Browser
from handover.host.cdp import Session
from handover.host.page.files.files import Download, Files
from handover.host.page.files.pdfs import Pdfs
from handover.host.page.listeners import Listeners
from handover.host.page.loading_frames import LoadingFrames
from handover.host.page.probe import Frame, Probe
from handover.host.page.tabs import Tab
from handover.host.page.traffic.console import Console
from handover.host.replay.recorder import Recorder
from handover.host.tools.refs import Refs
from handover.lib.documents.decoding import Text
from handover.protocol.host import Json

MAX_UNREPORTED = 50
MAX_SOURCES = 2000
MESSAGE_BINDING = "handoverMessage"


class Source(NamedTuple):
    download: Download
    page: str  # the front tab's address when it began
    at: float


class KeptSnapshot(NamedTuple):
    """For a call that reads on."""

    of: tuple[object, ...]  # the page, the number of actions before it, and the call's arguments
    text: str


class Known(NamedTuple):
    """What the next page's outline need not repeat."""

    items: frozenset[tuple[str, ...]] = frozenset()  # all that its page had, told or not
    texts: frozenset[str] = frozenset()  # those that it told


class Glimpse(NamedTuple):
    """A message, sent by its page as soon as it showed."""

    frame: Frame
    report: int  # which of that document's reports has it, if the document lasts until then
    text: str
    at: float


class Watched:
    """What `changes` remembers."""

    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self.frames: set[Frame] = set()  # those that keep a copy of their page
        self.page: tuple[Tab, int] | None = None  # the tab that was last reported on, and the number of its document
        self.outline = ("", Known())  # the last one's address, and what its page had
        self.outline_told = self.outline  # A batch's text leaves out those of the pages that it only passes through.
        self.glimpses: list[Glimpse] = []  # those that have not been told
        probe.tabs.pipe.on("Runtime.bindingCalled", self._glimpsed)

    def _glimpsed(self, session: Session, event: Json) -> None:
        for frame in self.frames if event["name"] == MESSAGE_BINDING else ():
            if frame.session.id == session.id and event["executionContextId"] in frame.worlds.values():
                report, text = json.loads(event["payload"])
                self.glimpses = [*self.glimpses, Glimpse(frame, report, text, time.monotonic())][-MAX_UNREPORTED:]

    def stop(self) -> None:
        """The next report then says nothing of what happens until its own call."""
        for frame in self.frames:
            if world := self._probe.tool_context(frame):
                frame.session.send("Runtime.evaluate", expression="changesInPage.stop()", contextId=world)
        self.frames, self.page, self.glimpses = set(), None, []


class ToolMemory:
    def __init__(self, browser: Browser, files: Files, pdfs: Pdfs, approvals: Approvals, recorder: Recorder) -> None:
        self.browser, self.approvals, self.recorder = browser, approvals, recorder
        self.files, self.pdfs, self.console = files, pdfs, Console(browser.tabs)
        self.refs, self.loading_frames = Refs(browser), LoadingFrames(browser.tabs)
        self.listeners = Listeners(browser.probe)
        self.snapshot: KeptSnapshot | None = None
        self.watched = Watched(browser.probe)
        self.new_tabs: deque[Tab] = deque(maxlen=MAX_UNREPORTED)
        self.unreported_downloads: deque[Download] = deque(maxlen=MAX_UNREPORTED)
        self.downloads_since_action: deque[Download] = deque(maxlen=MAX_UNREPORTED)
        # How much smaller than the screen the last screenshot was. The tools that take coordinates follow it.
        self.page_scale = 1.0
        self.skipped_frames: set[str] = set()
        self.file_text: tuple[tuple[str, str], Text] | None = None  # the file that was read last, by id and charset
        self._sources: deque[Source] = deque(maxlen=MAX_SOURCES)
        files.on_download.append(self._note_source)
        browser.tabs.on_open.append(self.new_tabs.append)
        files.on_download += [self.unreported_downloads.append, self.downloads_since_action.append]
        browser.probe.on("download", self._download_link_clicked)

    def forget_refs(self) -> None:
        self.snapshot = None
        self.refs.forget()
        self.watched.stop()

    def source_of(self, file_id: str) -> Source | None:
        """Where a file came from, if this browser downloaded it."""
        return next((each for each in self._sources if each.download.as_json().get("id") == file_id), None)

    def _note_source(self, download: Download) -> None:
        tab = self.browser.tabs.active
        self._sources.append(Source(download, tab.url if tab else "", time.monotonic()))

    def _download_link_clicked(self, frame: Frame, _: object) -> None:
        self.browser.requests.expect_download(frame.tab, since=time.monotonic())

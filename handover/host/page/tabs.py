"""The open tabs and their frames, and which tab is in front. Popups are tabs too."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from handover.host.cdp import CdpError, Pipe, Session, replies_within
from handover.protocol.errors import Problem
from handover.protocol.host import Json

MAX_TABS = 20
BLANK = "about:blank"
# A saved login is read and written in a page of its own. With this address, it is not listed as a tab.
STORAGE_MARK = "#saved-login"
STORAGE_PAGE = f"about:blank{STORAGE_MARK}"
AUTO_ATTACH: Json = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}


@dataclass(eq=False)
class Tab:
    id: str
    session: Session
    opener: str | None
    url: str = BLANK
    title: str = ""
    loading: bool = False
    documents: int = 0  # rises with each new document
    # The id of its request for another document, while the server has yet to answer. That may be a download.
    departing: str = ""
    load_error: str = ""  # Chromium's, while the tab shows its error page
    parsing: bool = False  # The document has begun to arrive, but is not all there yet.
    loading_since: float = field(default_factory=time.monotonic)
    crashed_at: str = ""  # This blank tab stands in for one that crashed at this address.
    crash_cause: str = ""  # a sentence, if it was the host that stopped that one
    frames: dict[str, str] = field(default_factory=dict)  # the id of each frame in it, and of that frame's parent
    history_is_private: bool = False  # its history has yet to be dropped
    private_frames: set[str] = field(default_factory=set)  # handed back with a secret in a field

    @property
    def incomplete(self) -> bool:
        """Unlike `loading`, this does not count pictures and frames, which a page is usable without."""
        return bool(self.departing) or self.parsing

    def leave(self, frame: str) -> None:
        """Note that a frame has navigated.

        If it held a secret, the history now has that secret in its saved form data.
        """
        if gone := self.private_frames if frame == self.id else self.private_frames & {frame}:
            self.private_frames = self.private_frames - gone
            self.history_is_private = True


@dataclass
class Target:
    """A tab's top frame, or a frame in a process of its own."""

    id: str
    tab: Tab
    session: Session  # the host's own
    parent: Session | None
    ping: tuple[asyncio.Future[Json], float] | None = None  # See health.py.


class Tabs:
    def __init__(self, pipe: Pipe) -> None:
        self.pipe = pipe
        self.active: Tab | None = None
        # These are called for each new target, before any of its scripts run.
        self.on_session: list[Callable[[Session], object]] = []
        self.on_open: list[Callable[[Tab], object]] = []
        self.on_visit: list[Callable[[Tab], object]] = []
        self.on_change: list[Callable[[], object]] = []
        self.on_persons_input: list[Callable[[], object]] = []  # a click or a key
        self._tabs: dict[str, Tab] = {}
        self._targets: dict[str | None, Target] = {}
        self._present = asyncio.Event()
        pipe.on("Target.attachedToTarget", self._attached)
        pipe.on("Target.detachedFromTarget", self._detached)
        pipe.on("Target.targetInfoChanged", lambda _, event: self._retitled(event["targetInfo"]))
        pipe.on("Page.frameAttached", self._frame_attached)
        pipe.on("Page.frameDetached", self._frame_detached)
        pipe.on("Network.loadingFailed", self._stayed)
        pipe.on("Page.domContentEventFired", self._parsed)
        pipe.on("Page.frameStartedNavigating", self._departing)
        pipe.on("Page.frameNavigated", self._navigated)
        pipe.on("Page.navigatedWithinDocument", lambda _, event: self._moved(event["frameId"], event["url"]))
        pipe.on("Page.frameStartedLoading", lambda _, event: self._set_loading(event["frameId"], True))
        pipe.on("Page.frameStoppedLoading", self._loaded)

    def __iter__(self) -> Iterator[Tab]:
        return iter(list(self._tabs.values()))

    def get(self, id: str) -> Tab | None:
        return self._tabs.get(id)

    def target(self, session: Session) -> Target | None:
        return self._targets.get(session.id)

    def target_by_id(self, id: str) -> Target | None:
        return next((target for target in self._targets.values() if target.id == id), None)

    def targets(self, tab: Tab | None = None) -> list[Target]:
        return [target for target in self._targets.values() if tab in (None, target.tab)]

    def for_each_session(self, listener: Callable[[Session], object]) -> None:
        """Like `on_session`, for a part that is added to a running browser: the targets that it has count too."""
        self.on_session.append(listener)
        for target in self.targets():
            listener(target.session)

    async def start(self) -> None:
        await self.pipe.root.send("Target.setDiscoverTargets", discover=True, filter=[{"type": "page"}])
        await self.pipe.root.send("Target.setAutoAttach", **AUTO_ATTACH, filter=[{"type": "page"}])
        await self.front()

    async def front(self) -> Tab:
        while self.active is None:
            await self._present.wait()
        return self.active

    def select(self, tab: Tab) -> asyncio.Future[Json]:
        self.active = tab
        self.changed()
        return self.pipe.root.send("Target.activateTarget", targetId=tab.id)

    def note_in_front(self, tab: Tab) -> None:
        """Record that somebody chose this tab in the browser's own tab strip, on a desktop."""
        if tab is not self.active and tab.id in self._tabs:
            self.active = tab
            self.changed()

    async def open(self) -> None:
        if len(self._tabs) >= MAX_TABS:
            raise Problem("tool_failed", f"A space may have {MAX_TABS} tabs. Close one first.")
        await self.pipe.root.send("Target.createTarget", url=BLANK, **self.pipe.context)

    async def close(self, tab: Tab) -> None:
        if len(self._tabs) == 1:
            await self.open()
        await self.pipe.root.send("Target.closeTarget", targetId=tab.id)
        self._forget(tab)

    async def replace(self, tab: Tab) -> Tab:
        """Close a tab, and return a blank one. Closing comes first, or the new tab could share a process that hangs."""
        others = set(self)
        with contextlib.suppress(CdpError):
            await self.close(tab)
        if not set(self) - others:  # Closing the only tab has left a blank one already.
            await self.open()
        blank = await self.front()
        await blank.session.send("Page.enable")  # Until it has answered this, a navigation could go unreported.
        return blank

    async def step(self, tab: Tab, by: int) -> bool:
        """Go back or forward, if there is such a page."""
        history = await tab.session.send("Page.getNavigationHistory")
        index = history["currentIndex"] + by
        if not 0 <= index < len(history["entries"]):
            return False
        await tab.session.send("Page.navigateToHistoryEntry", entryId=history["entries"][index]["id"])
        return True

    async def read_title(self, tab: Tab) -> str:
        self._retitled((await self.pipe.root.send("Target.getTargetInfo", targetId=tab.id))["targetInfo"])
        return tab.title

    async def drop_history(self) -> None:
        """Clear each tab's history, because Back would refill a form with what a person typed."""
        await replies_within(*map(self._drop_history, self))

    def changed(self) -> None:
        self.pipe.changes.notify()
        for listener in self.on_change:
            listener()

    def _drop_history(self, tab: Tab) -> asyncio.Future[Any]:
        """Clear one tab's history.

        If the tab is still loading, it is marked to be cleared again when it has finished.
        """

        def dropped(reply: asyncio.Future[Json]) -> None:
            if reply.cancelled() or reply.exception() or tab.loading:
                tab.history_is_private = True

        tab.history_is_private = tab.loading
        reply = tab.session.send("Page.resetNavigationHistory")
        reply.add_done_callback(dropped)
        return reply

    def _attached(self, parent: Session, event: Json) -> None:
        info, session = event["targetInfo"], Session(self.pipe, event["sessionId"])
        opened = None
        if info["type"] == "browser":
            return
        if outer := self.target(parent):
            self._prepare(Target(info["targetId"], outer.tab, session, parent))
        elif len(self._tabs) >= MAX_TABS and info["url"] != STORAGE_PAGE:
            self.pipe.root.send("Target.closeTarget", targetId=info["targetId"])
        elif info["url"] != STORAGE_PAGE:
            opened = self._tabs[info["targetId"]] = Tab(info["targetId"], session, info.get("openerId"))
            self._prepare(Target(opened.id, opened, session, None))
        session.send("Runtime.runIfWaitingForDebugger")
        if opened:
            self.select(opened)
            self._present.set()
            for listener in self.on_open:
                listener(opened)

    def _prepare(self, target: Target) -> None:
        session = target.session
        self._targets[session.id] = target
        session.send("Page.enable")
        session.send("Target.setAutoAttach", **AUTO_ATTACH, filter=[{"type": "iframe"}])
        for listener in self.on_session:
            listener(session)

    def _detached(self, _: Session, event: Json) -> None:
        target = self._targets.pop(event["sessionId"], None)
        if target and target.parent is None:
            self._forget(target.tab)

    def _frame_attached(self, session: Session, event: Json) -> None:
        if target := self.target(session):
            target.tab.frames[event["frameId"]] = event["parentFrameId"]

    def _frame_detached(self, session: Session, event: Json) -> None:
        if (target := self.target(session)) and event["reason"] != "swap":  # A swap moves it to another process.
            target.tab.frames.pop(event["frameId"], None)

    def _forget(self, tab: Tab) -> None:
        if self._tabs.pop(tab.id, None) is None:
            return
        self._targets = {id: target for id, target in self._targets.items() if target.tab is not tab}
        if not self._tabs:
            self.active = None
            self._present.clear()
            self.pipe.root.send("Target.createTarget", url=BLANK, **self.pipe.context)
        elif tab is self.active:
            self.select(self._tabs.get(tab.opener or "") or list(self)[-1])
        self.changed()

    def _departing(self, _: Session, event: Json) -> None:
        if (tab := self._tabs.get(event["frameId"])) and not event["navigationType"].lower().endswith("samedocument"):
            tab.departing, tab.loading_since = event["loaderId"], time.monotonic()

    def _stayed(self, session: Session, event: Json) -> None:
        if (target := self.target(session)) and target.tab.departing == event["requestId"]:
            target.tab.departing = ""
            if not event.get("canceled"):
                target.tab.load_error = event["errorText"]

    def _parsed(self, session: Session, _: Json) -> None:
        if (target := self.target(session)) and target.parent is None:
            target.tab.parsing = False

    def _navigated(self, session: Session, event: Json) -> None:
        frame = event["frame"]
        if target := self.target(session):
            target.tab.leave(frame["id"])
        if tab := self._tabs.get(frame["id"]):
            tab.documents, tab.parsing, tab.frames = tab.documents + 1, True, {}
            if tab.departing == frame["loaderId"]:
                tab.departing = ""
            if "unreachableUrl" not in frame:
                tab.load_error = ""
            if frame["url"] != BLANK:
                tab.crashed_at = ""
            self._moved(tab.id, frame.get("unreachableUrl") or frame["url"] + frame.get("urlFragment", ""))

    def _moved(self, frame: str, url: str) -> None:
        if tab := self._tabs.get(frame):
            tab.url = url
            for listener in self.on_visit:
                listener(tab)
            self.changed()

    def _set_loading(self, frame: str, loading: bool) -> None:
        if tab := self._tabs.get(frame):
            tab.loading = loading
            if not loading:
                tab.departing, tab.parsing = "", False
            self.changed()

    def _loaded(self, session: Session, event: Json) -> None:
        self._set_loading(event["frameId"], False)
        if (target := self.target(session)) and target.tab.history_is_private and not target.tab.loading:
            self._drop_history(target.tab)

    def _retitled(self, info: Json) -> None:
        if (tab := self._tabs.get(info["targetId"])) and tab.title != info["title"][:500]:
            tab.title = info["title"][:500]
            self.changed()

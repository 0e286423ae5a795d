"""What the pages ask of the network during the agent's turn.

A tool waits for the requests that its action started, and `network_requests` lists them. No body or header is kept.
"""

import asyncio
import re
import time
from collections import deque
from dataclasses import dataclass
from urllib.parse import urlsplit

from handover.host.cdp import Session
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.host import Json

# The kinds of request that change what a page says. Pictures and fonts do not, and sockets never end.
AWAITED = ("Document", "XHR", "Fetch", "Script", "Stylesheet")
BROWSER_SCHEMES = ("http", "https", "blob", "data", "about", "javascript", "file", "chrome", "chrome-error", "")
REMEMBERED = 1000
# A script that fetches one of these usually saves it a moment later, by a link that it makes for the purpose.
FILE_TYPES = re.compile(r"pdf|csv|zip|ms-excel|officedocument|opendocument")

# How many seconds each kind of request is worth waiting for. The tool has a bound of its own for the rest.
PAGE_LOAD_PATIENCE = 2  # one that a new document makes by itself, which may be a poll that the server holds open
BODY_PATIENCE = 0.5  # a body that has stopped arriving, or that has no stated length and may be an endless stream
ANNOUNCEMENT_PATIENCE = 1  # a navigation or download that Chromium is about to announce
# A request that the page repeats by itself within this many seconds is a poll, whatever the agent does meanwhile.
POLL_GAP = 1
SAME_BURST = 0.05


@dataclass(eq=False)
class Request:
    tab: Tab
    type: str
    began: float
    action: int  # the number of the agent's latest action when it began
    patience_ends: float = float("inf")
    method: str = ""
    url: str = ""  # This is empty for one that only stands for something that Chromium is about to announce.
    page: str = ""  # its tab's address when it began
    ended: float = 0
    ended_in_action: int = 0
    status: int = 0
    error: str = ""
    length: int | None = None
    is_poll: bool = False
    is_file: bool = False

    @property
    def awaited(self) -> bool:
        return not self.ended and not self.is_poll and self.type in AWAITED and time.monotonic() < self.patience_ends

    def wait_at_most(self, seconds: float) -> None:
        self.patience_ends = time.monotonic() + seconds


class Requests:
    def __init__(self, tabs: Tabs) -> None:
        self.changed = asyncio.Event()
        self.action = 0
        self.app_link = ""  # the scheme of the last link that a page followed to an app
        self._tabs = tabs
        self._recording = True
        self._all: deque[Request] = deque(maxlen=REMEMBERED)
        self._open: dict[str, Request] = {}
        self._last_alike: dict[int, Request] = {}
        self._loaded_in_action: dict[str, int] = {}
        self._last_download = 0.0
        tabs.on_session.append(self._prepare)
        tabs.pipe.on("Page.frameRequestedNavigation", self._navigation_asked)
        tabs.pipe.on("Page.frameNavigated", self._navigated)
        tabs.pipe.on("Page.navigatedWithinDocument", lambda _, event: self._end(event["frameId"]))
        tabs.pipe.on("Page.domContentEventFired", lambda *_: self.changed.set())
        tabs.pipe.on("Network.requestWillBeSent", self._began)
        tabs.pipe.on("Network.responseReceived", self._answered)
        tabs.pipe.on("Network.dataReceived", self._received)
        tabs.pipe.on("Network.loadingFinished", self._finished)
        tabs.pipe.on("Network.loadingFailed", self._failed)
        tabs.pipe.on("Browser.downloadWillBegin", self._download_began)

    def record(self, on: bool) -> None:
        """Each change of hands forgets everything, so that nothing from a person's turn is ever listed."""
        self._recording, self.app_link = on, ""
        for kept in (self._all, self._open, self._last_alike, self._loaded_in_action):
            kept.clear()

    def begin_action(self) -> int:
        self.action, self.app_link = self.action + 1, ""
        return self.action

    def awaited(self, action: int) -> list[Request]:
        """The unfinished requests since this action began."""
        return [
            each for each in self._open.values() if each.action >= action and each.awaited and self._has_open_tab(each)
        ]

    def unanswered(self, action: int) -> list[Request]:
        """Those since this action began that the server has yet to answer, even if they are no longer waited for."""
        waiting = (each for each in self._open.values() if each.url and not each.status and self._has_open_tab(each))
        return [
            each for each in waiting if each.action >= action and each.type in ("XHR", "Fetch") and not each.is_poll
        ]

    def any_since(self, action: int) -> bool:
        latest = (each for each in reversed(self._all) if not each.is_poll and each.type in AWAITED)
        return next((each.action >= action for each in latest), False)

    def of(self, tab: Tab) -> list[Request]:
        return [each for each in self._all if each.tab is tab and each.url]

    def note_late_start(self, id: str) -> None:
        """This request has waited for an approval, and leaves only now. The next read should wait for it."""
        if request := self._open.get(id):
            request.began, request.action = time.monotonic(), self.action
            if request.tab.departing == id:
                request.tab.loading_since = request.began

    def expect_download(self, tab: Tab, since: float) -> None:
        if self._last_download < since:
            self._expect("download", tab)

    def _has_open_tab(self, request: Request) -> bool:
        return self._tabs.get(request.tab.id) is not None

    def _prepare(self, session: Session) -> None:
        session.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=4096)

    def _add(self, id: str, request: Request) -> None:
        if self._recording:
            self._open[id] = request
            self._all.append(request)
            for kept in (self._open, self._last_alike, self._loaded_in_action):
                if len(kept) > REMEMBERED:
                    del kept[next(iter(kept))]  # type: ignore[arg-type]

    def _expect(self, id: str, tab: Tab) -> None:
        now = time.monotonic()
        self._add(id, Request(tab, "Document", now, self.action, now + ANNOUNCEMENT_PATIENCE))

    def _end(self, id: str) -> Request | None:
        if request := self._open.pop(id, None):
            request.ended, request.ended_in_action = time.monotonic(), self.action
        self.changed.set()
        return request

    def _navigation_asked(self, session: Session, event: Json) -> None:
        """The page says this at once. The request itself is announced a moment later, by another process."""
        if (target := self._tabs.target(session)) and not self._is_for_an_app(event["url"], target.tab):
            self._expect(event["frameId"] if event["disposition"] == "currentTab" else "new tab", target.tab)

    def _is_for_an_app(self, url: str, tab: Tab) -> bool:
        if (scheme := urlsplit(url[:100].partition("//")[0]).scheme) in BROWSER_SCHEMES:
            return False
        self.app_link = scheme
        if tab.opener and not tab.documents:  # It was opened for this link alone, and would stay blank.
            self._tabs.pipe.root.send("Target.closeTarget", targetId=tab.id)
            self._expect("closing", tab)
        self._tabs.changed()
        return True

    def _navigated(self, _: Session, event: Json) -> None:
        frame = event["frame"]
        self._end(frame["id"])
        self._loaded_in_action[frame["id"]] = self.action
        if tab := self._tabs.get(frame["id"]):
            # Chromium does not always say that the old document's requests have ended. Its own has `Tab.parsing`.
            for id in [id for id, each in self._open.items() if each.tab is tab and id != "download"]:
                self._end(id)

    def _began(self, session: Session, event: Json) -> None:
        target, sent, type = self._tabs.target(session), event["request"], event.get("type", "Other")
        if type == "Document":
            self._end(event["frameId"])
            self._end("new tab")
        # A worker's script has no loader. Its end is reported to the worker, where the host does not listen.
        if (
            not target
            or not event["loaderId"]
            or self._is_for_an_app(sent["url"], target.tab)
            or sent["url"][:4] != "http"
        ):
            return
        if (redirected := self._end(event["requestId"])) and "redirectResponse" in event:
            redirected.status = event["redirectResponse"]["status"]
        request = Request(target.tab, type, time.monotonic(), self.action, method=sent["method"], url=sent["url"])
        request.page = target.tab.url
        is_top_document = type == "Document" and event["frameId"] == target.tab.id
        loaded_in = (self._loaded_in_action.get(frame) for frame in (target.tab.id, event.get("frameId", "")))
        if not is_top_document and self.action in loaded_in:
            request.wait_at_most(PAGE_LOAD_PATIENCE)
        if type in ("XHR", "Fetch") and not redirected:
            self._note_if_poll(request, event)
        self._add(event["requestId"], request)

    def _note_if_poll(self, request: Request, event: Json) -> None:
        """A poll is the same request from the same place in the script, but for numbers such as a time or a cursor."""
        calls = event["initiator"].get("stack", {}).get("callFrames", ())
        place = tuple((call["url"], call["lineNumber"], call["columnNumber"]) for call in calls)
        words = re.sub(r"\d+", "", f"{request.url.partition('?')[0]} {event['request'].get('postData', '')}")
        likeness = hash((request.tab.id, request.tab.documents, request.method, words, place))
        if last := self._last_alike.pop(likeness, None):
            if last.ended:
                unprompted, recent = last.ended_in_action == self.action, request.began - last.ended < POLL_GAP
            else:
                unprompted, recent = last.action == self.action and request.began - last.began > SAME_BURST, True
            request.is_poll = recent and (unprompted or last.is_poll)
        if self._recording:
            self._last_alike[likeness] = request

    def _answered(self, _: Session, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            response = event["response"]
            headers = {name.lower(): text for name, text in response["headers"].items()}
            length, is_attached = (
                headers.get("content-length", ""),
                "attachment" in headers.get("content-disposition", ""),
            )
            request.status, request.length = response["status"], int(length) if length.isdecimal() else None
            if request.type in ("XHR", "Fetch"):
                is_over = request.length == 0 or request.status == 204 or response["mimeType"] == "text/event-stream"
                request.wait_at_most(0 if is_over else BODY_PATIENCE)
                request.is_file = is_attached or bool(FILE_TYPES.search(response["mimeType"]))
                self.changed.set()

    def _received(self, _: Session, event: Json) -> None:
        if (request := self._open.get(event["requestId"])) and request.length and request.type in ("XHR", "Fetch"):
            request.wait_at_most(BODY_PATIENCE)

    def _finished(self, _: Session, event: Json) -> None:
        if (request := self._end(event["requestId"])) and request.is_file and not request.is_poll:
            self.expect_download(request.tab, since=request.began)

    def _failed(self, _: Session, event: Json) -> None:
        if request := self._end(event["requestId"]):
            if request.type == "Document" and request.status == 200 and event.get("canceled"):
                self.expect_download(request.tab, since=request.began)
            elif not (request.status and event.get("canceled")):
                request.error = event["errorText"] or "blocked"

    def _download_began(self, _: Session, event: Json) -> None:
        self._last_download = time.monotonic()
        for id in ("download", "new tab", event["frameId"]):
            self._end(id)

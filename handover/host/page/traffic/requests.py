"""The one tracker of what a browser's pages ask of the network. No body or header is kept.

A tool waits for the requests that its action started (`awaited_until`), and `network_requests` lists them. A sign-in
and a login's check wait for the whole browser to be quiet (`quiet_since`).
"""

import math
import re
import time
from collections import deque
from collections.abc import Callable
from urllib.parse import urlsplit

from handover.host.cdp import Session
from handover.host.page.tabs import Tab, Tabs
from handover.host.page.traffic.request import AWAITED, FETCHES, Request
from handover.protocol.host import Json

BROWSER_SCHEMES = ("http", "https", "blob", "data", "about", "javascript", "file", "chrome", "chrome-error", "")
REMEMBERED = 1000
# A script that fetches one of these usually saves it a moment later, by a link that it makes for the purpose.
FILE_TYPES = re.compile(r"pdf|csv|zip|ms-excel|officedocument|opendocument")

# How many seconds each kind of request is worth waiting for. The tool has a bound of its own for the rest.
PAGE_LOAD_PATIENCE = 2  # one that a new document makes by itself, which may be a poll that the server holds open
BODY_PATIENCE = 0.5  # a body that has stopped arriving, or that has no stated length and may be an endless stream
ANNOUNCEMENT_PATIENCE = 1  # a navigation or download that Chromium is about to announce
# A page needs a moment to act on a key or an answer. A site gets much longer to check a password.
MOMENT_SECONDS, LONGEST_SENDING = 0.1, 8


class Requests:
    def __init__(self, tabs: Tabs) -> None:
        self.action = 0
        self.app_link = ""  # the scheme of the last link that a page followed to an app
        self.sent = 0  # how many requests there have been for pages and by scripts
        self.failed_at = 0.0  # when one of those last failed, or was answered with a server's error
        self.on_request: list[Callable[[Json], object]] = []  # These get Chromium's event for each that is activity.
        self._active_at = time.monotonic()
        self._sent_at = 0.0  # when the last that may have signed in was answered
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
        tabs.on_visit.append(lambda _: self.note_activity())
        tabs.pipe.on("Page.domContentEventFired", lambda *_: self.note_activity())
        tabs.pipe.on("Target.detachedFromTarget", lambda *_: self.note_activity())
        tabs.pipe.on("Network.requestWillBeSent", self._began)
        tabs.pipe.on("Network.responseReceived", self._answered)
        tabs.pipe.on("Network.dataReceived", self._received)
        tabs.pipe.on("Network.loadingFinished", self._finished)
        tabs.pipe.on("Network.loadingFailed", self._failed)
        tabs.pipe.on("Browser.downloadWillBegin", self._download_began)

    def record(self, on: bool) -> None:
        """Say whether requests are listed. All so far are forgotten, so nothing from a person's turn ever is."""
        self._recording, self.app_link = on, ""
        self.forget()

    def forget(self) -> None:
        for kept in (self._all, self._open, self._last_alike, self._loaded_in_action):
            kept.clear()

    def note_activity(self) -> None:
        self._active_at = time.monotonic()

    def quiet_since(self, *, with_slow_requests: bool = False) -> float:
        """When the pages stopped loading and talking to their sites. While they have not, it is in the future.

        A long poll and an answer that is still arriving count only `with_slow_requests`.
        """
        tab, active = self._tabs.active, self._active()
        if tab is None or tab.incomplete or (active and with_slow_requests):
            return math.inf
        return max([self._active_at, *(each.active_until for each in active)])

    @property
    def quiet_for(self) -> float:
        return max(0, time.monotonic() - self.quiet_since())

    async def until_quiet_for(self, seconds: float, *, at_most: float) -> None:
        await self._tabs.pipe.changes.until_past(lambda: self.quiet_since() + seconds, at_most)

    async def finish_sending(self, *, last_key_at: float) -> None:
        """People press Enter and then Done at once, while the form is still on its way."""

        def sent_at() -> float:
            is_sending = any(each.may_sign_in for each in self._active())
            return math.inf if is_sending else max(last_key_at, self._sent_at) + MOMENT_SECONDS

        await self._tabs.pipe.changes.until_past(sent_at, LONGEST_SENDING)

    def begin_action(self) -> int:
        self.action, self.app_link = self.action + 1, ""
        return self.action

    def awaited_until(self, action: int) -> float:
        """How long the unfinished requests since this action began are waited for."""
        since = (each for each in self._open.values() if each.action >= action and self._has_open_tab(each))
        return max((each.awaited_until for each in since), default=0)

    def unanswered(self, action: int) -> list[Request]:
        """Those since this action began that the server has yet to answer, even if they are no longer waited for."""
        waiting = (each for each in self._open.values() if each.url and not each.status and self._has_open_tab(each))
        return [each for each in waiting if each.action >= action and each.type in FETCHES and not each.is_poll]

    def any_since(self, action: int, moment: float = 0) -> bool:
        latest = (each for each in reversed(self._all) if not each.is_poll and each.type in AWAITED)
        return next((each.action >= action and each.began >= moment for each in latest), False)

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

    def _active(self) -> list[Request]:
        return [each for each in self._open.values() if each.is_activity and self._tabs.target(each.session)]

    def _note_progress(self, request: Request, *, has_failed: bool = False) -> None:
        """Call this before the request is changed."""
        if request.is_activity:
            self.note_activity()
        if request.may_sign_in:
            self._sent_at = self._active_at
        if has_failed and request.active_until > time.monotonic():
            self.failed_at = self._active_at

    def _prepare(self, session: Session) -> None:
        session.send("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0, maxPostDataSize=4096)

    def _add(self, id: str, request: Request) -> None:
        self._open[id] = request
        if self._recording:
            self._all.append(request)
        for kept in (self._open, self._last_alike, self._loaded_in_action):
            if len(kept) > REMEMBERED:
                del kept[next(iter(kept))]  # type: ignore[arg-type]

    def _expect(self, id: str, tab: Tab) -> None:
        now = time.monotonic()
        self._add(id, Request(tab, tab.session, "Document", now, self.action, now + ANNOUNCEMENT_PATIENCE))

    def _end(self, id: str) -> Request | None:
        if request := self._open.pop(id, None):
            self._note_progress(request)
            request.ended, request.ended_in_action = time.monotonic(), self.action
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
        request = Request(target.tab, session, type, time.monotonic(), self.action)
        request.method, request.url, request.page = sent["method"], sent["url"], target.tab.url
        is_top_document = type == "Document" and event["frameId"] == target.tab.id
        loaded_in = (self._loaded_in_action.get(frame) for frame in (target.tab.id, event.get("frameId", "")))
        if not is_top_document and self.action in loaded_in:
            request.wait_at_most(PAGE_LOAD_PATIENCE)
        if type in FETCHES and not redirected:
            last = self._last_alike.pop(likeness := request.likeness(event), None)
            request.is_poll, self._last_alike[likeness] = bool(last and request.repeats(last)), request
        self._add(event["requestId"], request)
        if request.is_activity:
            self.sent += type != "Script"
            self.note_activity()
            for listener in self.on_request:
                listener(event)

    def _answered(self, _: Session, event: Json) -> None:
        if request := self._open.get(event["requestId"]):
            response = event["response"]
            self._note_progress(request, has_failed=response["status"] >= 500 or response["status"] == 429)
            headers = {name.lower(): text for name, text in response["headers"].items()}
            length, is_attached = (
                headers.get("content-length", ""),
                "attachment" in headers.get("content-disposition", ""),
            )
            request.status, request.length = response["status"], int(length) if length.isdecimal() else None
            if request.type in FETCHES:
                is_over = request.length == 0 or request.status == 204 or response["mimeType"] == "text/event-stream"
                request.wait_at_most(0 if is_over else BODY_PATIENCE)
                request.is_file = is_attached or bool(FILE_TYPES.search(response["mimeType"]))

    def _received(self, _: Session, event: Json) -> None:
        if (request := self._open.get(event["requestId"])) and request.length and request.type in FETCHES:
            request.wait_at_most(BODY_PATIENCE)

    def _finished(self, _: Session, event: Json) -> None:
        if (request := self._end(event["requestId"])) and request.is_file and not request.is_poll:
            self.expect_download(request.tab, since=request.began)

    def _failed(self, _: Session, event: Json) -> None:
        if request := self._end(event["requestId"]):
            self._note_progress(request, has_failed=not event.get("canceled") and request.type != "Script")
            if request.type == "Document" and request.status == 200 and event.get("canceled"):
                self.expect_download(request.tab, since=request.began)
            elif not (request.status and event.get("canceled")):
                request.error = event["errorText"] or "blocked"

    def _download_began(self, _: Session, event: Json) -> None:
        self._last_download = time.monotonic()
        for id in ("download", "new tab", event["frameId"]):
            self._end(id)

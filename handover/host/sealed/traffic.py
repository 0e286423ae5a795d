"""Tells when a browser has stopped loading pages and talking to its site."""

import time
from collections.abc import Callable

from handover.host.cdp import Session
from handover.host.page.tabs import Tabs
from handover.protocol.host import Json

WATCHED = ("Document", "XHR", "Fetch", "Script")
# A script's GET that is open for longer than this is waiting for news, and may never end.
LONG_POLL_SECONDS = 2
MAX_OPEN = 1000


class Traffic:
    def __init__(self, tabs: Tabs) -> None:
        self.sent = 0  # how many requests there have been, apart from those for scripts
        self.failed_at = 0.0  # when one last failed, or was answered with a server's error
        self.on_request: Callable[[Json], object] = lambda event: None
        self._tabs = tabs
        self._open: dict[str, tuple[Session, float]] = {}  # each with the time until which it is waited for
        self._active_at = time.monotonic()
        tabs.pipe.on("Network.requestWillBeSent", self._began)
        tabs.pipe.on("Network.responseReceived", self._answered)
        tabs.pipe.on("Network.loadingFinished", self._ended)
        tabs.pipe.on("Network.loadingFailed", self._ended)
        tabs.pipe.on("Page.frameNavigated", self._navigated)
        tabs.on_visit.append(lambda _: self.stir())

    def stir(self) -> None:
        self._active_at = time.monotonic()

    @property
    def quiet_for(self) -> float:
        now, tab = time.monotonic(), self._tabs.active
        self._open = {id: each for id, each in self._open.items() if each[1] > now and self._tabs.target(each[0])}
        if self._open or tab is None or tab.incomplete:
            self.stir()
        return max(0, now - self._active_at)

    def _began(self, session: Session, event: Json) -> None:
        if event.get("type") in WATCHED and self._tabs.target(session) and len(self._open) < MAX_OPEN:
            may_be_a_poll = event["type"] in ("XHR", "Fetch") and event["request"]["method"] == "GET"
            patience = LONG_POLL_SECONDS if may_be_a_poll else float("inf")
            self._open[event["requestId"]] = (session, time.monotonic() + patience)
            self.sent += event["type"] != "Script"
            self.stir()
            self.on_request(event)

    def _answered(self, session: Session, event: Json) -> None:
        status = event["response"]["status"]
        if event["requestId"] in self._open and (status >= 500 or status == 429):
            self.failed_at = time.monotonic()
        if event["type"] in ("XHR", "Fetch"):  # Chromium reports no end for an answer that the page never reads.
            self._ended(session, event)

    def _ended(self, _: Session, event: Json) -> None:
        if self._open.pop(event["requestId"], None):
            self.stir()
            if "errorText" in event and not event.get("canceled") and event["type"] != "Script":
                self.failed_at = time.monotonic()

    def _navigated(self, session: Session, event: Json) -> None:
        """Nor does it report the end of what the page before had left open."""
        if self._tabs.get(event["frame"]["id"]):
            self._open = {id: each for id, each in self._open.items() if each[0].id != session.id}

"""Tells when a browser has stopped loading pages and talking to its site."""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from handover.host.cdp import Session
from handover.host.page.tabs import Tabs
from handover.protocol.host import Json

WATCHED = ("Document", "XHR", "Fetch", "Script")
# A script's GET that is open for longer than this is waiting for news, and may never end.
LONG_POLL_SECONDS = 2
MAX_OPEN = 1000
# A page needs a moment to act on a key or an answer. A site gets much longer to check a password.
MOMENT_SECONDS, LONGEST_SENDING = 0.1, 8


class Request(NamedTuple):
    session: Session
    waited_for_until: float
    may_sign_in: bool  # It is for a page, or it sends something.


class Traffic:
    def __init__(self, tabs: Tabs) -> None:
        self.sent = 0  # how many requests there have been, apart from those for scripts
        self.failed_at = 0.0  # when one last failed, or was answered with a server's error
        self.on_request: Callable[[Json], object] = lambda event: None
        self._tabs = tabs
        self._open: dict[str, Request] = {}
        self._answered_at = 0.0  # when the last that may have signed in ended
        self._active_at = time.monotonic()
        tabs.pipe.on("Network.requestWillBeSent", self._began)
        tabs.pipe.on("Network.responseReceived", self._answered)
        tabs.pipe.on("Network.loadingFinished", self._ended)
        tabs.pipe.on("Network.loadingFailed", self._ended)
        tabs.pipe.on("Page.frameNavigated", self._navigated)
        tabs.on_visit.append(lambda _: self.note_activity())

    def note_activity(self) -> None:
        self._active_at = time.monotonic()

    @property
    def quiet_for(self) -> float:
        tab = self._tabs.active
        if self._still_open() or tab is None or tab.incomplete:
            self.note_activity()
        return time.monotonic() - self._active_at

    async def finish_sending(self, *, last_key_at: float) -> None:
        """People press Enter and then Done at once, while the form is still on its way."""
        deadline = time.monotonic() + LONGEST_SENDING
        while (now := time.monotonic()) < deadline:
            is_sending = any(each.may_sign_in for each in self._still_open())
            if not is_sending and now - max(last_key_at, self._answered_at) > MOMENT_SECONDS:
                return
            await asyncio.sleep(MOMENT_SECONDS / 5)

    def _still_open(self) -> list[Request]:
        now = time.monotonic()
        alive = {id: each for id, each in self._open.items() if self._tabs.target(each.session)}
        self._open = {id: each for id, each in alive.items() if each.waited_for_until > now}
        return list(self._open.values())

    def _began(self, session: Session, event: Json) -> None:
        if event.get("type") in WATCHED and self._tabs.target(session) and len(self._open) < MAX_OPEN:
            may_be_a_poll = event["type"] in ("XHR", "Fetch") and event["request"]["method"] == "GET"
            patience = LONG_POLL_SECONDS if may_be_a_poll else float("inf")
            may_sign_in = not may_be_a_poll and event["type"] != "Script"
            self._open[event["requestId"]] = Request(session, time.monotonic() + patience, may_sign_in)
            self.sent += event["type"] != "Script"
            self.note_activity()
            self.on_request(event)

    def _answered(self, session: Session, event: Json) -> None:
        status = event["response"]["status"]
        if event["requestId"] in self._open and (status >= 500 or status == 429):
            self.failed_at = time.monotonic()
        if event["type"] in ("XHR", "Fetch"):  # Chromium reports no end for an answer that the page never reads.
            self._ended(session, event)

    def _ended(self, _: Session, event: Json) -> None:
        if request := self._open.pop(event["requestId"], None):
            self.note_activity()
            if request.may_sign_in:
                self._answered_at = time.monotonic()
            if "errorText" in event and not event.get("canceled") and event["type"] != "Script":
                self.failed_at = time.monotonic()

    def _navigated(self, session: Session, event: Json) -> None:
        """Nor does it report the end of what the page before had left open."""
        if self._tabs.get(event["frame"]["id"]):
            self._open = {id: each for id, each in self._open.items() if each.session.id != session.id}

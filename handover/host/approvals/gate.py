"""Stops each request that falls under an approval rule, before a byte of it leaves the browser.

It intercepts on the browser's own session. That sees every frame, popup, worker and redirect, and comes after any
interception on a page's session, so it judges a request as a CDP client has left it. If the host dies, Chromium lets
its paused requests go, but their only way out was the host's egress proxy.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from handover.host.approvals.patterns import patterns_for
from handover.host.cdp import CdpError, Pipe, Session
from handover.protocol.approvals import matching
from handover.protocol.host import Json

CANNOT_ASK = "A request was not sent, because it needs an approval that cannot be asked for now."


@dataclass
class Stopped:
    root: Session
    event: Json
    rules: list[str]

    async def send(self) -> bool:
        """Let it go, unchanged. Returns False if its page had given up."""
        try:
            await self.root.send("Fetch.continueRequest", requestId=self.event["requestId"])
        except CdpError:
            return False
        return True

    def fail(self) -> None:
        """With this reason a tab stays on its page, as if somebody had pressed Stop."""
        self.root.send("Fetch.failRequest", requestId=self.event["requestId"], errorReason="Aborted")

    async def is_wanted(self) -> bool:
        """No event says that a page has given up on a paused request. But Chromium then no longer knows its id."""
        try:
            await self.root.send("Fetch.getResponseBody", requestId=self.event["requestId"])
        except CdpError as error:
            return "Invalid InterceptionId" not in str(error)
        return True


class Gate:
    def __init__(self, pipe: Pipe, on_change: Callable[[], object]) -> None:
        self.rules: tuple[str, ...] = ()
        self.is_open = False  # A person is at the controls, and needs no approval.
        # Takes a request, and sends or fails it later. Without this, as in a login's check, a request fails.
        self.ask: Callable[[Stopped], None] | None = None
        self.problem, self.refused_at = "", 0.0
        self._root, self._on_change = pipe.root, on_change
        self._of_every_type = False
        pipe.on("Fetch.requestPaused", self._paused)
        self._enable()

    def use(self, rules: Iterable[str]) -> None:
        if (rules := tuple(rules)) != self.rules:
            self.rules = rules
            self._enable()

    def expect_rewriting(self) -> None:
        """A CDP client is turning on interception, with which it could make a POST out of a picture's request."""
        if not self._of_every_type:
            self._of_every_type = True
            self._enable()

    def refuse(self, request: Stopped, why: str) -> None:
        request.fail()
        self.problem, self.refused_at = why, time.monotonic()
        self._on_change()

    def _enable(self) -> None:
        """Chromium does this before any later command. If it refuses, the browser is given up as lost."""
        reply = self._root.send("Fetch.enable", patterns=patterns_for(self.rules, of_every_type=self._of_every_type))
        reply.add_done_callback(lambda _: self._root.pipe.close() if reply.exception() else None)

    def _paused(self, session: Session, event: Json) -> None:
        if session.id is not None:
            return
        request = event["request"]
        if self.is_open or not (rules := matching(self.rules, request["method"], request["url"])):
            session.send("Fetch.continueRequest", requestId=event["requestId"])
        elif self.ask:
            self.ask(Stopped(session, event, rules))
        else:
            self.refuse(Stopped(session, event, rules), CANNOT_ASK)

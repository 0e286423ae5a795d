"""One connection from an agent's own CDP client: its commands go in, and Chromium's replies and events come out."""

import asyncio
import itertools
import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import PurePath

from handover.host.browser import Browser
from handover.host.cdp import REPLY, SESSION_KEY, SESSION_TAIL, replies_within
from handover.host.cdp_gateway import backlog, commands
from handover.host.cdp_gateway.backlog import Backlog
from handover.host.cdp_gateway.outbox import Outbox
from handover.host.cdp_gateway.session_settings import Command, SessionSettings
from handover.host.cdp_gateway.targets import Targets
from handover.host.page.files.files import Files
from handover.host.page.pressed import Pressed
from handover.host.replay.cdp_steps import CdpSteps
from handover.host.replay.recorder import Recorder
from handover.lib.background import first_of
from handover.protocol import cdp
from handover.protocol.errors import Problem
from handover.protocol.host import Inbox, Json, Send

MAX_IN_FLIGHT = 5000
MAX_SESSIONS = 1000
# Replies that come this soon after a hold begins are still delivered: the person cannot type yet, and a client
# that was setting up a new popup would otherwise give it up.
LAST_REPLIES_SECONDS = 0.25
EVENT = b'{"method":"'
CONTEXT_EVENTS = ("Runtime.executionContextCreated", "Runtime.executionContextDestroyed")
# After these the client is working in that tab, so the live view follows.
FRONTING = ("Page.navigate", "Page.bringToFront", "Input.dispatchMouseEvent", "Input.insertText")
LOCKED = Problem("user_in_control", "A person has this space.")


@dataclass
class Attachment:
    target: str
    is_for_a_page: bool = False  # or for a frame or a worker; and not for the whole browser
    settings: SessionSettings = field(default_factory=SessionSettings)


class CdpClient:
    _own: str  # the id of the browser session that the client sees as its root session

    def __init__(self, browser: Browser, files: Files, recorder: Recorder) -> None:
        self.outbox = Outbox(browser.secrets)
        self._steps = CdpSteps(recorder)
        self._browser, self._files = browser, files
        self._pipe = browser.pipe
        self._targets = Targets()
        self._pressed = Pressed()
        self._sessions: dict[str, Attachment] = {}
        self._numbers = itertools.count(1)
        # The client's unanswered commands. We renumber them, and these are the numbers that Chromium sees.
        self._asked: dict[int, Json] = {}
        self._own_replies: dict[int, asyncio.Future[None]] = {}
        self._wants_downloads: set[str] = set()
        self._locked = False
        self._backlog: Backlog | None = None
        self._keeps_contexts = False

    async def open(self) -> None:
        self._own = await self._pipe.admit(self._from_browser)
        self._own_tail = SESSION_KEY + self._own.encode() + b'"}'
        self._sessions[self._own] = Attachment("")
        self._files.on_report.append(self._download_reported)

    def close(self) -> None:
        self._steps.end()
        self._files.on_report.remove(self._download_reported)
        self._pressed.release(self._browser.tabs)
        self._pipe.dismiss(self._own)

    # The lock

    def lock(self) -> None:
        self._locked = True
        self._steps.end()

    async def hold(self) -> None:
        """Return once the client can neither get events from the page nor block it, as with a breakpoint or
        interception.
        """
        if self._backlog is not None:
            return
        await self._pipe.changes.until(lambda: not self._asked, LAST_REPLIES_SECONDS)
        self._backlog, asked, self._asked = Backlog(), self._asked, {}
        for command in asked.values():
            self._answer(command, LOCKED)
        self._pressed.release(self._browser.tabs)
        await self._in_every_session(lambda on: [("Runtime.runIfWaitingForDebugger", {}), *on.turning_off()])

    async def resume(self) -> None:
        if (missed := self._backlog) is None:
            return
        # Enabling a domain replays its earlier messages, so discard those from the hold first.
        forget: list[Command] = [("Runtime.discardConsoleEntries", {}), ("Log.clear", {}), ("Runtime.disable", {})]
        await self._in_every_session(lambda on: forget)
        # Tell the client that its execution contexts are gone. If one of its commands was dropped in the hold,
        # Playwright would otherwise wait for ever on that command's context.
        for session in [id for id, each in self._sessions.items() if each.settings.runs_scripts]:
            self._tell({"method": "Runtime.executionContextsCleared", "params": {}, "sessionId": session})
        self._keeps_contexts = True
        await self._in_every_session(SessionSettings.turning_on)
        self._keeps_contexts, self._backlog = False, None
        for event in missed.events():
            self._tell(event)

    def unlock(self) -> None:
        self._locked = False

    async def _in_every_session(self, commands: Callable[[SessionSettings], list[Command]]) -> None:
        replies = [self._send(id, *each) for id, at in self._sessions.items() for each in commands(at.settings)]
        # An open dialog blocks these commands until it closes, so do not wait long for them then.
        await replies_within(*replies, timeout=0.1 if self._browser.prompts.dialog_open else 2)

    def _send(self, session: str, method: str, params: Json) -> asyncio.Future[None]:
        reply = self._own_replies[number := next(self._numbers)] = asyncio.get_running_loop().create_future()
        self._pipe.write({"id": number, "method": method, "params": params, "sessionId": session})
        return reply

    # From the client

    async def serve(self, send: Send, inbox: Inbox) -> None:
        """CDP text goes out. So does each hand-off command, as a dictionary with its `target`, for the web side.

        In come the client's commands; the web side's own messages, as `tell`; and its reason to close, as `end`.
        """

        async def write() -> None:
            while True:
                await send(await self.outbox.get())

        async def read() -> None:
            while "end" not in (message := await inbox.get()):
                if "tell" in message:
                    self.outbox.put(message["tell"])
                elif message["method"].startswith("Cloudflare."):
                    asks = message["method"] == "Cloudflare.handoff"
                    tab = (message.get("sessionId"), str(message["params"].get("targetId", ""))) if asks else (None, "")
                    await send(message | {"target": self._bring_forward(*tab)})
                else:
                    self._submit(message)
            self.lock()
            self.outbox.end(Problem(*message["end"]))
            await asyncio.Future()  # Keep running until `write` has emptied the outbox and raised the reason.

        await first_of(write(), read())

    def _submit(self, command: Json) -> None:
        """`command` has an id, a method, params, and perhaps a sessionId."""
        method, params, session = command["method"], command["params"], command.get("sessionId", self._own)
        try:
            if self._locked and method not in ("Browser.getVersion", "Browser.close"):
                raise LOCKED
            if session not in self._sessions:
                raise Problem("not_found", "Session with given id not found.")
            if len(self._asked) >= MAX_IN_FLIGHT or len(self._sessions) > MAX_SESSIONS or self._pipe.congested:
                raise Problem("rate_limited", "This connection has too many sessions or unanswered commands.")
            if (result := self._emulate(session, method, params)) is not None:
                self._answer(command, result)
                return
            with self._browser.network.reporting_refusal(str(params.get("url", ""))):
                commands.check(method, params)
            if self._browser.network.gate.rules:
                commands.check_under_approval_rules(method, params, is_for_a_page=self._sessions[session].is_for_a_page)
            self._prepare(self._sessions[session], method, params)
        except Problem as problem:
            self._answer(command, problem)
            return
        self._asked[number := next(self._numbers)] = command | {"params": None}
        self._pipe.forward({"id": number, "method": method, "params": params, "sessionId": session})

    def _answer(self, command: Json, outcome: Json | Problem) -> None:
        self.outbox.put(cdp.reply(command, outcome))

    def _bring_forward(self, session: str | None, target: str | None = None) -> str:
        """Put that target's or session's tab in front, if the client may. Returns the id of the tab in front."""
        tabs, attachment = self._browser.tabs, self._sessions.get(session or "")
        tab = tabs.get(target or (attachment.target if attachment else ""))
        if tab and tab is not tabs.active and not self._locked:
            tabs.select(tab)
        return tabs.active.id if tabs.active else ""

    def _emulate(self, session: str, method: str, params: Json) -> Json | None:
        """Answer a command ourselves, without sending it to Chromium. Returns None for any other command."""
        if method == "Browser.close":
            asyncio.get_running_loop().call_soon(self.outbox.end, Problem("space_closed", "Detached."))
        elif method == "Browser.setDownloadBehavior":
            (self._wants_downloads.add if params.get("eventsEnabled") else self._wants_downloads.discard)(session)
        elif method == "Target.createBrowserContext":
            return {"browserContextId": self._targets.new_context(params)}
        elif method == "Target.getBrowserContexts":
            return {"browserContextIds": self._targets.contexts()}
        elif method == "Target.disposeBrowserContext":
            for target in filter(self._browser.tabs.get, self._targets.end_context(params.get("browserContextId"))):
                self._pipe.root.send("Target.closeTarget", targetId=target)
        elif method not in commands.IGNORED:
            return None
        return {}

    def _prepare(self, attachment: Attachment, method: str, params: Json) -> None:
        params.pop("browserContextId", None)
        if method == "Fetch.enable":
            self._browser.network.gate.expect_rewriting()
        if method == "DOM.setFileInputFiles":
            names = params["files"] if isinstance(params.get("files"), list) else [""]
            params["files"] = [str(self._files.find(PurePath(str(name)).name)) for name in names]
        if method in FRONTING or method == "Target.activateTarget":
            self._bring_forward(None, str(params.get("targetId", attachment.target)))
        attachment.settings.note(method, params)
        self._steps.sent(method, params)
        self._pressed.note(self._browser.tabs.get(attachment.target) or self._browser.tabs.active, method, params)

    # From the browser

    def _from_browser(self, raw: bytes) -> None:
        if raw.startswith(REPLY):
            self._replied(raw)
            return
        method = raw[len(EVENT) : raw.index(b'"', len(EVENT))].decode()
        if method.startswith("Target."):
            if self._follow_targets(event := json.loads(raw)):
                self._happened(event)
        elif self._backlog is None:
            self.outbox.put(self._as_its_own(raw))
        elif method in backlog.KEPT or (self._keeps_contexts and method in CONTEXT_EVENTS):
            self._happened(json.loads(raw))

    def _replied(self, raw: bytes) -> None:
        end = raw.index(b",")
        number = int(raw[len(REPLY) : end])
        if reply := self._own_replies.pop(number, None):
            reply.set_result(None)
        elif command := self._asked.pop(number, None):
            raw = b"%s%d%s" % (REPLY, command["id"], self._as_its_own(raw[end:]))
            self._steps.answered(command["method"], raw)
            if command["method"] in ("Target.getTargets", "Target.getTargetInfo"):
                result = (message := json.loads(raw)).get("result", {})
                if "targetInfos" in result:
                    result["targetInfos"] = list(filter(self._targets.shows, result["targetInfos"]))
                elif result:
                    self._targets.shows(result["targetInfo"])
                raw = json.dumps(message).encode()
            self.outbox.put(raw)

    def _follow_targets(self, event: Json) -> bool:
        """Keep track of targets and sessions. Returns whether the client should be sent this event."""
        method, params = event["method"], event["params"]
        shown = "targetInfo" not in params or self._targets.shows(params["targetInfo"])
        if method == "Target.attachedToTarget":
            session = params["sessionId"]
            if self._backlog is not None or not shown:
                # Even if `waitingForDebugger` is false, a new target stays paused until every attached session resumes
                # it.
                self._send(session, "Runtime.runIfWaitingForDebugger", {})
                params["waitingForDebugger"] = False
            if shown:
                info = params["targetInfo"]
                self._sessions[session] = Attachment(info["targetId"], is_for_a_page=info["type"] != "browser")
        elif method == "Target.detachedFromTarget":
            self._asked = {n: each for n, each in self._asked.items() if each.get("sessionId") != params["sessionId"]}
            return self._sessions.pop(params["sessionId"], None) is not None
        elif method == "Target.targetDestroyed":
            return self._targets.forget(params["targetId"])
        return shown

    def _happened(self, event: Json) -> None:
        if self._backlog is None:
            self._tell(event)
        elif self._backlog.overflowing:
            self.outbox.end(Problem("too_large", "Too much happened during the hand-off. Connect again."))
        else:
            self._backlog.add(event)

    def _download_reported(self, method: str, params: Json) -> None:
        if self._backlog is None:
            for session in self._wants_downloads & self._sessions.keys():
                self._tell({"method": method, "params": params, "sessionId": session})

    def _tell(self, event: Json) -> None:
        if event.get("sessionId") == self._own:
            del event["sessionId"]
        self.outbox.put(event)

    def _as_its_own(self, raw: bytes) -> bytes:
        return raw[:-SESSION_TAIL] + b"}" if raw.endswith(self._own_tail) else raw

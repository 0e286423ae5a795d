"""What a page asks outside its own picture: dialogs, HTTP authentication, a file or a permission."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from handover.host.cdp import Session
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.addresses import origin
from handover.protocol.host import Json

DIALOGS = ("alert", "confirm", "prompt", "beforeunload")
AUTHENTICATION, FILE, PERMISSION = "authentication", "file", "permission"
# A page is in a loop when this many dialogs have each opened right after the answer to the one before.
LOOP_DIALOGS, LOOP_SECONDS = 3, 0.5
numbers = itertools.count(1)


@dataclass
class Answer:
    accept: bool
    text: str = ""
    username: str = ""
    password: str = field(default="", repr=False)
    remember: bool = False  # Keep the user name and password in the space's profile.
    files: list[str] = field(default_factory=list)  # ids or names of the space's files
    paths: list[str] = field(default_factory=list)  # for a folder: where each of them is in it


@dataclass(eq=False)
class Prompt:
    kind: str
    tab: Tab
    origin: str
    reply: Callable[[Answer], asyncio.Future[Json] | None]
    details: Json = field(default_factory=dict)
    id: int = field(default_factory=numbers.__next__)
    url: str = ""  # of the page that its tab cannot load until this is answered

    @property
    def blocks(self) -> bool:
        """Whether the page can do nothing until this is answered."""
        return self.kind in (*DIALOGS, AUTHENTICATION)

    @property
    def stays(self) -> bool:
        """Whether it waits for an answer, whoever drives, while other things happen on the page."""
        return self.blocks or self.kind == PERMISSION

    def as_json(self) -> Json:
        return {"kind": self.kind, "origin": self.origin, **self.details}


class Prompts:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._open: list[Prompt] = []
        self.on_block: set[Callable[[], object]] = set()
        self._last_dialog: tuple[Tab, float] | None = None  # its tab, and when it was answered
        self._repeats = 0
        # In a space with a profile: its user names and passwords by origin and realm, and where a new one goes.
        self.http_logins: dict[tuple[str, str], Json] = {}
        self.keep_http_login: Callable[[tuple[str, str], Json | None], object] | None = None
        self.on_password: list[Callable[[Prompt, str], object]] = []
        # If there is one of these, the answer to a frame's request for a page waits until it lets that go on.
        self.on_framed_answer: list[Callable[[Session, Json], object]] = []
        # A request for a page waits for whatever this returns.
        self.before_document: Callable[[str], asyncio.Future[None] | None] = lambda url: None
        self._answered_for: deque[str] = deque(maxlen=100)  # the requests that were given a kept one
        tabs.on_session.append(self._prepare)
        tabs.pipe.on("Page.javascriptDialogOpening", self._dialog)
        tabs.pipe.on("Page.javascriptDialogClosed", lambda session, _: self._end(session, DIALOGS))
        tabs.pipe.on("Page.frameNavigated", self._navigated)
        tabs.pipe.on("Fetch.authRequired", self._authentication)
        tabs.pipe.on("Fetch.requestPaused", self._request)

    @property
    def current(self) -> Prompt | None:
        """The one that the front tab waits for."""
        self._open = [prompt for prompt in self._open if self._tabs.get(prompt.tab.id)]
        waiting = [prompt for prompt in self._open if prompt.tab is self._tabs.active]
        return max(waiting, key=lambda prompt: (prompt.blocks, prompt.id), default=None)

    @property
    def all_open(self) -> list[Prompt]:
        return [prompt for prompt in self._open if self._tabs.get(prompt.tab.id)]

    @property
    def dialog_open(self) -> bool:
        """Whether some page's scripts are stopped, so that nothing may wait for them."""
        return any(prompt.kind in DIALOGS and self._tabs.get(prompt.tab.id) for prompt in self._open)

    def blocks(self, tab: Tab) -> bool:
        """Whether this tab cannot go on until somebody answers. A dialog stops all tabs that share its process."""
        return self.dialog_open or any(prompt.blocks and prompt.tab is tab for prompt in self._open)

    def in_a_loop(self, tab: Tab) -> bool:
        blocked = any(prompt.kind in DIALOGS and prompt.tab is tab for prompt in self._open)
        return blocked and self._repeats >= LOOP_DIALOGS - 1

    def is_open(self, prompt: Prompt) -> bool:
        return prompt in self._open

    def ask(self, prompt: Prompt) -> None:
        """A file chooser or menu takes the place of the one before it."""
        self._open = [p for p in self._open if p.stays or p.tab is not prompt.tab or prompt.kind == PERMISSION]
        self._open.append(prompt)
        if prompt.tab is not self._tabs.active and prompt.kind != PERMISSION:
            self._tabs.select(prompt.tab)
        self._tabs.changed()
        if prompt.blocks:
            for listener in list(self.on_block):
                listener()

    def answer(self, prompt: Prompt, answer: Answer) -> asyncio.Future[Json] | None:
        self._open.remove(prompt)
        if prompt.kind == AUTHENTICATION and answer.accept:
            for listener in self.on_password:
                listener(prompt, answer.password)
        if prompt.kind in DIALOGS:
            self._last_dialog = (prompt.tab, time.monotonic())
        self._tabs.changed()
        return prompt.reply(answer)

    def dismiss_choosers(self) -> None:
        for prompt in [prompt for prompt in self._open if not prompt.stays]:
            self.answer(prompt, Answer(accept=False))

    def _prepare(self, session: Session) -> None:
        session.send("Fetch.enable", handleAuthRequests=True, patterns=[{"resourceType": "Document"}])

    def _request(self, session: Session, event: Json) -> None:
        # The Network domain does not report what a link with `download` asks for, so its headers are seen only here.
        is_download = "networkId" not in event
        if "responseStatusCode" in event or "responseErrorReason" in event:
            if is_download:
                session.send("Fetch.continueRequest", requestId=event["requestId"])
                return
            for listener in self.on_framed_answer:
                listener(session, event)
            return
        if not self._tabs.target(session):
            return  # It is from the hidden page of login/storage_page.py.

        def go_on(_: object = None) -> None:
            is_wanted = is_download or (bool(self.on_framed_answer) and not self._tabs.get(event["frameId"]))
            session.send("Fetch.continueRequest", requestId=event["requestId"], interceptResponse=is_wanted)

        if not origin(url := event["request"]["url"]):
            session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")
        elif preparing := self.before_document(url):
            preparing.add_done_callback(go_on)
        else:
            go_on()

    def _dialog(self, session: Session, event: Json) -> None:
        def reply(answer: Answer) -> asyncio.Future[Json]:
            return session.send("Page.handleJavaScriptDialog", accept=answer.accept, promptText=answer.text)

        if target := self._tabs.target(session):
            tab, answered_at = self._last_dialog or (None, 0)
            again = tab is target.tab and time.monotonic() - answered_at < LOOP_SECONDS
            self._repeats = self._repeats + 1 if again else 0
            details = {"message": event["message"][:2000], "default": event.get("defaultPrompt", "")[:2000]}
            self.ask(Prompt(event["type"], target.tab, origin(event["url"]), reply, details))

    def _authentication(self, session: Session, event: Json) -> None:
        challenge, request = event["authChallenge"], event["requestId"]
        realm = (challenge["origin"], challenge["realm"])

        def respond(login: Json | None) -> asyncio.Future[Json]:
            response = {"response": "ProvideCredentials", **login} if login else {"response": "CancelAuth"}
            return session.send("Fetch.continueWithAuth", requestId=request, authChallengeResponse=response)

        def reply(answer: Answer) -> asyncio.Future[Json]:
            login = {"username": answer.username, "password": answer.password} if answer.accept else None
            if self.keep_http_login and (answer.remember or realm in self.http_logins):
                self.keep_http_login(realm, login if answer.remember else None)
            return respond(login)

        # A second challenge for the same request means that the site has refused the kept one.
        if realm in self.http_logins and request not in self._answered_for:
            self._answered_for.append(request)
            respond(self.http_logins[realm])
        elif target := self._tabs.target(session):
            details = {"message": challenge["realm"][:200]} | ({"can_remember": True} if self.keep_http_login else {})
            url = event["request"]["url"] if self._tabs.get(event["frameId"]) else ""
            self.ask(Prompt(AUTHENTICATION, target.tab, challenge["origin"], reply, details, url=url))

    def _navigated(self, session: Session, event: Json) -> None:
        if self._tabs.get(event["frame"]["id"]):
            self._end(session, None)

    def _end(self, session: Session, kinds: tuple[str, ...] | None) -> None:
        if target := self._tabs.target(session):
            self._open = [p for p in self._open if p.tab is not target.tab or (kinds and p.kind not in kinds)]
            self._tabs.changed()

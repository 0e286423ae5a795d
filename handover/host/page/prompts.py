"""What a page asks outside its own picture: dialogs, HTTP authentication, a file, a permission, a passkey."""

import asyncio
import itertools
import time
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
        tabs.on_session.append(self._prepare)
        tabs.on_open.append(refuse_passkeys)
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
        if "responseStatusCode" in event or "responseErrorReason" in event:
            return  # pdfs.py looks at these.
        if origin(event["request"]["url"]):
            is_framed = not self._tabs.get(event["frameId"])
            session.send("Fetch.continueRequest", requestId=event["requestId"], interceptResponse=is_framed)
        else:
            session.send("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")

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
        def reply(answer: Answer) -> asyncio.Future[Json]:
            response = {"response": "CancelAuth"}
            if answer.accept:
                response = {"response": "ProvideCredentials", "username": answer.username, "password": answer.password}
            return session.send("Fetch.continueWithAuth", requestId=event["requestId"], authChallengeResponse=response)

        if target := self._tabs.target(session):
            challenge = event["authChallenge"]
            details = {"message": challenge["realm"][:200]}
            self.ask(Prompt(AUTHENTICATION, target.tab, challenge["origin"], reply, details))

    def _navigated(self, session: Session, event: Json) -> None:
        if self._tabs.get(event["frame"]["id"]):
            self._end(session, None)

    def _end(self, session: Session, kinds: tuple[str, ...] | None) -> None:
        if target := self._tabs.target(session):
            self._open = [p for p in self._open if p.tab is not target.tab or (kinds and p.kind not in kinds)]
            self._tabs.changed()


def refuse_passkeys(tab: Tab) -> None:
    """Authenticators that never verify the user make a passkey request fail at once, so the site offers its fallback.

    They also keep a site from registering a passkey that would vanish with the space.
    """
    tab.session.send("WebAuthn.disable")
    tab.session.send("WebAuthn.enable", enableUI=False)
    for transport in ("internal", "usb"):
        options = {"protocol": "ctap2", "transport": transport, "hasResidentKey": True, "hasUserVerification": True}
        tab.session.send("WebAuthn.addVirtualAuthenticator", options=options | {"isUserVerified": False})

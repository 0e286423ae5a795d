"""What the web side may ask of a host, what a host reports back, and the plain data that passes between them."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol, TypedDict

from handover.lib.background import BackgroundTasks
from handover.protocol.approvals import PausedRequest
from handover.protocol.capacity import LONE_AGENT, Opener
from handover.protocol.hold import Hold
from handover.protocol.messages.mailboxes import Mailbox, OpenMailbox
from handover.protocol.sealing import Carried, Found, Lent, Outcome, Typing

Json = dict[str, Any]
Send = Callable[[bytes | str | Json], Awaitable[None]]
Inbox = asyncio.Queue[Any]

WIDTH, HEIGHT = 1280, 720
# A host outlives the web process that started it. Raise this with any change that an older one would misunderstand.
PROTOCOL_VERSION = 3
# These calls stop on the host when their caller is cancelled or cut off. Any other runs to its end.
CANCELLABLE = ("call",)
BROWSER_DIED = "Its browser stopped unexpectedly."
SPACE_DISK_BYTES = 2 * 1024 * 1024 * 1024
PORTAL = "practice.localhost"  # In the demo's spaces, this name leads to their host's own practice portal.


@dataclass(frozen=True)
class Lease:
    """Who may drive a space as of one epoch. A host moves to the newest lease that it has seen."""

    space: str
    epoch: int = 0
    agent_drives: bool = True
    holder: int | None = None
    hold: Hold = field(default_factory=Hold)


@dataclass(frozen=True)
class Policy:
    """A team's network rules; one agent's approval rules, whether its steps are recorded, and if it is the demo."""

    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    is_demo: bool = False
    version: int = 0  # A host ignores a policy that is no newer than the one that it has.
    approvals: tuple[str, ...] = ()
    replay: bool = False


@dataclass(frozen=True)
class Call:
    tool: str
    args: Json
    # The task has a read limit, so only reads may return what the page says.
    has_read_limit: bool = False
    # The result gets `page_before`: the address and title of the result before it.
    notes_page_before: bool = False
    # Its result joins that of the call before it in one text, so the agent has not read that one yet.
    continues_text: bool = False


@dataclass(frozen=True)
class Seed:
    """A profile, as a browser is started from it."""

    profile: str
    login: Json  # the fields of a `Login`
    parts: dict[str, bytes] = field(default_factory=dict)
    # It has a check, so its open spaces pass renewed tokens on to each other.
    is_checked: bool = False


@dataclass(frozen=True)
class NewFile:
    """A finished download, or a file in a workspace."""

    key: str  # A report that is sent again has the same key, so the file is stored once.
    name: str
    path: str = ""  # in the workspace
    sealed: bool = False  # It came from a sealed browser, so no agent may have it.
    charset: str = ""  # as its site declared it


@dataclass
class Config:
    folder: Path
    chromium: str = ""
    runtime: str = "auto"
    max_spaces: int = 10
    max_spares: int = 5
    space_memory: int | None = None  # in bytes. Unless the operator has chosen, it depends on the host's machine.
    space_disk: int = SPACE_DISK_BYTES
    allow_private: tuple[str, ...] = ()
    upstream_proxy: str = ""
    proxies: dict[str, str] = field(default_factory=dict)  # the ones that a space may choose, by their names
    webgl: bool | None = None  # Unless the operator has chosen, it is on only where a box surrounds the browser.
    audio: bool = True
    ca_file: str = ""
    public_url: str = ""
    desktop_programs: dict[str, str] = field(default_factory=dict)  # commands by their labels
    own_ports: set[int] = field(default_factory=set)
    portal_port: int = 0


class SpaceStatus(TypedDict):
    age: float
    epoch: int
    rules: int  # the version of its `Policy`
    login: int  # its login's revision
    paused: list[str]  # the questions that its requests wait for
    dead: str  # why it is lost, if it is


class HostStatus(TypedDict):
    version: str
    capacity: int
    why_no_box: str
    why_no_desktop: str
    own_ports: list[int]
    spaces: dict[str, SpaceStatus]


class SignInResult(TypedDict):
    outcome: Outcome
    why: str  # a person is needed, if one is


class CheckResult(TypedDict):
    signed_in: bool | None  # None if the site gave no answer, and then `why` says more.
    why: str
    origin: str  # where it ended
    run: Json  # the fields of a `Run`
    parts: dict[str, bytes]  # the new ones


class Fetched(TypedDict):
    url: str  # after redirects
    status: int
    text: str
    truncated: bool


class Host(Protocol):
    """What the web side asks of a host, whether that is on its own machine or another."""

    async def status(self) -> HostStatus: ...

    async def open(
        self,
        lease: Lease,
        policy: Policy,
        login: Json | None,
        kind: str,
        options: Json | None = None,
        opener: Opener = LONE_AGENT,
    ) -> None:
        """Start a browser with these fields of `Options` and, if the space has a profile, of `Seed` as its `login`.

        Asking again for the same space changes nothing. `protocol/capacity.py` says who is refused.
        """

    async def move(self, lease: Lease) -> None:
        """Return once the space is safe for whoever drives as of this lease, or a newer one.

        Raises `space_lost` if it could not be made safe. Nobody can drive it after that.
        """

    async def call(self, lease: Lease, call: Call) -> Json:
        """Run a tool. It is refused unless this lease is the newest, and lets the agent drive.

        If the caller is cancelled, the tool has stopped, and its keys and buttons are up, by the time that this ends.
        """

    async def visit(self, space: str, url: str) -> None:
        """Start a new space at an address, without waiting for the page."""

    async def front_origin(self, space: str) -> str:
        """The origin of the front tab in the agent's browser, or nothing if it has none."""

    async def give_file(
        self, space: str, id: str, name: str, content: IO[bytes], seal_epoch: int = 0, charset: str = ""
    ) -> None:
        """A file that a person gave to a sealed browser has its `seal_epoch`, and reaches no other."""

    async def sign_in(self, lease: Lease, typing: Typing) -> SignInResult:
        """Type a credential in this lease's sealed browser, from where the last call stopped.

        A seal has one attempt. Unless that waits for a code, asking again types nothing and gives the same result,
        so a web process can take up what another began.
        """

    async def leave_message(self, lease: Lease, found: Found) -> None:
        """It is kept until the sign-in's next step, since only a message that follows a step can answer it."""

    async def take_messages(self, lease: Lease) -> list[Json]:
        """The fields of each `Found` that has been left and kept. If there is none, it waits for a moment."""

    async def give_code(self, lease: Lease, secret: str) -> SignInResult:
        """Go on with the sign-in that stopped for this code or link. Neither is ever used twice."""

    async def carry_over(self, lease: Lease, login: Json | None = None) -> bool:
        """Move the sealed browser's login to the agent's, ahead of Done, and say whether it works there.

        With the `login` of another space's `Carried`, move that instead.
        """

    async def read_login(self, space: str, thorough: bool) -> Json | None:
        """The fields of a `Run`: what has changed in the space's login. Only a `thorough` read packs a workspace."""

    async def read_login_part(self, space: str, digest: str) -> bytes | None:
        """A part that `read_login` has named, unless it has changed again since."""

    async def check_login(self, policy: Policy, login: Json, options: Json, url: str, sign: Json) -> CheckResult:
        """Open an address in a short-lived browser, which takes no space's place, and look for the sign."""

    async def set_policy(self, space: str, policy: Policy) -> None: ...

    async def decide(self, space: str, question: str, approved: bool) -> None:
        """Send or fail the request that waits for this question. If none does, nothing happens."""

    async def picture(self, lease: Lease) -> bytes:
        """The front tab as a JPEG, with its secrets covered. It is empty if there is none to be had."""

    async def end(self, space: str) -> None:
        """Stop the space's calls and input at once. Its login can still be read until `close`."""

    async def close(self, space: str) -> None: ...

    async def watch(self, lease: Lease, person: int, send: Send, inbox: Inbox) -> None:
        """Send a person the space's pictures and take their viewer's messages, until cancelled."""

    async def attach(self, lease: Lease, send: Send, inbox: Inbox) -> None:
        """Connect an agent's own CDP client, until cancelled. `CdpClient.serve` describes the messages."""


class LinkedHost(Host, Protocol):
    """A host in another process, which is reached over a connection that may drop."""

    async def keep_linked(self, observer: "Observer", reports: BackgroundTasks) -> None:
        """Connect, and connect again, until cancelled. The host's reports reach `observer`, in `reports`."""


class WebReply(NamedTuple):
    status: int
    retry_after: str = ""


class Internet(Protocol):
    """Requests that the server makes with no browser, under the same network rules as a space's."""

    async def read_page(self, url: str, policy: Policy) -> Fetched: ...

    async def post(self, url: str, policy: Policy, body: str | bytes, headers: dict[str, str]) -> WebReply:
        """Send one request, without following a redirect."""

    def open_mailbox(self, mailbox: Mailbox, policy: Policy) -> AbstractAsyncContextManager[OpenMailbox]: ...

    async def why_allowed(self, url: str, policy: Policy) -> str:
        """Why the rules let an address open, or else their refusal. Its name is looked up, but nothing is sent."""


class Observer(Protocol):
    """What a host tells the web side unasked."""

    async def lost(self, space: str, why: str) -> None:
        """The space has stopped for good. `why` is a sentence for its agent and for people."""

    async def over_limit(self, space: str, why: str) -> None:
        """A page or a program has been stopped for its memory. The space carries on."""

    async def visited(self, lease: Lease, url: str) -> None: ...

    async def refused(self, lease: Lease, url: str, rule: str) -> None:
        """The network rules have kept a tab from opening this address."""

    async def stepped(self, space: str, steps: list[Json], pictures: dict[str, bytes]) -> None:
        """The fields of each `RecordedStep` since the last report, and their pictures by their keys."""

    async def sign_changed(self, lease: Lease, shown: bool) -> None:
        """The page has begun, or ceased, to show the lease's `done_when`."""

    async def is_trusted(self, lease: Lease, origin: str) -> bool:
        """Whether the space's team has signed in to this origin before."""

    async def trusted(self, lease: Lease, origin: str) -> None:
        """The lease's holder has pressed Trust this site."""

    async def seal_wanted(self, lease: Lease) -> None:
        """The lease's holder was stopped before a secret, and has chosen to go on in a sealed browser."""

    async def lent(self, lease: Lease, lent: Lent) -> None:
        """A sign-in met more sites than those where it began and ended."""

    async def secret_going(self, lease: Lease) -> None:
        """A stored credential's password or code is about to be typed and sent. If this raises, it is not."""

    async def looked_at(self, lease: Lease, is_signed_in: bool, look: Json) -> None:
        """A person has pressed Done at a sign-in that had no verdict. `look` is what its page can be known by."""

    async def carried(self, lease: Lease, carried: Carried) -> None: ...

    async def paused(self, lease: Lease, request: PausedRequest) -> Json:
        """Ask people to approve a request. Returns the question, or raises why none is asked."""

    async def dropped(self, space: str, question: str) -> None:
        """The request that waited for this question is gone, and was not sent."""

    async def stored(self, lease: Lease, file: NewFile, content: IO[bytes]) -> Json:
        """Store a file, and describe it as stored."""

    async def removed(self, space: str, path: str) -> None:
        """A file has left the workspace."""

"""Chromium's one debugging pipe, which the host shares with its clients: Playwright, and agents' own CDP clients.

Each client gets a browser session of its own. A message is routed by its session id: to the client that owns that
session or its parent, and otherwise to the host.
"""

import asyncio
import itertools
import json
import logging
from collections.abc import Callable
from typing import Any, cast

from handover.host.in_flight import InFlight
from handover.lib.changes import Changes
from handover.protocol.host import Json

logger = logging.getLogger(__name__)

Handler = Callable[["Session", Json], object]

# Chromium writes the session id last in each message, so a message can be routed without parsing it. Some are large.
SESSION_KEY = b',"sessionId":"'
SESSION_TAIL = len(SESSION_KEY) + 32 + len(b'"}')
REPLY = b'{"id":'
EVENT = b'{"method":"'
ATTACHED = b'{"method":"Target.attachedToTarget"'
DETACHED = b'{"method":"Target.detachedFromTarget"'
MAX_UNSENT_BYTES = 64 * 1024 * 1024


class CdpError(Exception):
    """Chromium refused a command, or its target is gone."""


class Pipe(asyncio.Protocol):
    def __init__(self) -> None:
        self.root = Session(self, None)
        self.closed = asyncio.Event()
        self.in_flight = InFlight()
        # All that the host knows of its pages comes through this pipe, so a condition on that can be awaited here.
        self.changes = Changes()
        # For the commands that take a browser context. It is empty for the default one, which has the profile folder.
        self.context: Json = {}
        self._ids = itertools.count(1)
        self._replies: dict[int, tuple[str | None, asyncio.Future[Json]]] = {}
        self._handlers: dict[str, list[Handler]] = {}
        self._clients: dict[str, Callable[[bytes], None]] = {}
        self._partial: list[bytes] = []
        self.on("Target.detachedFromTarget", lambda _, event: self._fail_replies(lambda id: id == event["sessionId"]))

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, exc: Exception | None) -> None:
        self.closed.set()
        self._fail_replies(lambda session: True)
        self.changes.notify()

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            message = b"".join([*self._partial, end])
            self._partial.clear()
            try:
                self._route(message)
            except Exception:
                logger.exception("A CDP message could not be handled")
        if rest:
            self._partial.append(rest)
        self.changes.notify()

    @property
    def congested(self) -> bool:
        return self._transport.get_write_buffer_size() > MAX_UNSENT_BYTES

    def close(self) -> None:
        self._transport.abort()

    def on(self, method: str, handler: Handler) -> None:
        """Call `handler` for this event in any of the host's own sessions."""
        self._handlers.setdefault(method, []).append(handler)

    def write(self, message: Json) -> None:
        if not self.closed.is_set():
            self._transport.write(json.dumps(message).encode() + b"\0")

    def forward(self, command: Json) -> None:
        """Send a client's command, and remember it until it is answered if it acts on a page."""
        self.in_flight.sent(command)
        self.write(command)

    def command(self, session: str | None, method: str, params: Json) -> asyncio.Future[Json]:
        reply: asyncio.Future[Json] = asyncio.get_running_loop().create_future()
        # Many commands are sent without awaiting the reply. Retrieve any error here, or asyncio would log it as
        # unhandled.
        reply.add_done_callback(lambda done: done.cancelled() or done.exception())
        if self.closed.is_set():
            reply.set_exception(CdpError("The browser has exited"))
            return reply
        number = next(self._ids)
        self._replies[number] = (session, reply)
        self.write({"id": number, "method": method, "params": params} | ({"sessionId": session} if session else {}))
        return reply

    async def admit(self, deliver: Callable[[bytes], None]) -> str:
        """Give a client a browser session of its own. It gets the messages of that session and its children."""
        session: str = (await self.root.send("Target.attachToBrowserTarget"))["sessionId"]
        self._clients[session] = deliver
        return session

    def dismiss(self, session: str) -> None:
        """Detach a client. Its late messages are dropped, because they would be mistaken for replies to the host."""
        deliver = self._clients[session]
        for id in [id for id, each in self._clients.items() if each is deliver]:
            self._clients[id] = lambda _: None
            self.in_flight.detached(id)
        self.root.send("Target.detachFromTarget", sessionId=session)

    def _route(self, raw: bytes) -> None:
        tail = raw[-SESSION_TAIL:]
        session = tail[len(SESSION_KEY) : -2].decode() if tail.startswith(SESSION_KEY) else ""
        if (deliver := self._clients.get(session)) is None:
            # Most of the Network domain's events have no handler, and are not worth parsing.
            if not raw.startswith(EVENT) or raw[len(EVENT) : raw.index(b'"', len(EVENT))].decode() in self._handlers:
                self._receive(json.loads(raw))
            return
        if raw.startswith(REPLY):
            self.in_flight.answered(session, int(raw[len(REPLY) : raw.index(b",")]))
        elif raw.startswith(ATTACHED):
            event = json.loads(raw)["params"]
            self._clients[event["sessionId"]] = deliver
            self.in_flight.attached(event["sessionId"], event["targetInfo"]["targetId"])
        elif raw.startswith(DETACHED):
            event = json.loads(raw)["params"]
            self._clients.pop(event["sessionId"], None)
            self.in_flight.detached(event["sessionId"])
        deliver(raw)

    def _receive(self, message: Json) -> None:
        if "id" in message:
            _, reply = self._replies.pop(message["id"], (None, None))
            if reply is None or reply.done():
                return
            if "error" in message:
                reply.set_exception(CdpError(message["error"]["message"]))
            else:
                reply.set_result(message["result"])
            return
        for handler in self._handlers.get(message["method"], ()):
            handler(Session(self, message.get("sessionId")), message["params"])

    def _fail_replies(self, gone: Callable[[str | None], bool]) -> None:
        for number, (session, reply) in list(self._replies.items()):
            if gone(session):
                del self._replies[number]
                if not reply.done():
                    reply.set_exception(CdpError("The page has closed"))


class Session:
    def __init__(self, pipe: Pipe, id: str | None) -> None:
        self.pipe = pipe
        self.id = id

    def send(self, method: str, **params: Any) -> asyncio.Future[Json]:
        """Send a command now. Awaiting its reply is optional."""
        return self.pipe.command(self.id, method, params)


async def replies_within(*replies: asyncio.Future[Any], timeout: float = 1) -> list[Any]:
    """The replies that come in time, with None for the rest. A busy or blocked page never answers."""
    if replies:
        await asyncio.wait(replies, timeout=timeout)
    return [r.result() if r.done() and not r.cancelled() and not r.exception() else None for r in replies]

"""A web process's link to one host. Calls share a connection; each viewer and CDP client has its own."""

import asyncio
import contextlib
import logging
import time
from collections.abc import AsyncIterator
from typing import Any

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import InvalidHandshake, WebSocketException

from handover.host.egress.certificates import authorities
from handover.host.rpc.interface import StandIn, exposed
from handover.host.rpc.wire import OPTIONS, VERSION_HEADER, CutOffError, Peer, mismatch, pack, unpack
from handover.lib.background import BackgroundTasks, first_of
from handover.protocol.errors import Problem
from handover.protocol.host import PROTOCOL_VERSION, Host, Inbox, Json, Lease, Observer, Send

logger = logging.getLogger(__name__)

RECONNECT_SECONDS = 0.25
GRACE_SECONDS = 2  # A call waits this long for a link that has just dropped.


class RemoteHost(StandIn):
    interface = Host

    def __init__(self, url: str, token: str, *, web_port: int, ca_file: str = "") -> None:
        """`web_port` is this process's own, which the host keeps its spaces away from."""
        self.url = url
        self._opening: Json = {"port": web_port}
        headers = {"Authorization": f"Bearer {token}", VERSION_HEADER: str(PROTOCOL_VERSION)}
        self._options: Json = OPTIONS | {"additional_headers": headers, "proxy": None, "open_timeout": 5}
        if url.startswith("wss:"):
            self._options["ssl"] = authorities(ca_file)
        self._peer: Peer | None = None
        self._linked = asyncio.Event()
        self._moves: dict[tuple[str, int], asyncio.Task[Any]] = {}
        self._dropped_at = time.monotonic()
        self.trouble = ""

    async def keep_linked(self, observer: Observer, reports: BackgroundTasks) -> None:
        while True:
            try:
                await self._before_linking()
                async with self._connection() as socket:
                    await socket.send(pack(self._opening))
                    self._peer, self.trouble = Peer(socket, exposed(observer, Observer), reports), ""
                    self._linked.set()
                    await self._peer.run()
            except (OSError, WebSocketException) as error:
                if not self.trouble:
                    logger.warning("The host %s cannot be reached: %r", self.url, error)
                self.trouble = str(error) or repr(error)
            finally:
                if self._peer:
                    self._peer, self._dropped_at = None, time.monotonic()
                    self._linked.clear()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def move(self, lease: Lease) -> None:
        """The person's request, the reconciler and the waiting agent all ask for the same move, and share one call."""

        def forget(done: asyncio.Task[Any]) -> None:
            del self._moves[key]
            if not done.cancelled():
                done.exception()  # Everybody who waited for it may have gone.

        if (key := (lease.space, lease.epoch)) not in self._moves:
            self._moves[key] = asyncio.create_task(self._send("move", {"lease": lease}))
            self._moves[key].add_done_callback(forget)
        await asyncio.shield(self._moves[key])

    async def watch(self, lease: Lease, person: int, send: Send, inbox: Inbox) -> None:
        await self._stream({"stream": "watch", "lease": lease, "person": person}, send, inbox)

    async def attach(self, lease: Lease, send: Send, inbox: Inbox) -> None:
        await self._stream({"stream": "attach", "lease": lease}, send, inbox)

    async def _before_linking(self) -> None:
        """Somebody else keeps a host on another machine running."""

    @contextlib.asynccontextmanager
    async def _connection(self) -> AsyncIterator[ClientConnection]:
        async with connect(self.url, **self._options) as socket:
            assert socket.response
            if why := mismatch(host=socket.response.headers.get(VERSION_HEADER)):
                raise InvalidHandshake(why)
            yield socket

    async def _send(self, method: str, args: Json) -> Any:
        if self._peer is None:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._linked.wait(), self._dropped_at + GRACE_SECONDS - time.monotonic())
        try:
            if self._peer:
                return await self._peer.call(method, **args)
        except CutOffError:
            if method == "call":
                raise Problem("outcome_unknown", "The host went away during this call.", outcome="unknown") from None
        raise unreachable()

    async def _stream(self, opening: Json, send: Send, inbox: Inbox) -> None:
        async def write() -> None:
            while True:
                await socket.send(pack(await inbox.get()))

        async def read() -> None:
            async for frame in socket:
                if "problem" in (message := unpack(frame)):
                    raise Problem(**message["problem"])
                await send(message["item"])

        with contextlib.suppress(OSError, WebSocketException):
            async with self._connection() as socket:
                await socket.send(pack(opening))
                await first_of(read(), write())
        raise unreachable()


def unreachable() -> Problem:
    return Problem("host_unavailable", "The machine that runs this space cannot be reached.")

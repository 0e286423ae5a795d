"""A host's process: it runs spaces for whichever web processes know its token."""

import asyncio
import contextlib
import hmac
import logging
import socket
import ssl
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from handover.host.local import LocalHost
from handover.host.rpc.interface import StandIn, exposed, from_plain
from handover.host.rpc.wire import (
    ON_ONE_MACHINE,
    OPTIONS,
    VERSION_HEADER,
    CutOffError,
    Peer,
    mismatch,
    pack,
    unpack,
)
from handover.lib.background import BackgroundTasks, first_of
from handover.protocol.errors import Problem
from handover.protocol.host import PROTOCOL_VERSION, Config, Host, Inbox, Json, Observer

logger = logging.getLogger(__name__)

MakeHost = Callable[[Config, Observer], LocalHost]
REPORT_RETRY_SECONDS = 300  # how long a report is retried while no web process takes it
SHUTDOWN_SECONDS = 20


class Reports(StandIn):
    """The host's observer: it tells any one web process, and tries again until one has taken it."""

    interface = Observer

    def __init__(self) -> None:
        self.peers: list[Peer] = []
        self.patience = REPORT_RETRY_SECONDS

    async def _send(self, method: str, args: Json) -> Any:
        began = (loop := asyncio.get_running_loop()).time()
        while True:
            for peer in list(self.peers):
                if content := args.get("content"):
                    content.seek(0)
                try:
                    with contextlib.suppress(CutOffError):
                        return await peer.call(method, **args)
                except Problem as problem:
                    if problem.code != "unavailable":
                        raise
            if loop.time() - began >= self.patience:
                raise Problem("unavailable", "No web process could be reached.")
            await asyncio.sleep(0.5)


def name_version(connection: ServerConnection, request: Request, response: Response) -> None:
    response.headers[VERSION_HEADER] = str(PROTOCOL_VERSION)


class HostServer:
    def __init__(self, config: Config, token: str, make_host: MakeHost = LocalHost) -> None:
        self._reports = Reports()
        self._peers_changed = asyncio.Event()
        self.host = make_host(config, self._reports)
        self._methods = exposed(self.host, Host)
        self._authorization = f"Bearer {token}".encode()
        self._calls = BackgroundTasks()

    async def start(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        await self.host.start()
        options = OPTIONS | (ON_ONE_MACHINE if listener.family == socket.AF_UNIX else {})
        hooks: Json = {"process_request": self._check, "process_response": name_version}
        self._server = await serve(self._serve, sock=listener, ssl=tls, **hooks, **options)

    async def until_alone_for(self, seconds: float) -> None:
        """Return when no web process has been linked for that long."""
        with contextlib.suppress(TimeoutError):
            while True:
                self._peers_changed.clear()
                async with asyncio.timeout(None if self._reports.peers else seconds):
                    await self._peers_changed.wait()

    async def stop(self) -> None:
        """Report every space as lost, and give the web processes time to say so and to save the logins."""
        self.host.config.max_spaces = self._reports.patience = 0
        with contextlib.suppress(Problem, TimeoutError):
            async with asyncio.timeout(SHUTDOWN_SECONDS):
                for space in self.host.spaces():
                    await self._reports.lost(space, "Its host was stopped.")
                while self.host.spaces():
                    await asyncio.sleep(0.05)
        await self.host.stop()
        await self._calls.stop()
        self._server.close()
        await self._server.wait_closed()

    def _check(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path == "/healthz":
            return connection.respond(HTTPStatus.OK, "ok\n")
        given = "".join(request.headers.get_all("Authorization")).encode(errors="replace")
        if not hmac.compare_digest(given, self._authorization):
            return connection.respond(HTTPStatus.UNAUTHORIZED, "This needs HANDOVER_HOST_TOKEN.\n")
        return None

    async def _serve(self, connection: ServerConnection) -> None:
        """The first message says what a connection is for: calls, a viewer, or a CDP client."""
        with contextlib.suppress(ConnectionClosed):
            assert connection.request
            if why := mismatch(web=connection.request.headers.get(VERSION_HEADER)):
                logger.warning("A web process was refused. %s.", why)
                return
            opening = unpack(await connection.recv())
            if stream := opening.pop("stream", None):
                await self._stream(connection, stream, from_plain(getattr(Host, stream), opening))
                return
            self.host.config.own_ports.add(opening["port"])
            self.host.config.public_url = opening.get("public_url") or self.host.config.public_url
            self._reports.peers.append(peer := Peer(connection, self._methods, self._calls))
            self._peers_changed.set()
            try:
                await peer.run()
            finally:
                self._reports.peers.remove(peer)
                self._peers_changed.set()

    async def _stream(self, connection: ServerConnection, stream: str, args: Json) -> None:
        inbox = Inbox()
        carry: Any = self.host.watch if stream == "watch" else self.host.attach

        async def send(item: bytes | str | Json) -> None:
            with contextlib.suppress(ConnectionClosed):
                await connection.send(pack({"item": item}))

        async def read() -> None:
            async for frame in connection:
                inbox.put_nowait(unpack(frame))

        try:
            await first_of(carry(**args, send=send, inbox=inbox), read())
        except Problem as problem:
            await connection.send(pack({"problem": problem}))

"""A host's process: it runs spaces for whichever web processes know its token."""

import asyncio
import contextlib
import hmac
import logging
import socket
import ssl
from collections.abc import Callable
from http import HTTPStatus
from typing import IO, Any

from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from handover.host.local import LocalHost
from handover.host.rpc.wire import (
    ON_ONE_MACHINE,
    OPTIONS,
    VERSION_HEADER,
    CutOffError,
    Peer,
    exposed,
    mismatch,
    pack,
    unpack,
)
from handover.lib.background import BackgroundTasks, first_of
from handover.protocol.approvals import PausedRequest
from handover.protocol.errors import Problem
from handover.protocol.host import PROTOCOL_VERSION, Config, Host, Inbox, Json, Lease, NewFile, Observer
from handover.protocol.sealing import Carried

logger = logging.getLogger(__name__)

MakeHost = Callable[[Config, Observer], LocalHost]
CALLS = (
    *("status", "open", "move", "call", "visit", "give_file", "set_policy", "end", "close"),
    *("read_login", "read_login_part", "check_login"),
    *("front_origin", "sign_in", "carry_over", "decide", "picture"),
)
REPORT_RETRY_SECONDS = 300  # how long a report is retried while no web process takes it
SHUTDOWN_SECONDS = 20


class Reports:
    """The host's observer: it tells any one web process, and tries again until one has taken it."""

    def __init__(self) -> None:
        self.peers: list[Peer] = []
        self.patience = REPORT_RETRY_SECONDS

    async def lost(self, space: str, why: str) -> None:
        await self._tell("lost", space=space, why=why)

    async def visited(self, lease: Lease, url: str) -> None:
        await self._tell("visited", lease=lease, url=url)

    async def refused(self, lease: Lease, url: str, rule: str) -> None:
        await self._tell("refused", lease=lease, url=url, rule=rule)

    async def stepped(self, space: str, steps: list[Json], pictures: dict[str, bytes]) -> None:
        await self._tell("stepped", space=space, steps=steps, pictures=pictures)

    async def sign_changed(self, lease: Lease, shown: bool) -> None:
        await self._tell("sign_changed", lease=lease, shown=shown)

    async def is_trusted(self, lease: Lease, origin: str) -> bool:
        return await self._tell("is_trusted", lease=lease, origin=origin)

    async def trusted(self, lease: Lease, origin: str) -> None:
        await self._tell("trusted", lease=lease, origin=origin)

    async def carried(self, lease: Lease, carried: Carried) -> None:
        await self._tell("carried", lease=lease, carried=carried)

    async def paused(self, lease: Lease, request: PausedRequest) -> Json:
        return await self._tell("paused", lease=lease, request=request)

    async def dropped(self, space: str, question: str) -> None:
        await self._tell("dropped", space=space, question=question)

    async def stored(self, lease: Lease, file: NewFile, content: IO[bytes]) -> Json:
        return await self._tell("stored", content, lease=lease, file=file)

    async def removed(self, space: str, path: str) -> None:
        await self._tell("removed", space=space, path=path)

    async def _tell(self, report: str, content: IO[bytes] | None = None, **args: Any) -> Any:
        began = (loop := asyncio.get_running_loop()).time()
        while True:
            for peer in list(self.peers):
                if content:
                    content.seek(0)
                try:
                    with contextlib.suppress(CutOffError):
                        return await peer.call(report, content, **args)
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
        self._methods = exposed(self.host, Host, CALLS)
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
                await self._stream(connection, stream, opening | {"lease": Lease(**opening["lease"])})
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

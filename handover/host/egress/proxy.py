"""An HTTP proxy for one space. Each connection carries one tunnel or one request."""

import asyncio
import contextlib
import re
from urllib.parse import urlsplit

import h11

from handover.host.egress.dialer import CONNECT_TIMEOUT, MAX_HEAD_BYTES, Dialer, Link
from handover.host.egress.rules import authority
from handover.lib import local_peers
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import endpoint
from handover.protocol.errors import Problem

MAX_CONNECTIONS = 512
HEAD_TIMEOUT = 60
REMEMBERED_FAILURES = 200
HOP_HEADERS = (b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization")
CONNECTION_HEADER = re.compile(rb"\r\n(?:proxy-)?connection:[^\r]*", re.IGNORECASE)
STREAM_ERRORS = (OSError, asyncio.IncompleteReadError, asyncio.LimitOverrunError)


class Proxy:
    def __init__(self, dialer: Dialer, own_ports: set[int]) -> None:
        self.dialer = dialer
        self._own_ports = own_ports
        self._port: int | None = None
        self._server: asyncio.Server | None = None
        self._background = BackgroundTasks()
        self._connections: dict[asyncio.StreamWriter, tuple[str, int] | None] = {}
        self._failures: dict[tuple[str, int], Problem] = {}

    async def listen_on_socket(self, path: str) -> None:
        self._server = await asyncio.start_unix_server(self._accept, path, limit=MAX_HEAD_BYTES)

    async def listen_on_loopback(self) -> int:
        self._server = await asyncio.start_server(self._accept_own_user, "127.0.0.1", 0, limit=MAX_HEAD_BYTES)
        self._port = port = int(self._server.sockets[0].getsockname()[1])
        self._own_ports.add(port)
        return port

    async def close(self) -> None:
        if self._server:
            self._server.close()
        await self._background.stop()
        if self._port:
            self._own_ports.discard(self._port)

    def failure(self, url: str) -> Problem | None:
        """Why the last connection for this URL failed. Chromium reports only that a tunnel did."""
        try:
            return self._failures.get(endpoint(url))
        except ValueError:
            return None

    def use(self, dialer: Dialer) -> None:
        """Take new rules, and cut the open connections that they refuse."""
        self.dialer = dialer
        for writer, destination in self._connections.items():
            if destination:
                self._background.start(self._recheck(writer, *destination))

    async def _recheck(self, writer: asyncio.StreamWriter, host: str, port: int) -> None:
        try:
            await self.dialer.permitted(host, port)
        except Problem:
            writer.transport.abort()

    def _accept_own_user(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """Anybody else would get the private networks that the rules allow, and the use of the upstream proxy."""
        if local_peers.is_own(writer.get_extra_info("socket")):
            self._accept(reader, writer)
        else:
            writer.transport.abort()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MAX_CONNECTIONS:
            writer.write(page(503, f"A space may have {MAX_CONNECTIONS} connections at once."))
            writer.close()
        else:
            self._connections[writer] = None
            self._background.start(self._serve(reader, writer))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            head = await asyncio.wait_for(reader.readuntil(b"\r\n\r\n"), HEAD_TIMEOUT)
            try:
                request, destination = parse(head)
            except (ValueError, h11.ProtocolError):
                writer.write(page(400, "This is not a request that a proxy understands."))
                return
            self._connections[writer] = destination
            try:
                await self._carry(request, destination, Link(reader, writer))
            except Problem as problem:
                self._failures[destination] = problem
                if len(self._failures) > REMEMBERED_FAILURES:
                    del self._failures[next(iter(self._failures))]
                writer.write(page(403 if problem.code == "address_blocked" else 502, problem.cause))
        except STREAM_ERRORS:
            pass
        finally:
            del self._connections[writer]
            writer.close()

    async def _carry(self, request: h11.Request, destination: tuple[str, int], client: Link) -> None:
        server = await self.dialer.dial(*destination)
        with contextlib.closing(server.writer):
            tunnel = request.method == b"CONNECT"
            if not tunnel or server.upstream_headers is not None:
                server.writer.write(forwarded(request, server.upstream_headers))
            if tunnel:
                if server.upstream_headers is not None:
                    await expect_tunnel(server, authority(*destination))
                client.writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
            self._failures.pop(destination, None)
            sending = self._background.start(copy(client, server))
            try:
                if not tunnel:
                    await forward_response_head(server, client)
                await copy(server, client)
            finally:
                sending.cancel()


def parse(head: bytes) -> tuple[h11.Request, tuple[str, int]]:
    connection = h11.Connection(h11.SERVER)
    connection.receive_data(head)
    request = connection.next_event()
    if not isinstance(request, h11.Request):
        raise ValueError("not a request")
    target = request.target.decode()
    if request.method == b"CONNECT":
        return request, endpoint(f"https://{target}")
    if urlsplit(target).scheme != "http":
        raise ValueError("not an http URL")
    return request, endpoint(target)


def forwarded(request: h11.Request, upstream_headers: list[tuple[bytes, bytes]] | None) -> bytes:
    target = request.target
    if upstream_headers is None:
        target = b"/" + re.sub(rb"^[^/]*//[^/?]*/?", b"", target)
    headers = [(name, value) for name, value in request.headers.raw_items() if name.lower() not in HOP_HEADERS]
    headers += upstream_headers or []
    if request.method != b"CONNECT":
        headers.append((b"Connection", b"close"))
    lines = [b"%s %s HTTP/1.1" % (request.method, target), *(b"%s: %s" % header for header in headers)]
    return b"\r\n".join(lines) + b"\r\n\r\n"


async def response_head(server: Link) -> bytes:
    """Like Chromium, this takes bare line feeds, a blank line before the status, and a head that the close ends."""
    head, size = b"", 0
    while (size := size + len(line := await next_line(server))) <= MAX_HEAD_BYTES:
        if text := line.rstrip(b"\r\n"):
            head += text + b"\r\n"
        elif head:
            return head + b"\r\n"
        elif not line:
            break
    raise ConnectionError("The reply has no head, or one that is too long.")


async def next_line(server: Link) -> bytes:
    try:
        return await server.reader.readuntil(b"\n")
    except asyncio.IncompleteReadError as ended:
        return ended.partial


async def expect_tunnel(server: Link, destination: str) -> None:
    status = (await response_head(server))[9:12].decode("latin-1")
    if status != "200":
        raise Problem("tool_failed", f"The upstream proxy refused {destination} with status {status}.")


async def tunnel_to(dialer: Dialer, host: str, port: int) -> Link:
    """A connection for any protocol, through the upstream proxy if the dialer chooses that."""
    server, target = await dialer.dial(host, port), authority(host, port)
    with contextlib.ExitStack() as on_failure:
        on_failure.callback(server.writer.close)
        if server.upstream_headers is not None:
            request = h11.Request(method="CONNECT", target=target, headers=[("Host", target)])
            server.writer.write(forwarded(request, server.upstream_headers))
            try:
                await asyncio.wait_for(expect_tunnel(server, target), CONNECT_TIMEOUT)
            except STREAM_ERRORS:
                raise Problem("tool_failed", "The upstream proxy did not answer.") from None
        on_failure.pop_all()
    return server


async def forward_response_head(server: Link, client: Link) -> None:
    """Forward the request's head with `Connection: close`, or the client would reuse the connection elsewhere."""
    while (head := await response_head(server))[9:10] == b"1":
        client.writer.write(head)
    client.writer.write(CONNECTION_HEADER.sub(b"", head[:-4]) + b"\r\nConnection: close\r\n\r\n")


async def copy(source: Link, sink: Link, at_most: float = float("inf")) -> None:
    with contextlib.suppress(OSError), contextlib.closing(sink.writer):
        while (chunk := await source.reader.read(65536)) and (at_most := at_most - len(chunk)) >= 0:
            sink.writer.write(chunk)
            await sink.writer.drain()


def page(status: int, text: str) -> bytes:
    body = text.encode()
    head = (
        f"HTTP/1.1 {status} Not forwarded\r\nContent-Type: text/plain; charset=utf-8\r\n"
        f"Cache-Control: no-store\r\nContent-Length: {len(body)}\r\nConnection: close\r\n\r\n"
    )
    return head.encode() + body

"""Daphne, with limits on bodies, back-pressure on replies, and an orderly end."""

import asyncio
import io
import json
import signal
import socket
from collections.abc import Awaitable, Callable
from typing import Any

# Daphne installs Twisted's asyncio reactor, so it has to be imported first.
from daphne.server import Server as Daphne  # isort: skip
from daphne.server import reactor, twisted_loop  # isort: skip
from daphne.http_protocol import HTTPFactory, WebRequest

from agents.api import endpoint
from handover import events, limits
from handover.errors import Problem

loop: asyncio.AbstractEventLoop = twisted_loop

CHUNK = 256 * 1024
MAX_SOCKET_MESSAGE_IN = 1024 * 1024
MAX_CDP_MESSAGE_IN = 32 * 1024 * 1024  # Playwright sends a file to upload as one message.
LINGER_SECONDS = 5
LAST_REQUESTS_SECONDS = 10


class Valve:
    """Twisted calls these as a connection's send buffer fills and drains."""

    def __init__(self) -> None:
        self.writable = asyncio.Event()
        self.writable.set()

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing


class Request(WebRequest):
    """Daphne would take a body of any size, and copy all of it into memory."""

    content: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.upload: Any = None
        self.valve = Valve()
        self._received = 0
        self._refused = False

    def gotLength(self, length: int | None) -> None:
        is_upload = self.channel._path.partition(b"?")[0].rstrip(b"/").endswith(b"/files")
        self._limit = limits.UPLOAD_BODY_BYTES if is_upload else limits.BODY_BYTES
        super().gotLength(length)
        if (length or 0) > self._limit:
            self._refuse()

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > self._limit and not self._refused:
            self._refuse()
        if not self._refused:
            super().handleContentChunk(data)

    def process(self) -> None:
        if self._refused:
            self.channel.loseConnection()
            return
        if self._received > CHUNK:
            self.upload, self.content = self.content, io.BytesIO()
            self.upload.seek(0)
        super().process()

    def _refuse(self) -> None:
        """Answer at once, then read on for a moment: a client that is cut off mid-send never sees the answer."""
        self._refused = True
        body = json.dumps(Problem("too_large", f"A request here may have {self._limit >> 20} MiB.").as_json()).encode()
        head = b"HTTP/1.1 413 Content Too Large\r\nContent-Type: application/problem+json\r\nConnection: close\r\n"
        self.channel.write(head + b"Content-Length: %d\r\n\r\n" % len(body) + body)
        loop.call_later(LINGER_SECONDS, self.channel.loseConnection)

    def connectionLost(self, reason: Any) -> None:
        self.valve.stopProducing()
        super().connectionLost(reason)


class Factory(HTTPFactory):
    def buildProtocol(self, address: Any) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = Request
        return protocol


class Server(Daphne):
    def __init__(self, application: Any, listener: socket.socket, stop: Callable[[], Awaitable[None]]) -> None:
        super().__init__(
            self._with_upload,
            endpoints=["adopted"],
            signal_handlers=False,
            ready_callable=self._listen,
            request_buffer_size=CHUNK,
            websocket_timeout=-1,
            websocket_max_message_size=MAX_SOCKET_MESSAGE_IN,
            websocket_max_frame_size=MAX_SOCKET_MESSAGE_IN,
            ping_interval=10,
            ping_timeout=90,
            # A tool call runs to its end when its client goes away, so that a retry learns its outcome.
            application_close_timeout=3600,
            server_name="handover",
        )
        self.endpoints: list[str] = []
        self._application = application
        self._listener = listener
        self._stop = stop
        self._stopping: asyncio.Task[None] | None = None

    def _listen(self) -> None:
        # Accepted sockets inherit this. Without it, a reply's last packet can wait 40 ms for an ack.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listener.setblocking(False)
        self.ws_factory.setProtocolOptions(failByDrop=False)  # Say why an oversized message ends a socket.
        self._port = reactor.adoptStreamPort(self._listener.fileno(), self._listener.family, Factory(self))
        self._listener.close()
        for number in (signal.SIGINT, signal.SIGTERM):
            loop.add_signal_handler(number, self._begin_stopping)

    async def _with_upload(self, scope: Any, receive: Any, send: Any) -> None:
        """Feed a large body from Twisted's temporary file, ahead of the empty one that Daphne queued."""
        upload = getattr(send.args[0], "upload", None)
        if upload is None:
            await self._application(scope, receive, send)
            return

        async def receive_upload() -> Any:
            chunk = upload.read(CHUNK)
            return {"type": "http.request", "body": chunk, "more_body": True} if chunk else await receive()

        with upload:
            await self._application(scope, receive_upload, send)

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if "disconnected" in self.connections.get(protocol, ["disconnected"]):
            return
        if message["type"] == "websocket.send":
            if protocol.state == protocol.STATE_OPEN:
                await self._send_on_socket(protocol, message)
        elif message["type"] == "websocket.accept" and protocol.path.startswith(b"/cdp/"):
            protocol.maxMessagePayloadSize = protocol.maxFramePayloadSize = MAX_CDP_MESSAGE_IN
            await super().handle_reply(protocol, message)
        elif message["type"] == "websocket.close" and protocol.state == protocol.STATE_OPEN:
            protocol.sendClose(code=message.get("code") or 1000, reason=message.get("reason"))
        elif message["type"] == "http.response.body" and message.get("more_body"):
            if protocol.producer is None:
                protocol.registerProducer(protocol.valve, True)
            await super().handle_reply(protocol, message)
            await protocol.valve.writable.wait()
        else:
            if isinstance(protocol, Request) and protocol.producer:
                protocol.unregisterProducer()
            await super().handle_reply(protocol, message)

    async def _send_on_socket(self, protocol: Any, message: dict[str, Any]) -> None:
        if message.get("paced") and not isinstance(protocol.transport.producer, Valve):
            protocol.transport.unregisterProducer()  # The HTTP channel that this connection began as.
            protocol.transport.registerProducer(Valve(), True)
        # Autobahn applies its one limit in both directions.
        inbound, protocol.maxMessagePayloadSize = protocol.maxMessagePayloadSize, 0
        protocol.handle_reply(message)
        protocol.maxMessagePayloadSize = inbound
        if message.get("paced"):
            await protocol.transport.producer.writable.wait()

    def _begin_stopping(self) -> None:
        self._stopping = self._stopping or loop.create_task(self._shut_down())

    async def _shut_down(self) -> None:
        self._port.stopListening()
        endpoint.closing.set()
        events.ring_all()
        try:
            requests = [
                each.get("application_instance") for p, each in self.connections.items() if isinstance(p, Request)
            ]
            if running := list(filter(None, requests)):
                await asyncio.wait(running, timeout=LAST_REQUESTS_SECONDS)
            await self._stop()
        finally:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            if others:
                await asyncio.wait(others, timeout=5)
            reactor.stop()

    def kill_all_applications(self) -> None:
        """They have ended by now. Daphne's own version fails on a request that is half sent."""

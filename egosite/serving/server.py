"""Daphne, with back-pressure on replies, reasons for refused sockets, and an orderly end.

This and `request_bodies.py` use private parts of Daphne and Twisted. tests/unit/test_private_parts.py lists them.
"""

import asyncio
import re
import signal
import socket
from collections.abc import Callable
from typing import Any

# Daphne installs Twisted's asyncio reactor, so it has to be imported first.
from daphne.server import Server as Daphne  # isort: skip
from daphne.server import reactor, twisted_loop  # isort: skip
from autobahn.websocket.types import ConnectionDeny
from daphne.http_protocol import HTTPFactory

from egosite.serving.processes import RESTART_SIGNAL
from egosite.serving.request_bodies import CHUNK, LimitedRequest
from egosite.serving.services import Services
from handover.infra import events

loop: asyncio.AbstractEventLoop = twisted_loop

MAX_SOCKET_MESSAGE_IN = 1024 * 1024
MAX_CDP_MESSAGE_IN = 32 * 1024 * 1024  # Playwright sends a file to upload as one message.
LAST_REQUESTS_SECONDS = 10


class Backpressure:
    """Twisted calls these as a connection's send buffer fills and drains."""

    def __init__(self) -> None:
        self.writable = asyncio.Event()
        self.writable.set()

    def pauseProducing(self) -> None:
        self.writable.clear()

    def resumeProducing(self) -> None:
        self.writable.set()

    stopProducing = resumeProducing


class Request(LimitedRequest):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.backpressure = Backpressure()

    def connectionLost(self, reason: Any) -> None:
        self.backpressure.stopProducing()
        super().connectionLost(reason)


def deny(protocol: Any, reason: str) -> None:
    """Refuse a websocket's handshake as Daphne does, but with our reason in the status line for its "Access denied"."""
    protocol.handshake_deferred.errback(ConnectionDeny(403, re.sub(r"[^ -~]", "?", reason) or "Access denied"))
    del protocol.handshake_deferred
    protocol.server.protocol_disconnected(protocol)


class Factory(HTTPFactory):
    def buildProtocol(self, address: Any) -> Any:
        protocol = super().buildProtocol(address)
        protocol.requestFactory = Request
        return protocol


class Server(Daphne):
    def __init__(
        self, application: Any, listener: socket.socket, services: Services, on_ready: Callable[[], None]
    ) -> None:
        super().__init__(
            self._run_application,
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
        self._services = services
        self._on_ready = on_ready
        self.is_restarting = False
        self._stopping: asyncio.Task[None] | None = None

    def _listen(self) -> None:
        # Accepted sockets inherit this. Without it, a reply's last packet can wait 40 ms for an ack.
        self._listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._listener.setblocking(False)
        self.ws_factory.setProtocolOptions(failByDrop=False)  # Say why an oversized message ends a socket.
        self._port = reactor.adoptStreamPort(self._listener.fileno(), self._listener.family, Factory(self))
        for number in (signal.SIGINT, signal.SIGTERM, RESTART_SIGNAL):
            loop.add_signal_handler(number, self._begin_stopping, number == RESTART_SIGNAL)
        self._on_ready()

    async def _run_application(self, scope: Any, receive: Any, send: Any) -> None:
        """Put the hosts in the scope. Feed a large body from its temporary file, ahead of Daphne's empty one."""
        scope["hosts"] = self._services.hosts
        upload = getattr(send.args[0], "large_body", None)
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
        elif message["type"] == "websocket.close" and protocol.state == protocol.STATE_CONNECTING:
            deny(protocol, message.get("reason") or "")
        elif message["type"] == "http.response.body" and message.get("more_body"):
            if protocol.producer is None:
                protocol.registerProducer(protocol.backpressure, True)
            await super().handle_reply(protocol, message)
            await protocol.backpressure.writable.wait()
        else:
            if isinstance(protocol, Request) and protocol.producer:
                protocol.unregisterProducer()
            await super().handle_reply(protocol, message)

    async def _send_on_socket(self, protocol: Any, message: dict[str, Any]) -> None:
        if message.get("paced") and not isinstance(protocol.transport.producer, Backpressure):
            protocol.transport.unregisterProducer()  # The HTTP channel that served the handshake is still registered.
            protocol.transport.registerProducer(Backpressure(), True)
        # Autobahn applies its size limit to what we send too, so it is lifted for this message.
        inbound, protocol.maxMessagePayloadSize = protocol.maxMessagePayloadSize, 0
        protocol.handle_reply(message)
        protocol.maxMessagePayloadSize = inbound
        if message.get("paced"):
            await protocol.transport.producer.writable.wait()

    def _begin_stopping(self, to_restart: bool) -> None:
        self.is_restarting = to_restart and (self.is_restarting or not self._stopping)
        if not self.is_restarting:
            self._listener.close()
        self._stopping = self._stopping or loop.create_task(self._shut_down())

    async def _shut_down(self) -> None:
        self._port.stopListening()
        events.shutting_down.set()
        events.wake_all()
        try:
            requests = [
                each.get("application_instance") for p, each in self.connections.items() if isinstance(p, Request)
            ]
            if running := list(filter(None, requests)):
                await asyncio.wait(running, timeout=LAST_REQUESTS_SECONDS)
            await self._services.stop(keeping_spaces=self.is_restarting)
        finally:
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            if others:
                await asyncio.wait(others, timeout=5)
            reactor.stop()

    def kill_all_applications(self) -> None:
        """Do nothing: `_shut_down` has ended them all, and Daphne's own version fails on a half-sent request."""

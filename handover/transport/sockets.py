"""What every websocket shares: the Origin check, limits, and closing with a reason."""

import asyncio
import json
import logging
from typing import Any
from urllib.parse import parse_qs

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer

from handover.infra.db import db
from handover.lib.token_bucket import TokenBucket
from handover.protocol.errors import Problem
from handover.transport.requests import check_origin

logger = logging.getLogger(__name__)


class Socket(AsyncWebsocketConsumer):
    """A subclass has up to three methods: `admit` checks the caller, in a database thread; `run` sends until the
    socket closes; and `received` takes each message.

    A Problem from any of them ends the socket, with 4000 plus its HTTP status as the close code.
    """

    channel_layer_alias = None  # Hints come through `events`, which joins the layer once for the whole process.
    messages_a_second = 20
    _running: asyncio.Task[None] | None = None
    _ended = False

    def admit(self) -> None:
        raise Problem("not_found")

    async def run(self) -> None: ...

    async def received(self, text: str) -> None:
        raise Problem("invalid", "This socket takes no messages.")

    def header(self, name: str) -> str:
        return next((value.decode("latin-1") for key, value in self.scope["headers"] if key == name.encode()), "")

    def query(self, name: str) -> str:
        return parse_qs(self.scope["query_string"].decode("latin-1")).get(name, [""])[-1]

    async def send_json(self, message: dict[str, Any]) -> None:
        await self.send(text_data=json.dumps(message))

    async def send_paced(self, text: str) -> None:
        """Also wait while the client is behind with its reading. `paced` is an extension of our server's."""
        await self.base_send({"type": "websocket.send", "text": text, "paced": True})

    async def dispatch(self, message: dict[str, Any]) -> None:
        # Channels' own version runs part of each message in a thread that all sockets share, where one slow query
        # stalls them all.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        try:
            check_origin(self.header("origin"), self.header("host"))
            await db(self.admit)
        except Problem as problem:
            await self._refuse(problem)
            return
        self._rate = TokenBucket(self.messages_a_second, burst=self.messages_a_second * 4)
        await self.accept()
        self._running = asyncio.create_task(self._run())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if self._ended:
            return
        try:
            if not self._rate.allows():
                raise Problem("rate_limited", f"This socket takes {self.messages_a_second} messages a second.")
            if text_data is None:
                raise Problem("invalid", "Send JSON text, not binary.")
            await self.received(text_data)
        except Problem as problem:
            await self.end(problem)

    async def disconnect(self, code: int) -> None:
        if self._running:
            self._running.cancel()
            await asyncio.wait([self._running])

    async def end(self, problem: Problem) -> None:
        self._ended = True
        reason = problem.cause.encode()[:120].decode(errors="ignore")  # A close frame has room for 123 bytes.
        await self.close(code=4000 + problem.kind.status, reason=reason)

    async def _refuse(self, problem: Problem) -> None:
        """A program gets 403, with the reason in the status line.

        A browser hides a failed handshake from the page's script. So our pages ask, with `?refusal=close`, for the
        socket to be opened and then closed at once, which carries a code and a reason that they can read.
        """
        if self.query("refusal") == "close":
            await self.accept()
        await self.end(problem)

    async def _run(self) -> None:
        try:
            await self.run()
        except Problem as problem:
            await self.end(problem)
        except Exception:
            logger.exception("%s failed", type(self).__name__)
            await self.end(Problem("internal"))

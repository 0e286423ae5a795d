"""What every websocket shares: the Origin check, limits, and closing with a reason."""

import asyncio
import contextlib
import json
import logging
from collections.abc import Iterator
from importlib import import_module
from typing import Any
from urllib.parse import parse_qs, urlsplit

from channels.consumer import get_handler_name
from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from handover.db import db
from handover.errors import Problem
from handover.models import User
from handover.rates import Rate

logger = logging.getLogger(__name__)


class Socket(AsyncWebsocketConsumer):
    """`admit` decides, in a database thread; `run` sends until the socket closes; `received` takes each message.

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
        # Channels' own version first visits the one thread that all sockets share.
        await getattr(self, get_handler_name(message))(message)

    async def connect(self) -> None:
        try:
            check_origin(self.header("origin"), self.header("host"))
            await db(self.admit)
        except Problem:
            await self.close()
            return
        self._rate = Rate(self.messages_a_second, burst=self.messages_a_second * 4)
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
        reason = problem.cause.encode()[:120].decode(errors="ignore")
        await self.close(code=4000 + problem.kind.status, reason=reason)

    async def _run(self) -> None:
        try:
            await self.run()
        except Problem as problem:
            await self.end(problem)
        except Exception:
            logger.exception("%s failed", type(self).__name__)
            await self.end(Problem("internal"))


@contextlib.contextmanager
def despite_an_outage() -> Iterator[None]:
    """A socket outlives a database or a host that is away for a moment. Its next round tries again."""
    try:
        yield
    except Problem as problem:
        if problem.kind.status != 503:
            raise


def check_origin(origin: str, host: str) -> None:
    """A browser always names its page's origin. Another site's page must not borrow a person's cookie."""
    origin, host = origin.lower(), host.lower()
    if not origin or origin == settings.PUBLIC_URL.lower():
        return
    try:
        same = urlsplit(origin).netloc == host
    except ValueError:
        same = False
    if not same or not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise Problem("forbidden", "This address is not for other sites' pages.")


def signed_in_user(cookie_header: str) -> User:
    request = HttpRequest()
    key = parse_cookie(cookie_header).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise Problem("unauthenticated", "You are not signed in.")
    return user

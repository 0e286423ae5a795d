"""The two ways in which an MCP client stops listening for an answer: it hangs up, or it cancels by a second request.

The SDK notices neither for a server with no sessions, and would let a wait go on to take a task that nobody gets.
"""

import asyncio
import contextlib
import hashlib
import json
from collections.abc import Coroutine, Iterator
from typing import Any, NoReturn, TypeVar

from agents.models import Token
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.protocol.errors import Problem
from handover.usecases.caller import AgentCaller

T = TypeVar("T")
CANCELLED = "notifications/cancelled"


class Connection:
    """Passes one request's ASGI messages on to the SDK, and then listens for the disconnect."""

    def __init__(self, receive: Any, token: Token) -> None:
        self._receive, self._token, self._body = receive, token, bytearray()
        self.hung_up: asyncio.Future[Any] | None = None

    async def receive(self) -> Any:
        if self.hung_up:
            return await asyncio.shield(self.hung_up)
        message = await self._receive()
        self._body += message.get("body", b"")
        if not message.get("more_body"):
            # After the body, the only message that ASGI can still send is the disconnect.
            self.hung_up = asyncio.ensure_future(self._receive())
            if (id := cancelled_id(self._body)) is not None:
                await db(events.publish, cancellation_topic(self._token, id))
        return message

    def close(self) -> None:
        if self.hung_up:
            self.hung_up.cancel()

    @contextlib.contextmanager
    def watching(self, request_id: object, *, can_be_cancelled: bool) -> Iterator[asyncio.Future[None]]:
        """Gives a future that resolves when the client has gone.

        Clients that share a token may use the same ids, so one's cancellation can reach another's call. That is
        harmless only to a wait, which then answers early that it is still pending.
        """
        gone: asyncio.Future[None] = asyncio.get_running_loop().create_future()

        def leave(cause: object) -> None:
            if not gone.done():
                gone.set_result(None)

        assert self.hung_up
        self.hung_up.add_done_callback(leave)
        topics = [cancellation_topic(self._token, request_id)] if can_be_cancelled else []
        with events.listening(leave, *topics):
            yield gone


def cancelled_id(body: bytearray) -> object:
    with contextlib.suppress(ValueError, LookupError, TypeError, RecursionError):
        if CANCELLED.encode() in body and (message := json.loads(body))["method"] == CANCELLED:
            return message["params"]["requestId"]
    return None


def cancellation_topic(token: Token, request_id: object) -> str:
    return f"{token.id}.cancelled.{hashlib.sha256(ascii(request_id).encode()).hexdigest()}"


async def while_present(caller: AgentCaller, work: Coroutine[Any, Any, T]) -> T:
    """Give up a tool once its client has gone. Over MCP no retry can learn its outcome, so it must not act late."""

    async def refuse_when_gone() -> NoReturn:
        assert caller.gone
        await asyncio.shield(caller.gone)
        raise Problem("unavailable", "The client hung up.", outcome="unknown")

    return await first_of(work, refuse_when_gone())

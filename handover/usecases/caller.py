"""The agent that is calling, and the ways in which a use case may wait on its behalf."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, NamedTuple, NoReturn, Protocol, TypeVar

from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Agent, User
from handover.protocol.errors import Problem, ignoring_outages
from handover.spaces.hosts import Hosts

T = TypeVar("T")
RECHECK_SECONDS = 1  # No hint tells of a token that a command has revoked, and a tool can do harm in the meantime.


class Commit(Protocol):
    def __call__(self, action: Callable[[], T], /) -> Awaitable[T]: ...


class PersonCaller(NamedTuple):
    hosts: Hosts
    actor: User


@dataclass(frozen=True)
class AgentCaller:
    hosts: Hosts
    agent: Agent
    # Raises once the token that the agent came with no longer works. It runs in a database thread.
    check_credential: Callable[[], object]
    # Runs an action that changes only the database, and returns its answer. For a request with an Idempotency-Key,
    # this stores the answer in the action's own transaction, or returns the stored one without running the action.
    commit: Commit = db
    # Resolves when the client has hung up.
    gone: asyncio.Future[Any] | None = None

    @property
    def actor(self) -> Agent:
        return self.agent

    @property
    def has_gone(self) -> bool:
        return self.gone is not None and self.gone.done()

    async def wait(self, seconds: float, topic: str, read: Callable[[], T], ready: Callable[[T], object]) -> T:
        """Call `read` at each change to `topic` until its result is ready, the time is up, or the client has gone."""

        def check_and_read() -> T:
            self.check_credential()
            return read()

        loop, wakeup = asyncio.get_running_loop(), events.Wakeup()
        deadline = loop.time() + seconds
        if self.gone:
            self.gone.add_done_callback(wakeup)
        with events.listening(wakeup, topic, events.ACCESS):
            while not ready(result := await db(check_and_read)) and loop.time() < deadline:
                await wakeup.wait(deadline - loop.time())
                if self.has_gone or events.shutting_down.is_set():
                    break
        return result

    async def while_authorised(self, work: Coroutine[Any, Any, T]) -> T:
        """Run something that may take long, such as a tool, and give it up as soon as the token is revoked."""
        return await first_of(work, self._watch_credential())

    async def _watch_credential(self) -> NoReturn:
        wakeup = events.Wakeup()
        with events.listening(wakeup, events.ACCESS):
            try:
                while True:
                    await wakeup.wait(RECHECK_SECONDS)
                    with ignoring_outages():
                        await db(self.check_credential)
            except Problem as problem:
                raise Problem(problem.code, problem.cause, outcome="unknown") from None

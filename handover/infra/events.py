"""Hints that something changed. The database is the truth: a listener subscribes, then reads.

A topic is the id of the thing that changed. A hint reaches this process's listeners directly, and other processes'
through `relay.py`.
"""

import asyncio
import contextlib
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from django.db import transaction

from handover.infra import metrics

Json = dict[str, Any]
Listener = Callable[[Json], object]

FOR_HOSTS = "hosts"  # a change that a host must follow; only the process that made it hears of it
ACCESS = "access"  # somebody lost a right, so sockets must check theirs
# In case a hint was lost, each waiter reads again after some seconds. The more waiters there are, the longer that is.
SOONEST_REREAD, LATEST_REREAD, REREADS_A_SECOND = 6, 120, 10

loop: asyncio.AbstractEventLoop | None = None  # None in a management command
shutting_down = asyncio.Event()  # The server is about to stop, so no request waits any longer.
pass_on: Callable[[Iterable[str], Json], None] | None = None
_listeners: dict[str, set[Listener]] = {}
_waiting: set["Wakeup"] = set()
metrics.WAITERS.set_function(lambda: len(_waiting))


def publish(*topics: str, **hint: Any) -> None:
    """Tell the topics' listeners, once the current transaction has committed."""

    def tell() -> None:
        deliver(topics, hint)
        if pass_on and FOR_HOSTS not in topics:
            pass_on(topics, hint)

    transaction.on_commit(lambda: loop and loop.call_soon_threadsafe(tell), robust=True)


def deliver(topics: Iterable[str], hint: Json) -> None:
    for listener in {each for topic in topics for each in _listeners.get(topic, ())}:
        listener(hint)


def wake_all() -> None:
    for wakeup in {each for listeners in _listeners.values() for each in listeners if isinstance(each, Wakeup)}:
        wakeup()


@contextlib.contextmanager
def listening(listener: Listener, *topics: str) -> Iterator[None]:
    for topic in topics:
        _listeners.setdefault(topic, set()).add(listener)
    try:
        yield
    finally:
        for topic in set(topics):
            _listeners[topic].discard(listener)
            if not _listeners[topic]:
                del _listeners[topic]


class Wakeup:
    """A listener for a loop that reads, sleeps and reads again."""

    def __init__(self) -> None:
        self._woken = asyncio.Event()

    def __call__(self, hint: object = None) -> None:
        self._woken.set()

    async def wait(self, at_most: float = float("inf")) -> None:
        reread = min(max(len(_waiting) / REREADS_A_SECOND, SOONEST_REREAD), LATEST_REREAD)
        # Spread out, so that waiters who began together do not all read again together.
        timer = asyncio.get_running_loop().call_later(min(at_most, reread * random.uniform(0.7, 1.3)), self._woken.set)
        _waiting.add(self)
        try:
            await self._woken.wait()
        finally:
            _waiting.discard(self)
            timer.cancel()
        self._woken.clear()

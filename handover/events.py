"""Hints that something changed. The database is the truth: a listener subscribes, then reads.

A topic is the id of the thing that changed. Each process joins the channel layer once and fans out locally.
"""

import asyncio
import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

from channels.layers import get_channel_layer
from django.db import transaction

from handover.background import Background

Json = dict[str, Any]
Listener = Callable[[Json], object]

GROUP = "handover"
HOSTING = "hosting"  # what the host has to follow
ACCESS = "access"  # somebody lost a right, so sockets must check theirs
REREAD_SECONDS = 6  # a lost hint delays a waiter by about this much

_listeners: dict[str, set[Listener]] = {}
_loop: asyncio.AbstractEventLoop | None = None


def publish(*topics: str, **hint: Any) -> None:
    """Tell the topics' listeners, once the current transaction has committed."""

    def send() -> None:
        if _loop:
            message = {"type": "hint", "topics": topics, "hint": hint}
            asyncio.run_coroutine_threadsafe(get_channel_layer().group_send(GROUP, message), _loop)

    transaction.on_commit(send, robust=True)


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


class Bell:
    """A listener for a loop that reads, sleeps and reads again."""

    def __init__(self) -> None:
        self._rung = asyncio.Event()

    def __call__(self, hint: object = None) -> None:
        self._rung.set()

    async def wait(self, at_most: float = float("inf")) -> None:
        # Spread out, so that waiters who began together do not all read again together.
        seconds = min(at_most, REREAD_SECONDS * random.uniform(0.7, 1.3))
        timer = asyncio.get_running_loop().call_later(seconds, self._rung.set)
        try:
            await self._rung.wait()
        finally:
            timer.cancel()
        self._rung.clear()


async def start(background: Background) -> None:
    global _loop
    layer = get_channel_layer()
    channel = await layer.new_channel()

    async def join() -> None:
        await layer.group_add(GROUP, channel)

    async def fan_out() -> None:
        while True:
            message = await layer.receive(channel)
            for listener in {each for topic in message["topics"] for each in _listeners.get(topic, ())}:
                asyncio.get_running_loop().call_soon(listener, message["hint"])

    await join()
    background.every(60, join)  # A layer forgets a group's members after a while.
    background.start(fan_out())
    _loop = asyncio.get_running_loop()

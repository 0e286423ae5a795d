"""Carries hints between web processes, over Channels' layer. Each process joins it once.

Redis may drop a message, and a process may die before it sends one. So each process numbers its messages and sends a
heartbeat. A gap in the numbers, or a heartbeat that stops, makes every waiter in this process read again.
"""

import asyncio
import itertools
import logging
import secrets
import time
from collections import deque
from collections.abc import Iterable

from channels.layers import get_channel_layer
from redis import RedisError

from handover.infra import events
from handover.lib.background import BackgroundTasks, keeps_running

logger = logging.getLogger(__name__)

GROUP = "handover"
HEARTBEAT_SECONDS, SILENCE_SECONDS = 1, 4
MAX_UNSENT = 10_000


class Relay:
    def __init__(self) -> None:
        self._layer = get_channel_layer()
        self._name = secrets.token_hex(8)
        self._numbers = itertools.count(1)
        self._unsent: deque[events.Json] = deque(maxlen=MAX_UNSENT)
        self._has_unsent = asyncio.Event()
        self._heard: dict[str, tuple[int, float]] = {}  # each other process's last number, and when

    def start(self, background: BackgroundTasks) -> None:
        events.pass_on = self._queue
        background.start(self._send())
        background.start(self._receive())
        background.every(HEARTBEAT_SECONDS, self._heartbeat)

    def _queue(self, topics: Iterable[str], hint: events.Json) -> None:
        about = {"type": "hint", "from": self._name, "number": next(self._numbers)}
        self._unsent.append(about | {"topics": list(topics), "hint": hint})
        self._has_unsent.set()

    async def _heartbeat(self) -> None:
        self._queue([], {})
        for name, (_, at) in list(self._heard.items()):
            if time.monotonic() - at > SILENCE_SECONDS:
                del self._heard[name]
                events.wake_all()

    @keeps_running
    async def _send(self) -> None:
        failing = False
        while await self._has_unsent.wait():
            self._has_unsent.clear()
            try:
                while self._unsent:
                    await self._layer.group_send(GROUP, self._unsent.popleft())
                failing = False
            except (RedisError, OSError) as error:
                self._unsent.clear()
                if not failing:
                    logger.warning("Redis cannot be reached, so other processes hear of changes late: %s", error)
                failing = True

    @keeps_running
    async def _receive(self) -> None:
        while True:
            try:
                channel = await self._layer.new_channel()
                await self._layer.group_add(GROUP, channel)
                break
            except (RedisError, OSError):
                await asyncio.sleep(HEARTBEAT_SECONDS)
        await self._deliver_from(channel)

    @keeps_running
    async def _deliver_from(self, channel: str) -> None:
        while True:
            message = await self._layer.receive(channel)
            if message["from"] != self._name:
                last, _ = self._heard.get(message["from"], (0, 0))
                self._heard[message["from"]] = (message["number"], time.monotonic())
                if message["number"] != last + 1:
                    events.wake_all()
                events.deliver(message["topics"], message["hint"])

"""The messages on their way to one client, in order and within a limit."""

import asyncio
import json
from collections import deque

from handover.host.page.secrets.secrets import Secrets
from handover.protocol.errors import Problem
from handover.protocol.host import Json

MAX_WAITING_BYTES = 64 * 1024 * 1024


class Outbox:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._waiting: deque[bytes] = deque()
        self._size = 0
        self._ending: Problem | None = None
        self._wake = asyncio.Event()

    def put(self, message: bytes | Json) -> None:
        if self._ending:
            return
        raw = message if isinstance(message, bytes) else json.dumps(message).encode()
        if self._size > MAX_WAITING_BYTES:
            self._waiting.clear()
            self.end(Problem("too_large", f"This client has left {MAX_WAITING_BYTES >> 20} MiB unread."))
            return
        self._waiting.append(raw)
        self._size += len(raw)
        self._wake.set()

    def end(self, why: Problem) -> None:
        self._ending = self._ending or why
        self._wake.set()

    async def get(self) -> str:
        """The next message. After the last one, this raises the reason for the end."""
        while not self._waiting:
            if self._ending:
                raise self._ending
            self._wake.clear()
            await self._wake.wait()
        raw = self._waiting.popleft()
        self._size -= len(raw)
        return self._secrets.in_json(raw.decode(errors="replace"))

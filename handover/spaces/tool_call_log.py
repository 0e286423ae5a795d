"""Records tool calls a few at a time, in the background, so that no call waits for the disk."""

import asyncio

from handover.actions.spaces import tool_calls
from handover.infra.db import db
from handover.lib.background import BackgroundTasks
from handover.models import Space, Task, ToolCall
from handover.protocol.errors import Problem

FLUSH_SECONDS = 0.25


class ToolCallLog:
    def __init__(self) -> None:
        self._unsaved: dict[str, ToolCall] = {}
        self._running: dict[str, ToolCall] = {}
        self._background = BackgroundTasks()
        self._flushing: asyncio.Task[None] | None = None
        self._stopping = False

    def add(self, name: str, task: Task, space: Space | None, status: str) -> ToolCall:
        call = ToolCall(id=ToolCall.new_id(), conversation_id=task.conversation_id, task=task, space=space, name=name)
        self.set_status(call, status)
        return call

    def set_status(self, call: ToolCall, status: str) -> None:
        call.status = status
        self._unsaved[call.id] = call
        if status == "running":
            self._running[call.id] = call
        else:
            self._running.pop(call.id, None)
        if self._flushing is None or self._flushing.done():
            self._flushing = self._background.start(self._flush())

    async def stop(self) -> None:
        """Save what is left. Calls that are still running are about to be cut short with this process."""
        self._stopping = True
        for call in list(self._running.values()):
            self.set_status(call, "interrupted")
        await self._background.finish()

    async def _flush(self) -> None:
        while self._unsaved:
            await asyncio.sleep(FLUSH_SECONDS)
            calls, self._unsaved = self._unsaved, {}
            try:
                await db(tool_calls.record_tool_calls, calls=calls.values())
            except Problem:
                if self._stopping:
                    raise
                self._unsaved = calls | self._unsaved  # The database is away or full. The next round tries again.

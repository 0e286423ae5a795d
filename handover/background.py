"""Background tasks that have an owner: kept alive, logged when they fail, and awaited at the end."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")
logger = logging.getLogger(__name__)


class Background:
    def __init__(self) -> None:
        self._tasks: set[asyncio.Task[Any]] = set()

    def __len__(self) -> int:
        return len(self._tasks)

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work, name=getattr(work, "__qualname__", None))
        self._tasks.add(task)
        task.add_done_callback(self._ended)
        return task

    def every(self, seconds: float, work: Callable[[], Awaitable[object]]) -> None:
        """Run `work` again and again. One failure does not stop the next round."""

        async def repeat() -> None:
            while True:
                await asyncio.sleep(seconds)
                try:
                    await work()
                except Exception:
                    logger.exception("%s failed", work.__qualname__)

        self.start(repeat())

    async def finish(self) -> None:
        """Wait for the running tasks to end by themselves."""
        await asyncio.gather(*(self._tasks - {asyncio.current_task()}), return_exceptions=True)

    async def stop(self) -> None:
        for task in self._tasks - {asyncio.current_task()}:
            task.cancel()
        await self.finish()

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and task.exception():
            logger.error("%s failed", task.get_name(), exc_info=task.exception())

"""Background tasks that have an owner: kept alive, logged when they fail, and awaited at the end."""

import asyncio
import functools
import logging
from collections.abc import Awaitable, Callable, Collection, Coroutine
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")
logger = logging.getLogger(__name__)

RESTART_SECONDS = 1


class ExpectedError(Exception):
    """A failure that is no bug, such as a server being down. It is logged as one line, without a traceback."""


def keeps_running(loop: Callable[P, Awaitable[None]]) -> Callable[P, Coroutine[Any, Any, None]]:
    """For a loop whose end nobody would notice. After an error, that is logged and the loop is started again."""

    @functools.wraps(loop)
    async def run(*args: P.args, **kwargs: P.kwargs) -> None:
        while True:
            try:
                return await loop(*args, **kwargs)
            except ExpectedError as error:
                logger.warning("%s must wait: %s", loop.__qualname__, error)
            except Exception:
                logger.exception("%s failed, and is started again", loop.__qualname__)
            await asyncio.sleep(RESTART_SECONDS)

    return run


class BackgroundTasks:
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
                except ExpectedError as error:
                    logger.warning("%s must wait: %s", work.__qualname__, error)
                except Exception:
                    logger.exception("%s failed", work.__qualname__)

        self.start(repeat())

    async def finish(self) -> None:
        """Wait for the running tasks to end by themselves."""
        await asyncio.gather(*(self._tasks - {asyncio.current_task()}), return_exceptions=True)

    async def stop(self) -> None:
        await cancel(self._tasks - {asyncio.current_task()})

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if isinstance(error := not task.cancelled() and task.exception(), ExpectedError):
            logger.warning("%s failed: %s", task.get_name(), error)
        elif error:
            logger.error("%s failed", task.get_name(), exc_info=error)


async def cancel(tasks: Collection[asyncio.Task[Any]]) -> None:
    """Cancel the tasks and wait until they have ended.

    The cancellation is repeated, because Python 3.11's `asyncio.wait_for`, which libraries use too, can swallow one.
    """
    while tasks:
        for task in tasks:
            task.cancel()
        _, tasks = await asyncio.wait(tasks, timeout=3)


async def first_of(*works: Coroutine[Any, Any, T]) -> T:
    """Run the coroutines together until one ends, and cancel the others. Returns its result, or raises its error."""
    tasks = [asyncio.create_task(work) for work in works]
    for task in tasks:
        # asyncio logs every error that nobody has looked at. A callback looks even if this call is itself cancelled.
        task.add_done_callback(lambda ended: ended.cancelled() or ended.exception())
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        await cancel([task for task in tasks if not task.done()])
    return next(task for task in tasks if task in done).result()

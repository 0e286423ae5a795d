"""One body of code for both clients.

Each operation is written once, as a coroutine. The sync client's I/O blocks instead of suspending, so its
coroutines run to their end in one step, with no event loop and no thread.
"""

import functools
import time
from collections.abc import Callable, Coroutine
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, overload

import anyio
import httpx

P = ParamSpec("P")
T = TypeVar("T")


class Sync:
    def __init__(self, **options: Any) -> None:
        self.http = httpx.Client(**options)

    async def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        return self.http.request(method, url, **options)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def close(self) -> None:
        self.http.close()

    def run(self, work: Coroutine[Any, Any, Any]) -> Any:
        try:
            work.send(None)
        except StopIteration as end:
            return end.value
        work.close()
        raise TypeError("Client cannot wait for an async function. Use AsyncClient.")


class Async:
    def __init__(self, **options: Any) -> None:
        self.http = httpx.AsyncClient(**options)

    async def request(self, method: str, url: str, **options: Any) -> httpx.Response:
        return await self.http.request(method, url, **options)

    async def sleep(self, seconds: float) -> None:
        await anyio.sleep(seconds)

    async def close(self) -> None:
        await self.http.aclose()

    def run(self, work: Coroutine[Any, Any, Any]) -> Any:
        return work


Mode = TypeVar("Mode", bound=Sync | Async)


class Runs(Generic[Mode]):
    _mode: Mode


class operation(Generic[P, T]):
    """A method that returns its result in the sync client, and a coroutine in the async one."""

    def __init__(self, body: Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]) -> None:
        self.body = body
        self.__doc__ = body.__doc__

    @overload
    def __get__(self, owner: None, cls: type) -> Callable[Concatenate[Any, P], Coroutine[Any, Any, T]]: ...
    @overload
    def __get__(self, owner: Runs[Sync], cls: type) -> Callable[P, T]: ...
    @overload
    def __get__(self, owner: Runs[Async], cls: type) -> Callable[P, Coroutine[Any, Any, T]]: ...
    def __get__(self, owner: Any, cls: type) -> Any:
        """On the class it is the coroutine function, which is how one operation calls another."""
        if owner is None:
            return self.body
        body = self.body.__get__(owner)
        return functools.wraps(body)(lambda *args, **kwargs: owner._mode.run(body(*args, **kwargs)))


class fetched(Generic[T]):
    """The same for a property."""

    def __init__(self, body: Callable[[Any], Coroutine[Any, Any, T]]) -> None:
        self.body = body
        self.__doc__ = body.__doc__

    @overload
    def __get__(self, owner: None, cls: type) -> "fetched[T]": ...
    @overload
    def __get__(self, owner: Runs[Sync], cls: type) -> T: ...
    @overload
    def __get__(self, owner: Runs[Async], cls: type) -> Coroutine[Any, Any, T]: ...
    def __get__(self, owner: Any, cls: type) -> Any:
        return self if owner is None else owner._mode.run(self.body(owner))

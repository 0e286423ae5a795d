"""Makes both ends of a link from the one interface in `protocol/host.py`, so that no call is written out again."""

import dataclasses
import functools
import inspect
from collections.abc import Awaitable, Callable
from types import UnionType
from typing import Any, get_args, get_type_hints

from handover.protocol.host import Json

Method = Callable[..., Awaitable[Any]]
declared_types = functools.cache(get_type_hints)


def method_names(interface: type) -> list[str]:
    return [name for name, _ in inspect.getmembers(interface, inspect.iscoroutinefunction)]


def from_plain(declarer: object, fields: Json) -> Json:
    """The arguments of a function or a dataclass, with each dictionary turned into the dataclass that it declares."""
    shapes = declared_types(declarer)
    return {name: in_shape(shapes[name], value) for name, value in fields.items()}


def in_shape(declared: Any, value: Any) -> Any:
    for shape in get_args(declared) if isinstance(declared, UnionType) else [declared]:
        if isinstance(shape, type) and dataclasses.is_dataclass(shape) and value is not None:
            return shape(**from_plain(shape, value))
    return value


def exposed(target: object, interface: type) -> dict[str, Method]:
    """The methods of `target` that `interface` declares, taking their arguments as they come over the wire."""

    def taking_plain_data(name: str) -> Method:
        return lambda **args: getattr(target, name)(**from_plain(getattr(interface, name), args))

    return {name: taking_plain_data(name) for name in method_names(interface)}


class StandIn:
    """Has each method of `interface`, and hands every call to `_send` with its arguments by name."""

    interface: type

    async def _send(self, method: str, args: Json) -> Any:
        raise NotImplementedError

    def __getattr__(self, name: str) -> Any:
        signature = inspect.signature(getattr(self.interface, name))

        async def call(*args: Any, **named: Any) -> Any:
            arguments = signature.bind(self, *args, **named).arguments
            del arguments["self"]
            return await self._send(name, arguments)

        setattr(self, name, call)
        return call

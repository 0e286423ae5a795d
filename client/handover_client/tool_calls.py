"""Calling a space's tools by name, alone or in a batch. `tools.py` adds a method for each."""

from collections.abc import Sequence
from typing import Any

from handover_client.api import Json, Resource
from handover_client.modes import Mode, operation


class ToolCalls(Resource[Mode]):
    _path: str

    async def _call(self, name: str, /, **args: Any) -> Json:
        return await self._api.post(f"{self._path}/tools/{name}", **args)

    async def _read(self, name: str, /, **args: Any) -> Json:
        return await self._api.read(f"{self._path}/tools/{name}", **args)

    @operation
    async def call(self, tool: str, /, **args: Any) -> Json:
        """Any tool, by its name."""
        return await self._call(tool, **args)

    @operation
    async def batch(self, calls: Sequence[tuple[str, Json]]) -> list[Json]:
        """Several tools in one request. The first failure is raised, with `results` so far in its `problem`."""
        return (await self._batch(calls))["results"]

    @operation
    async def batch_as_text(self, calls: Sequence[tuple[str, Json]], *, max_bytes: int | None = None) -> Json:
        """A batch for a model: `text` says what came of it, with `changes`, and `results` has any pictures.

        A failure's `problem` has both too.
        """
        return await self._batch(calls, changes=True, as_text=True, max_bytes=max_bytes)

    async def _batch(self, calls: Sequence[tuple[str, Json]], **options: Any) -> Json:
        steps = [{"tool": tool, "args": args} for tool, args in calls]
        return await self._api.post(f"{self._path}/batch", calls=steps, **options)

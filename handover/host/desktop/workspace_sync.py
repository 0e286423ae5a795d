"""Keeps a space's files in step with its workspace."""

import asyncio
import contextlib
import itertools
import os
import secrets
import stat
import time
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path, PurePosixPath

from handover.host.desktop.workspace import WORKSPACE, Workspace
from handover.host.page.files.files import Files
from handover.lib import disk_reserve
from handover.lib.disk_reserve import ReserveError
from handover.protocol import limits
from handover.protocol.errors import Problem

DEPTH, MAX_FILES = 2, 200
AT_REST_SECONDS = 1
Version = tuple[int, int, int]


def version(found: os.stat_result) -> Version:
    return found.st_ino, found.st_size, found.st_mtime_ns


class WorkspaceSync:
    def __init__(self, workspace: Workspace, files: Files, remove: Callable[[str], Awaitable[None]]) -> None:
        self._workspace = workspace
        self._files = files
        self._remove = remove
        self._known: dict[str, Version] = {}
        self._busy = asyncio.Lock()
        files.on_give.append(self._put)

    async def follow(self) -> None:
        """Store the files that have changed, except those that are still being written."""
        await self.catch_up(AT_REST_SECONDS)

    async def catch_up(self, at_rest: float = 0) -> None:
        async with self._busy:
            listed = await asyncio.to_thread(self._list)
            with contextlib.suppress(Problem):  # The next round tries again.
                for path in self._known.keys() - listed.keys():
                    await self._remove(path)
                    del self._known[path]
                for path, found in listed.items():
                    if self._known.get(path) != version(found) and abs(time.time() - found.st_mtime) >= at_rest:
                        with contextlib.suppress(ReserveError):  # It is stored once there is room.
                            await self._store(path, found.st_size)
                            self._known[path] = version(found)

    def _list(self) -> dict[str, os.stat_result]:
        plain = (
            (path, found)
            for path, found in self._workspace.walk(DEPTH, hidden=False)
            if stat.S_ISREG(found.st_mode) and found.st_size <= limits.FILE_BYTES and path.isprintable()
        )
        return dict(itertools.islice(plain, MAX_FILES))

    async def _store(self, path: str, size: int) -> None:
        # For a moment there are three more copies: this one, one on its way to the web process, and the stored one.
        disk_reserve.require_room(self._workspace.path, 3 * size)
        copy = self._workspace.path.parent / secrets.token_hex(8)
        try:
            await asyncio.to_thread(self._copy, path, copy)
            stored = await self._files.store(PurePosixPath(path).name, copy, path, "")
            self._files.offer(stored["id"], WORKSPACE / path, partial(self._workspace.open, path))
        except ReserveError:
            raise
        except OSError:
            pass
        except Problem as problem:
            if problem.code != "too_large":
                raise
        finally:
            copy.unlink(missing_ok=True)

    def _copy(self, path: str, copy: Path) -> None:
        with self._workspace.open(path) as file:
            disk_reserve.copy(file, copy, most=limits.FILE_BYTES + 1)

    async def _put(self, name: str, source: Path) -> None:
        async with self._busy:
            try:
                self._known[name] = version(await asyncio.to_thread(self._workspace.put, name, source))
            except ReserveError:
                raise
            except OSError:
                pass  # A folder in the workspace has the file's name.

"""The files of one browser: what it downloads, and what it has been given to upload."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Protocol

from handover.host.cdp import Pipe, Session
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json

MAX_AT_ONCE = 20
Store = Callable[[str, Path, str], Awaitable[Json]]  # its name, its content, and its path in a workspace


class Folders(Protocol):
    """Where a browser's files are. Every runtime provides these."""

    folder: Path  # The browser cannot write here, only in some of its subfolders.
    downloads: Path
    uploads: Path

    def as_seen_inside(self, path: Path) -> Path: ...


@dataclass
class Download:
    name: str
    # The stored file, or `error`.
    outcome: asyncio.Future[Json]

    def as_json(self) -> Json:
        if not self.outcome.done():
            return {"name": self.name, "state": "in_progress"}
        outcome = self.outcome.result()
        return {"name": self.name, "state": "failed" if "error" in outcome else "done", **outcome}


class Files:
    store: Store

    def __init__(self, pipe: Pipe, folders: Folders) -> None:
        self.on_give: Callable[[str, Path], Awaitable[None]] | None = None
        self.on_download: list[Callable[[Download], object]] = []
        # These get Chromium's own download events, to pass on to agents' CDP clients.
        self.on_report: list[Callable[[str, Json], object]] = []
        self._pipe = pipe
        self._folders = folders
        self._background = BackgroundTasks()
        self._running: dict[str, Download] = {}
        self._given: dict[str, Path] = {}
        pipe.on("Browser.downloadWillBegin", self._began)
        pipe.on("Browser.downloadProgress", self._progressed)
        for method in ("Browser.downloadWillBegin", "Browser.downloadProgress"):
            pipe.on(method, partial(self._report, method))

    async def start(self) -> None:
        folder = str(self._folders.as_seen_inside(self._folders.downloads))
        await self._pipe.root.send(
            "Browser.setDownloadBehavior", behavior="allowAndName", downloadPath=folder, eventsEnabled=True
        )

    async def close(self) -> None:
        await self._background.finish()

    async def give(self, id: str, name: str, content: IO[bytes]) -> None:
        """Let this browser upload a stored file. `name` is a safe file name."""
        path = self._folders.uploads / id / name
        path.parent.mkdir(exist_ok=True)
        with path.open("wb") as copy:
            await asyncio.to_thread(shutil.copyfileobj, content, copy)
        self.offer(id, self._folders.as_seen_inside(path))
        if self.on_give:
            await self.on_give(name, path)

    def offer(self, id: str, inside: Path) -> None:
        self._given[id] = inside

    def find(self, id_or_name: str) -> Path:
        """The browser's path to a file that it was given. No other path is ever passed to it."""
        named = [path for id, path in self._given.items() if id_or_name in (id, path.name)]
        if not named:
            raise invalid("paths", "Each must be the id or name of one of this space's files. Upload it first")
        return named[-1]

    def _report(self, method: str, _: Session, event: Json) -> None:
        for listener in self.on_report:
            listener(method, {name: value for name, value in event.items() if name != "filePath"})

    def _began(self, _: Session, event: Json) -> None:
        download = Download(event["suggestedFilename"], asyncio.get_running_loop().create_future())
        self._running[event["guid"]] = download
        if len(self._running) > MAX_AT_ONCE:
            self._fail(event["guid"], f"A space may run {MAX_AT_ONCE} downloads at once.")
        for listener in self.on_download:
            listener(download)

    def _progressed(self, _: Session, event: Json) -> None:
        guid = event["guid"]
        if guid not in self._running:
            return
        if max(event["receivedBytes"], event["totalBytes"]) > limits.FILE_BYTES:
            self._fail(guid, f"A file may have {limits.FILE_BYTES >> 20} MiB.")
        elif event["state"] == "canceled":
            self._fail(guid, "The download was interrupted.")
        elif event["state"] == "completed":
            self._background.start(self._keep(self._running.pop(guid), self._folders.downloads / Path(guid).name))

    def _fail(self, guid: str, reason: str) -> None:
        self._pipe.root.send("Browser.cancelDownload", guid=guid)
        self._running.pop(guid).outcome.set_result({"error": reason})
        (self._folders.downloads / Path(guid).name).unlink(missing_ok=True)

    async def _keep(self, download: Download, path: Path) -> None:
        # Move the file out of the browser's folder first, so that it cannot be swapped for a link to a file of the
        # server's.
        taken = self._folders.folder / path.name
        try:
            path.rename(taken)
            if taken.is_symlink() or not taken.is_file():
                raise Problem("tool_failed", "The download is not a file.")
            stored = await self.store(download.name, taken, "")
            with taken.open("rb") as content:
                await self.give(stored["id"], stored["name"], content)
            download.outcome.set_result(stored)
        except (Problem, OSError) as error:
            reason = error.cause if isinstance(error, Problem) else f"It could not be stored: {error.strerror}."
            download.outcome.set_result({"error": reason})
        finally:
            taken.unlink(missing_ok=True)

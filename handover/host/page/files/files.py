"""The files of one browser: what it downloads, and what it has been given to upload."""

import asyncio
import contextlib
import itertools
import os
import secrets
import shutil
import unicodedata
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple, Protocol

from handover.host.cdp import CdpError, Pipe, Session
from handover.host.page.files.charsets import Charsets
from handover.lib import disk_reserve
from handover.lib.background import BackgroundTasks, cancel
from handover.lib.disk_reserve import ReserveError
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json

MAX_AT_ONCE = 20
FOLDER_DEPTH = 16
ROOM_SECONDS = 0.02  # Chromium reports a download's progress only twice a second, which is too late for a fast one.
Store = Callable[[str, Path, str, str], Awaitable[Json]]  # its name, content, path in a workspace, and charset


class Folders(Protocol):
    """Where a browser's files are. Every runtime provides these."""

    folder: Path  # The browser cannot write here, only in some of its subfolders.
    downloads: Path
    uploads: Path

    def as_seen_inside(self, path: Path) -> Path: ...


@dataclass(eq=False)
class Download:
    name: str
    # The stored file, or `error`.
    outcome: asyncio.Future[Json]
    charset: str = ""  # as its site declared it

    def as_json(self) -> Json:
        if not self.outcome.done():
            return {"name": self.name, "state": "in_progress"}
        outcome = self.outcome.result()
        return {"name": self.name, "state": "failed" if "error" in outcome else "done", **outcome}


class Given(NamedTuple):
    id: str
    inside: Path  # where the browser finds it
    open: Callable[[], IO[bytes]]
    charset: str


def copy_to(path: Path, content: IO[bytes]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # It may be a link to a stored file, which must not be written through.
    disk_reserve.copy(content, path, most=limits.FILE_BYTES)


def why_not_stored(error: Problem | OSError) -> str:
    if isinstance(error, Problem):
        return error.cause
    return error.CAUSE if isinstance(error, ReserveError) else f"It could not be stored: {error.strerror}."


def is_plain_name(name: str) -> bool:
    return bool(name.strip(".")) and name.isprintable() and len(name.encode()) <= 200


class Files:
    def __init__(self, pipe: Pipe, folders: Folders, store: Store, stored_in: Path | None = None) -> None:
        """`stored_in` is the space's folder in the file store, if that is on this machine."""
        self.store, self._stored_in = store, stored_in
        self.on_give: list[Callable[[str, Path], Awaitable[None]]] = []
        self.on_download: list[Callable[[Download], object]] = []
        # These get Chromium's own download events, to pass on to agents' CDP clients.
        self.on_report: list[Callable[[str, Json], object]] = []
        self._pipe = pipe
        self._folders = folders
        self._charsets = Charsets(pipe)
        self._background = BackgroundTasks()
        self._watching: asyncio.Task[None] | None = None
        self._keeping = asyncio.Lock()
        self._running: dict[str, Download] = {}
        self._given: dict[str, Given] = {}
        self._last_folder: Path | None = None
        pipe.on("Browser.downloadWillBegin", self._began)
        pipe.on("Browser.downloadProgress", self._progressed)
        for method in ("Browser.downloadWillBegin", "Browser.downloadProgress"):
            pipe.on(method, partial(self._report, method))

    def start(self) -> asyncio.Future[Json]:
        folder = str(self._folders.as_seen_inside(self._folders.downloads))
        behaviour = {"behavior": "allowAndName", "downloadPath": folder, "eventsEnabled": True}
        return self._pipe.root.send("Browser.setDownloadBehavior", **behaviour, **self._pipe.context)

    async def close(self) -> None:
        await cancel([self._watching] if self._watching else [])
        await self._background.finish()

    async def give(self, id: str, name: str, content: IO[bytes], charset: str) -> None:
        """Let this browser upload a stored file. `name` is a safe file name."""
        path = self._folders.uploads / id / name
        try:
            await asyncio.to_thread(self._link_or_copy, id, path, content)
            for listener in self.on_give:
                await listener(name, path)
        except ReserveError as error:
            path.unlink(missing_ok=True)
            raise Problem("storage_full", error.CAUSE) from None
        self.offer(id, self._folders.as_seen_inside(path), lambda: path.open("rb"), charset)

    def _link_or_copy(self, id: str, path: Path, content: IO[bytes]) -> None:
        """A file that is stored on the same disk takes no further room. A box cannot write to its uploads."""
        path.parent.mkdir(parents=True, exist_ok=True)
        for stored in self._stored_in.glob(f"{id}-*") if self._stored_in else ():
            with contextlib.suppress(OSError):  # The store may be on another disk.
                # A web process that was killed while it stored this file has left a shorter one beside it.
                if stored.stat().st_size == os.fstat(content.fileno()).st_size:
                    path.hardlink_to(stored)
                    return
        copy_to(path, content)

    def offer(self, id: str, inside: Path, open: Callable[[], IO[bytes]], charset: str = "") -> None:
        self._given[id] = Given(id, inside, open, charset)

    def given(self, id_or_name: str, field: str = "paths") -> Given:
        """The newest of the space's files with this id or name."""
        for spelling in (str, lambda text: unicodedata.normalize("NFC", text).strip().casefold()):
            if named := [
                each for each in self._given.values() if spelling(id_or_name) in (each.id, spelling(each.inside.name))
            ]:
                return named[-1]
        if id_or_name.lower().startswith(("http://", "https://")):  # Small models make this mistake.
            raise invalid(field, "That is a web address, not a file. Open it with navigate, and read it with snapshot")
        raise invalid(field, "Not the id or name of one of this space's files. List them, or upload it first")

    def find(self, id_or_name: str) -> Path:
        """The browser's path to a file that it was given. No other path is ever passed to it."""
        return self.given(id_or_name).inside

    async def as_folder(self, names: list[str], paths: list[str]) -> Path:
        """The browser's path to a new folder of these files. `paths` are their places, as "Photos/May/a.jpg"."""
        files, parent = [self.given(name) for name in names], self._folders.uploads / secrets.token_hex(8)
        places = [[part for part in path.split("/")[:-1] if is_plain_name(part)][:FOLDER_DEPTH] for path in paths]
        folder = parent / (places[0][0] if places and places[0] else "files")
        if self._last_folder:  # Only one is kept, so that choosing folders cannot fill the disk.
            await asyncio.to_thread(shutil.rmtree, self._last_folder, ignore_errors=True)
        self._last_folder = parent
        for file, place in zip(files, itertools.chain(places, itertools.repeat([])), strict=False):
            try:
                with file.open() as content:
                    path = folder.joinpath(*place[1:], file.inside.name)
                    await asyncio.to_thread(self._link_or_copy, file.id, path, content)
            except ReserveError as error:
                raise Problem("storage_full", error.CAUSE) from None
            except OSError:
                continue  # It has left the workspace, or a folder has its name.
        return self._folders.as_seen_inside(folder)

    def add(self, name: str, chunks: AsyncIterator[bytes], *, announce: bool = True) -> Download:
        """Keep something that the host has made or taken from a page, as if it had been downloaded."""
        download = Download(name, asyncio.get_running_loop().create_future())
        if len(self._background) >= MAX_AT_ONCE:
            download.outcome.set_result({"error": f"A space may run {MAX_AT_ONCE} downloads at once."})
        else:
            self._background.start(self._write_and_keep(download, chunks))
        for listener in self.on_download if announce else ():
            listener(download)
        return download

    async def _write_and_keep(self, download: Download, chunks: AsyncIterator[bytes]) -> None:
        path = self._folders.folder / secrets.token_hex(8)
        try:
            with path.open("wb") as file:
                async for chunk in chunks:
                    if file.tell() + len(chunk) > limits.FILE_BYTES:
                        raise Problem("too_large", f"A file may have {limits.FILE_BYTES >> 20} MiB.")
                    disk_reserve.require_room(path.parent, len(chunk))
                    file.write(chunk)
        except (Problem, CdpError, OSError) as error:
            path.unlink(missing_ok=True)
            reason = why_not_stored(error) if isinstance(error, Problem | ReserveError) else "It was interrupted."
            download.outcome.set_result({"error": reason})
        else:
            await self._keep(download, path)

    def _report(self, method: str, _: Session, event: Json) -> None:
        for listener in self.on_report:
            listener(method, {name: value for name, value in event.items() if name != "filePath"})

    def _began(self, _: Session, event: Json) -> None:
        download = Download(event["suggestedFilename"], asyncio.get_running_loop().create_future())
        download.charset = self._charsets.take(event["url"])
        self._running[event["guid"]] = download
        if len(self._running) > MAX_AT_ONCE:
            self._fail(event["guid"], f"A space may run {MAX_AT_ONCE} downloads at once.")
        if not self._watching or self._watching.done():
            self._watching = asyncio.create_task(self._watch_room())
        for listener in self.on_download:
            listener(download)

    async def _watch_room(self) -> None:
        while self._running:
            if disk_reserve.room(self._folders.folder) <= 0:
                for guid in list(self._running):
                    self._fail(guid, ReserveError.CAUSE)
            await asyncio.sleep(ROOM_SECONDS)

    def _progressed(self, _: Session, event: Json) -> None:
        guid = event["guid"]
        if guid not in self._running:
            if event["state"] == "completed":  # It was refused, but had ended before Chromium could cancel it.
                (self._folders.downloads / Path(guid).name).unlink(missing_ok=True)
            return
        if max(event["receivedBytes"], event["totalBytes"]) > limits.FILE_BYTES:
            self._fail(guid, f"A file may have {limits.FILE_BYTES >> 20} MiB.")
        elif event["totalBytes"] - event["receivedBytes"] > disk_reserve.room(self._folders.folder):
            self._fail(guid, ReserveError.CAUSE)
        elif event["state"] == "canceled":
            self._fail(guid, "The download was interrupted.")
        elif event["state"] == "completed":
            self._background.start(self._keep(self._running.pop(guid), self._folders.downloads / Path(guid).name))

    def _fail(self, guid: str, reason: str) -> None:
        self._pipe.root.send("Browser.cancelDownload", guid=guid, **self._pipe.context)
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
            async with self._keeping:  # One at a time, so that the room which each has found is still there.
                # For a moment there are two more copies: one on its way to the web process, and the stored one.
                disk_reserve.require_room(taken.parent, 2 * taken.stat().st_size)
                stored = await self.store(download.name, taken, "", download.charset)
                with taken.open("rb") as content:
                    await self.give(stored["id"], stored["name"], content, download.charset)
            download.outcome.set_result(stored)
        except (Problem, OSError) as error:
            download.outcome.set_result({"error": why_not_stored(error)})
        finally:
            taken.unlink(missing_ok=True)

"""A desktop's folder. Programs in the sandboxes own what is in it, so no link in it is ever followed."""

import base64
import contextlib
import io
import itertools
import os
import secrets
import shutil
import stat
import zipfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import BinaryIO

WORKSPACE = Path("/workspace")
MAX_BYTES = 1024 * 1024 * 1024
MAX_ENTRIES, MAX_DEPTH = 50_000, 64
MAX_KEPT_BYTES, MAX_KEPT_UNPACKED = 10 * 1024 * 1024, 200 * 1024 * 1024
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class Workspace:
    """All of its methods block, so call them in a thread."""

    def __init__(self, space_folder: Path) -> None:
        self.path = space_folder / "workspace"
        self.path.mkdir()

    def walk(self, depth: int = MAX_DEPTH, *, hidden: bool = True) -> Iterator[tuple[str, os.stat_result]]:
        """A folder's own entries come before those of its subfolders."""

        def below(name: str | Path, parent: int | None, prefix: str, left: int) -> Iterator[tuple[str, os.stat_result]]:
            with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
                cleanup.callback(os.close, folder := os.open(name, FOLDER, dir_fd=parent))
                folders = []
                for entry in cleanup.enter_context(os.scandir(folder)):
                    with contextlib.suppress(FileNotFoundError):
                        if hidden or not entry.name.startswith("."):
                            yield prefix + entry.name, (found := entry.stat(follow_symlinks=False))
                            folders += [entry.name] if left and stat.S_ISDIR(found.st_mode) else []
                for each in folders:
                    yield from below(each, folder, f"{prefix}{each}/", left - 1)

        # Keep counting well past the limit, so that a workspace that is already full can be seen to grow.
        return itertools.islice(below(self.path, None, "", depth), 10 * MAX_ENTRIES)

    def fullness(self) -> float:
        """How full the workspace is, as a fraction of its limits. Above 1 it is too full."""
        sizes = [found.st_blocks * 512 for _, found in self.walk()]
        return max(sum(sizes) / MAX_BYTES, len(sizes) / MAX_ENTRIES)

    def open(self, path: str) -> BinaryIO:
        """Raises OSError for anything but a plain file that is really inside."""
        *folders, name = PurePosixPath(path).parts
        with contextlib.ExitStack() as cleanup:
            folder = None
            for each in (str(self.path), *folders):
                cleanup.callback(os.close, folder := os.open(each, FOLDER, dir_fd=folder))
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError("not a plain file")
        return os.fdopen(descriptor, "rb")

    def put(self, name: str, source: Path) -> os.stat_result:
        """Renamed into place, which replaces a link and does not write through it."""
        draft = Path(shutil.copyfile(source, self.path.parent / secrets.token_hex(8)))
        try:
            written = draft.stat()
            draft.rename(self.path / name)
        finally:
            draft.unlink(missing_ok=True)
        return written

    def pack(self) -> str | None:
        """Its plain files, for a profile; or nothing if they are too large."""
        packed, room = io.BytesIO(), MAX_KEPT_UNPACKED
        with zipfile.ZipFile(packed, "w") as archive:
            for path, found in self.walk():
                with contextlib.suppress(OSError, UnicodeError), self.open(path) as file:
                    entry = zipfile.ZipInfo(path.encode().decode())
                    entry.external_attr = (found.st_mode & 0o700) << 16
                    if (room := room - found.st_size) < 0 or packed.tell() > MAX_KEPT_BYTES:
                        return None
                    archive.writestr(entry, file.read(found.st_size), zipfile.ZIP_DEFLATED, 1)
        return base64.b64encode(packed.getvalue()).decode() if packed.tell() <= MAX_KEPT_BYTES else None

    def unpack(self, packed: str) -> None:
        """Restore a saved workspace. This is safe only in a new one, where no command can have planted a link."""
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(packed))) as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, self.path)).chmod(entry.external_attr >> 16 & 0o700)

"""Reading a folder that another program owns, without ever following a link that it may have put there."""

import contextlib
import itertools
import os
import stat
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import BinaryIO

MAX_WALKED, MAX_DEPTH = 500_000, 64
FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class UntrustedFolder:
    """All of its methods block, so call them in a thread."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def walk(
        self, depth: int = MAX_DEPTH, *, hidden: bool = True, inside: str = ""
    ) -> Iterator[tuple[str, os.stat_result]]:
        """A folder's own entries come before those of its subfolders. Paths are counted from `inside`."""

        def below(name: str, parent: int, prefix: str, left: int) -> Iterator[tuple[str, os.stat_result]]:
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

        with contextlib.suppress(OSError), self._opened(PurePosixPath(inside).parts) as start:
            yield from itertools.islice(below(".", start, "", depth), MAX_WALKED)

    def open(self, path: str) -> BinaryIO:
        """Raises OSError for anything but a plain file that is really inside."""
        *folders, name = PurePosixPath(path).parts
        with self._opened(folders) as folder:
            descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        if not stat.S_ISREG(os.fstat(descriptor).st_mode):
            os.close(descriptor)
            raise OSError("not a plain file")
        return os.fdopen(descriptor, "rb")

    @contextlib.contextmanager
    def _opened(self, names: Sequence[str]) -> Iterator[int]:
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(os.close, folder := os.open(self.path, FOLDER))
            for name in names:
                cleanup.callback(os.close, folder := os.open(name, FOLDER, dir_fd=folder))
            yield folder

"""The last of a disk is kept for small writes that must not fail. Whatever is bulky asks here before it is written."""

import errno
import shutil
from pathlib import Path
from typing import IO

# A tenth of the disk, up to this.
MOST_RESERVED_BYTES = 1024 * 1024 * 1024
CHUNK = 1024 * 1024


class ReserveError(OSError):
    CAUSE = "The server's disk is nearly full, so it takes no more files."

    def __init__(self) -> None:
        super().__init__(errno.ENOSPC, self.CAUSE)


def size(folder: Path | str) -> int:
    return min(MOST_RESERVED_BYTES, shutil.disk_usage(folder).total // 10)


def room(folder: Path | str) -> int:
    """The bytes that may still be written to this folder's disk. It is negative once the reserve is in use."""
    return shutil.disk_usage(folder).free - size(folder)


def require_room(folder: Path | str, needed: int) -> None:
    if needed > room(folder):
        raise ReserveError


def copy(content: IO[bytes], path: Path, *, most: int) -> None:
    """Copy up to `most` bytes, or leave nothing. Each chunk asks for room, because others write to the disk too."""
    try:
        with path.open("wb") as output:
            while chunk := content.read(min(CHUNK, most - output.tell())):
                require_room(path.parent, len(chunk))
                output.write(chunk)
    except OSError:
        path.unlink(missing_ok=True)
        raise

"""Small secret files, readable by their owner alone and never seen half written."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path


def read_or_create(path: Path, make: Callable[[], str]) -> str:
    if not path.exists():
        # Of two processes that start together, the first to link wins.
        with draft(path, make()) as written, contextlib.suppress(FileExistsError):
            path.hardlink_to(written)
    return path.read_text().strip()


def replace(path: Path, text: str) -> None:
    with draft(path, text) as written:
        written.replace(path)


@contextlib.contextmanager
def draft(path: Path, text: str) -> Iterator[Path]:
    descriptor, name = tempfile.mkstemp(dir=path.parent)
    try:
        with os.fdopen(descriptor, "w") as file:
            file.write(text + "\n")
            file.flush()
            os.fsync(descriptor)
        yield Path(name)
    finally:
        Path(name).unlink(missing_ok=True)

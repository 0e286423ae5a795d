"""What a browser plays: 16-bit mono samples, 24,000 a second, which `box_files/sound.sh` writes to a pipe."""

import asyncio
import contextlib
import os
from collections.abc import Callable
from pathlib import Path

BYTES_A_SECOND = 2 * 24_000
PIPE_BYTES = 64 * 1024
PIECE_SECONDS = 0.06


class Sound:
    def __init__(self, path: Path) -> None:
        # The pipe is opened before the browser starts, since a box could replace it afterwards. It is opened for
        # writing too, so that it never reports an end.
        os.mkfifo(path)
        self._pipe = os.open(path, os.O_RDWR | os.O_NONBLOCK)
        self._listener: Callable[[bytes], None] | None = None
        self._timer: asyncio.TimerHandle | None = None

    def listen(self, listener: Callable[[bytes], None] | None) -> None:
        """Pass on what is played from now on, but no silence. With no listener, the pipe is not even read."""
        if listener and not self._listener:
            self._read()  # This was played before.
            self._timer = asyncio.get_running_loop().call_later(PIECE_SECONDS, self._pass_on)
        elif self._timer and not listener:
            self._timer.cancel()
        self._listener = listener

    def close(self) -> None:
        self.listen(None)
        os.close(self._pipe)

    def _read(self) -> bytes:
        with contextlib.suppress(BlockingIOError):
            return os.read(self._pipe, PIPE_BYTES)
        return b""

    def _pass_on(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(PIECE_SECONDS, self._pass_on)
        if any(samples := self._read()) and self._listener:
            self._listener(samples)

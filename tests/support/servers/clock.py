"""A clock that a test can put forward in its server, instead of waiting.

The test and the server share a small file with two offsets: one for the time of day, which deadlines are compared
with, and one for the monotonic clock, which timers run on. The first is put back after the test. The second cannot be.
"""

import datetime
import mmap
import struct
import time
from pathlib import Path

OFFSETS = struct.Struct("dd")


class Clock:
    def __init__(self, path):
        self.path = Path(path)
        if not self.path.exists():
            self.path.write_bytes(bytes(OFFSETS.size))
        with self.path.open("r+b") as file:
            self._shared = mmap.mmap(file.fileno(), OFFSETS.size)

    def advance(self, seconds):
        OFFSETS.pack_into(self._shared, 0, *(offset + seconds for offset in OFFSETS.unpack(self._shared)))

    def time(self):
        """The server's time of day."""
        return time.time() + OFFSETS.unpack(self._shared)[0]

    def reset(self):
        OFFSETS.pack_into(self._shared, 0, 0, OFFSETS.unpack(self._shared)[1])

    def install(self):
        """Make this process follow it: Django's `timezone.now`, and asyncio's timers."""
        from django.utils import timezone

        shared, monotonic = self._shared, time.monotonic

        class AnyDatetime(type):
            def __instancecheck__(cls, value):
                return isinstance(value, datetime.datetime)

        class ShiftedDatetime(metaclass=AnyDatetime):
            @staticmethod
            def now(tz=None):
                return datetime.datetime.now(tz) + datetime.timedelta(seconds=OFFSETS.unpack(shared)[0])

        timezone.datetime = ShiftedDatetime
        time.monotonic = lambda: monotonic() + OFFSETS.unpack(shared)[1]

"""Settings of the interpreter for a process that serves."""

import contextlib
import ctypes
import gc
import resource
import sys

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


def collect_rarely() -> None:
    """Call this before the imports. A start creates some 300,000 objects that stay, and hardly any garbage."""
    gc.set_threshold(500_000)


def tune() -> None:
    # Raise the limit on open files, because each waiting agent holds a socket.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (65536 if most < 0 else min(most, 65536), most))
    # A busy database thread would otherwise keep a key press waiting for 5 ms.
    sys.setswitchinterval(0.001)
    # The objects from start-up are never freed. Leaving them out of garbage collections shortens the pauses.
    # Collecting first would take a tenth of the start, to free about a megabyte.
    gc.freeze()
    # Undo `collect_rarely`. 2000 is Python's default since 3.13.
    gc.set_threshold(2000)


def reuse_large_blocks() -> None:
    """Keep freed memory of a picture's size. Getting it anew from the kernel doubles the time to decode a frame."""
    with contextlib.suppress(AttributeError):  # Only glibc has this function.
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, 16 << 20)
        mallopt(M_TRIM_THRESHOLD, 32 << 20)

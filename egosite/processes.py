"""What `serve` and `host` both need of their process."""

import contextlib
import fcntl
import gc
import resource
import socket
import sys
from collections.abc import Iterator

from django.conf import settings
from django.core.management import CommandError

from handover.host.egress.rules import authority


@contextlib.contextmanager
def alone_in_the_data_folder() -> Iterator[None]:
    with (settings.DATA_DIR / "serve.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise CommandError(f"Another server is already using {settings.DATA_DIR}.") from None
        yield


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {authority(host, port)}: {error}. Try another --port.") from None


def tune() -> None:
    # Raise the limit on open files, because each waiting agent holds a socket.
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (65536 if most < 0 else min(most, 65536), most))
    # A busy database thread would otherwise keep a key press waiting for 5 ms.
    sys.setswitchinterval(0.001)
    # The objects from start-up are never freed. Leaving them out of garbage collections shortens the pauses.
    gc.collect()
    gc.freeze()
    # Undo the high threshold that `cli.py` set for start-up. 2000 is Python's default since 3.13.
    gc.set_threshold(2000)

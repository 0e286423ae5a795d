"""What `serve` and `host` both need of their process."""

import signal
import socket
from typing import IO

from django.conf import settings
from django.core.management import CommandError

from handover.host.egress.rules import authority
from handover.lib import lock_files

SERVE_LOCK = "serve.lock"
RESTART_SIGNAL = signal.SIGUSR2


def alone_in_the_data_folder() -> IO[str]:
    try:
        return lock_files.take(settings.DATA_DIR / SERVE_LOCK)
    except BlockingIOError:
        raise CommandError(f"Another server is already using {settings.DATA_DIR}.") from None


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=4096)
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {authority(host, port)}: {error}. Try another --port.") from None

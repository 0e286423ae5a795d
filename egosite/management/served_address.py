"""Without HANDOVER_PUBLIC_URL, a command learns the server's address from a note that `serve` leaves."""

import contextlib

from django.conf import settings

from handover.lib import keyfiles

DEFAULT_PORT = 8000


def note(url: str) -> None:
    with contextlib.suppress(OSError):  # A full disk must not keep the server from starting.
        keyfiles.replace(settings.DATA_DIR / "address", url)


def public_url() -> str:
    with contextlib.suppress(FileNotFoundError):
        return settings.PUBLIC_URL or (settings.DATA_DIR / "address").read_text().strip()
    return f"http://127.0.0.1:{DEFAULT_PORT}"

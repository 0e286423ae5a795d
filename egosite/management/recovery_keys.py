"""Showing and reading a recovery key in a shell. It is never an argument, because other users can read those."""

import getpass
import sys

from handover.models import RecoveryKey

LONGEST_INPUT = 1000


def shown(key: RecoveryKey) -> str:
    return (
        f"The recovery key, named {key}:\n\n    {key.text}\n\n"
        "Without it, no backup gives back saved logins or passwords. Keep it away from this server and its backups,\n"
        "and then run `handover recoverykey --kept`. It is shown until you do."
    )


def read(prompt: str) -> str:
    if sys.stdin.isatty():
        return getpass.getpass(prompt)
    return sys.stdin.buffer.read(LONGEST_INPUT).decode(errors="replace")

"""Starting a program so that it cannot outlive the server, however the server ends."""

import asyncio
import contextlib
import os
import signal
from asyncio.subprocess import PIPE, Process

# A watcher ends the program's process group when standard input closes. It is nobody's child and outside any sandbox,
# so a command cannot stop it. bubblewrap's --die-with-parent alone misses a death while a sandbox is setting up.
WATCH = "exec 5<&0 </dev/null; ({ read -r _; kill -KILL 0; } <&5 >&- 2>&- &); exec 5<&-"
NO_CORE_DUMPS = "ulimit -c 0"  # One would hold whatever had been typed.
PATH = "/usr/local/bin:/usr/bin:/bin"


async def start(command: list[str], environment: dict[str, str], *, stdout: int = PIPE, redirect: str = "") -> Process:
    """Start a program. Always call `kill` afterwards: until then its watcher lives on, and `wait` may not return."""
    return await asyncio.create_subprocess_exec(
        *("/bin/sh", "-c", f'{NO_CORE_DUMPS}; {WATCH}; exec "$@" {redirect}', "sh", *command),
        stdin=PIPE,
        stdout=stdout,
        stderr=PIPE,
        env={"PATH": PATH, **environment},
        start_new_session=True,
    )


def kill(process: Process) -> None:
    """A sandbox's first process is in the group, and the kernel ends the others with it."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)

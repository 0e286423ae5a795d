"""An agent's commands. Each runs in a sandbox of its own, which shares only the workspace with the desktop."""

import asyncio
import contextlib
import signal
import time
from asyncio.subprocess import Process
from collections.abc import Iterable

import psutil

from handover.host.desktop.workspace import MAX_BYTES, MAX_ENTRIES, Workspace
from handover.lib import child_processes
from handover.protocol.errors import Problem
from handover.protocol.host import Json

MAX_AT_ONCE = 4
MAX_OUTPUT_BYTES = 256 * 1024  # of each stream
MAX_MEMORY_BYTES = 1024 * 1024 * 1024
MAX_PROCESSES = 128
SCRATCH_BYTES = 256 * 1024 * 1024
POLL_SECONDS, DISK_SECONDS = 0.1, 0.5
REASONS = {
    "timeout": "It ran for longer than its timeout. Give a longer one, or do less at a time.",
    "output": f"It printed more than {MAX_OUTPUT_BYTES >> 10} KiB. Send the output to a file.",
    "memory": f"It used more than {MAX_MEMORY_BYTES >> 20} MiB of memory.",
    "processes": f"It had more than {MAX_PROCESSES} processes.",
    "disk": f"It filled the workspace, which takes {MAX_BYTES >> 20} MiB and {MAX_ENTRIES:,} files.",
}
FULL = "The workspace is full, so no command can write to a file. Delete something."
# The only places to write are the workspace and two small scratch folders, and it cannot mount others.
CONFINEMENT = [
    *("--unshare-user", "--disable-userns"),
    *("--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp", "--size", str(SCRATCH_BYTES), "--tmpfs", "/dev/shm"),
    *("--remount-ro", "/dev", "--remount-ro", "/"),
]
# Limits are checked by polling. These kernel limits stop what could do harm between two polls. They are higher, because
# language runtimes reserve more memory than they use.
BACKSTOP = ["prlimit", f"--data={4 * MAX_MEMORY_BYTES}", "--nproc=2048", "--core=0"]
STILL = (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP, psutil.STATUS_ZOMBIE, psutil.STATUS_DISK_SLEEP)


class Commands:
    def __init__(self, sandbox: list[str], proxy_port: int, workspace: Workspace, processes: list[Process]) -> None:
        """A command is among `processes` while it runs, and so counts against the limits of its space."""
        self._sandbox = sandbox
        self._processes = processes
        self._proxy_port = proxy_port
        self._workspace = workspace
        self._running: set[Command] = set()
        self._allowed = asyncio.Event()
        self._allowed.set()

    async def run(self, text: str, timeout: float) -> Json:
        if len(self._running) >= MAX_AT_ONCE:
            raise Problem("rate_limited", f"A space runs {MAX_AT_ONCE} commands at once.")
        self._running.add(command := Command(self._workspace, self._allowed, self._processes))
        try:
            # A command that starts in a workspace that is already too full is allowed to run, so that it can delete
            # files.
            fullness = await asyncio.to_thread(self._workspace.fullness)
            limits = [*CONFINEMENT, *BACKSTOP, f"--fsize={0 if fullness > 1 else 2 * MAX_BYTES}"]
            # In a session of its own, so that its `kill 0` cannot reach the watcher that ends it with the server.
            words = [*self._sandbox, *limits, "setsid", "sh", "/box/run.sh", str(self._proxy_port), text]
            result = await command.run(words, timeout, may_fill=max(1, fullness))
            return ({"problem": FULL} if fullness > 1 and result["exit_code"] else {}) | result
        finally:
            command.stopped_running.set()
            self._running.discard(command)

    async def pause(self) -> None:
        """Return once every process of every command has been stopped."""
        self._allowed.clear()
        for command in list(self._running):
            await command.stopped_running.wait()

    def resume(self) -> None:
        self._allowed.set()
        for command in self._running:
            command.stopped_running.clear()


class Command:
    def __init__(self, workspace: Workspace, allowed: asyncio.Event, processes: list[Process]) -> None:
        self.stopped_running = asyncio.Event()
        self._workspace = workspace
        self._allowed = allowed
        self._processes = processes
        self._stopped = ""

    async def run(self, words: list[str], timeout: float, *, may_fill: float) -> Json:
        self._process = process = await child_processes.start(words, {})
        assert process.stdout and process.stderr
        # bubblewrap keeps both open until it exits.
        ending = asyncio.gather(self._read(process.stdout), self._read(process.stderr))
        self._processes.append(process)
        try:
            self._stopped = await self._supervise(ending, timeout, may_fill) or self._stopped
        finally:
            self._processes.remove(process)
            child_processes.kill(process)
            stdout, stderr = await asyncio.shield(ending)
        code = await process.wait()
        result = {"exit_code": 128 - code if code < 0 else code, "stdout": stdout, "stderr": stderr}
        return result | ({"stopped": self._stopped, "problem": REASONS[self._stopped]} if self._stopped else {})

    async def _read(self, stream: asyncio.StreamReader) -> str:
        kept = b""
        while chunk := await stream.read(65536):
            if len(kept := kept + chunk) > MAX_OUTPUT_BYTES:
                kept, self._stopped = kept[:MAX_OUTPUT_BYTES], "output"
                child_processes.kill(self._process)
        return kept.decode(errors="replace")

    async def _supervise(self, ending: asyncio.Future, timeout: float, may_fill: float) -> str:
        """Watch a command until it ends. Returns the limit that it passed, if any. Time spent paused does not count."""
        weighed_at, paused = time.monotonic(), False
        while True:
            began = time.monotonic()
            await asyncio.wait([ending], timeout=min(POLL_SECONDS, timeout))
            if ending.done():
                return ""
            if not self._allowed.is_set():
                # Stop them again at every poll, because a process can arrange to be sent SIGCONT.
                await asyncio.to_thread(self._freeze)
                paused = True
                if not self._allowed.is_set():
                    self.stopped_running.set()
                continue
            if paused:
                paused = False
                send(await asyncio.to_thread(self._tree), signal.SIGCONT)
            if passed := await asyncio.to_thread(self._measure):
                return passed
            if time.monotonic() - weighed_at > DISK_SECONDS:
                if await asyncio.to_thread(self._workspace.fullness) > may_fill:
                    return "disk"
                weighed_at = time.monotonic()
            if (timeout := timeout - (time.monotonic() - began)) <= 0:
                return "timeout"

    def _tree(self) -> list[psutil.Process]:
        """An orphan is adopted by the sandbox's first process, so this list is complete."""
        with contextlib.suppress(psutil.Error):
            return psutil.Process(self._process.pid).children(recursive=True)
        return []

    def _measure(self) -> str:
        if len(tree := self._tree()) > MAX_PROCESSES:
            return "processes"
        memory = 0
        for process in tree:
            with contextlib.suppress(psutil.Error):
                memory += process.memory_info().rss
        return "memory" if memory > MAX_MEMORY_BYTES else ""

    def _freeze(self) -> None:
        """Repeat until a pass finds no running process, because one may fork just as it is stopped."""
        for _ in range(100):
            with contextlib.suppress(psutil.Error):
                if not (moving := [process for process in self._tree() if process.status() not in STILL]):
                    return
                send(moving, signal.SIGSTOP)
        child_processes.kill(self._process)


def send(processes: Iterable[psutil.Process], number: signal.Signals) -> None:
    for process in processes:
        with contextlib.suppress(psutil.Error):
            process.send_signal(number)

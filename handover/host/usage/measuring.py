"""What a browser and its programs take of the machine. All of this works without root."""

import asyncio
import contextlib
import os
import re
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import psutil

from handover.lib.child_processes import PATH

STATUS_LINE = re.compile(rb"^(RssAnon|RssShmem|VmSwap):\s+(\d+) kB", re.MULTILINE)
# A mount's device and place. Its line has some optional fields before the dash.
MEMORY_MOUNT = re.compile(rb"^\d+ \d+ (\d+):(\d+) \S+ (\S+) .* - tmpfs ", re.MULTILINE)
BLOCK = 512


class Member(NamedTuple):
    process: psutil.Process
    command: str
    private: int  # in memory or in swap, without the code that it shares with every other browser
    shared: int

    @property
    def memory(self) -> int:
        return self.private + self.shared


@dataclass
class Usage:
    members: list[Member]
    memory_files: int  # in a sandbox's scratch folders, and shared memory that is open
    deleted_files: int  # on the disk, where they stay for as long as they are open

    @property
    def memory(self) -> int:
        # Shared memory is mostly both mapped and open, so adding the two would count it once more.
        shared = max(self.memory_files, sum(each.shared for each in self.members))
        return shared + sum(each.private for each in self.members)


class ProcessTable:
    """The host's descendants at one moment. Finding them is the slow part, so one serves every browser. It blocks."""

    def __init__(self) -> None:
        self._children: dict[int, list[psutil.Process]] = defaultdict(list)
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                self._children[process.ppid()].append(process)
        self._machines_mounts = dict(memory_mounts(os.getpid()))

    def usage(self, roots: Iterable[int], folder: Path) -> Usage:
        """Of these children of the host and their descendants. A sandbox adopts its orphans, so none is missed."""
        members, wanted = [], set(roots)
        waiting = [child for child in self._children[os.getpid()] if child.pid in wanted]
        while waiting:
            waiting += self._children.pop((process := waiting.pop()).pid, [])
            with contextlib.suppress(psutil.Error, OSError):
                members.append(Member(process, " ".join(process.cmdline()), *memory_of(process)))
        pids = [each.process.pid for each in members]
        scratch, deleted = self._scratch_folders(pids), deleted_files(pids)
        on_disk = 0
        with contextlib.suppress(OSError):  # The browser has just closed.
            on_disk = deleted.pop(folder.stat().st_dev, 0)
        return Usage(members, sum((deleted | scratch).values()), on_disk)

    def _scratch_folders(self, pids: list[int]) -> dict[int, int]:
        """The bytes in each tmpfs that only these processes see, by its device."""
        sizes: dict[int, int] = {}
        for pid in pids:
            for device, place in memory_mounts(pid):
                if device not in sizes and device not in self._machines_mounts:
                    with contextlib.suppress(OSError), contextlib.ExitStack() as cleanup:
                        cleanup.callback(os.close, mount := os.open(b"/proc/%d/root%s" % (pid, place), os.O_PATH))
                        if os.fstat(mount).st_dev == device:  # Another mount may cover it.
                            found = os.fstatvfs(mount)
                            sizes[device] = (found.f_blocks - found.f_bfree) * found.f_frsize
        return sizes


def memory_of(process: psutil.Process) -> tuple[int, int]:
    """Its private and its shared bytes. Linux shows these even for a process in Chromium's own sandbox."""
    found = dict(STATUS_LINE.findall(read(process.pid, "status")))
    if b"RssAnon" not in found:  # Other systems tell only the sum.
        return process.memory_info().rss, 0
    return (int(found[b"RssAnon"]) + int(found.get(b"VmSwap", 0))) << 10, int(found[b"RssShmem"]) << 10


def memory_mounts(pid: int) -> Iterator[tuple[int, bytes]]:
    for major, minor, place in MEMORY_MOUNT.findall(read(pid, "mountinfo")):
        unescaped = re.sub(rb"\\([0-7]{3})", lambda code: bytes([int(code[1], 8)]), place)
        yield os.makedev(int(major), int(minor)), unescaped


def deleted_files(pids: list[int]) -> dict[int, int]:
    """The bytes in the files that are open but have no name, by their device. Shared memory is such a file."""
    files = {}
    for pid in pids:
        with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with contextlib.suppress(OSError):
                    if stat.S_ISREG((found := descriptor.stat()).st_mode) and not found.st_nlink:
                        files[found.st_dev, found.st_ino] = found.st_blocks * BLOCK
    sizes: dict[int, int] = defaultdict(int)
    for (device, _), size in files.items():
        sizes[device] += size
    return sizes


def read(pid: int, name: str) -> bytes:
    """What Linux says of a process. It is empty once that has ended, and on other systems."""
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_bytes()
    return b""


async def folder_sizes(*folders: Path) -> list[int]:
    """The bytes in each, not counting those of the folders before it.

    It uses the system's tools, because a desktop's folders may nest deeper than Python can recurse.
    """
    output, errors = await run("du", "-sk", *folders)
    if b"Permission denied" in errors:  # A program has closed a folder to its own user, which would hide its size.
        await run("chmod", "-R", "u+rX", *folders)
        output, _ = await run("du", "-sk", *folders)
    sizes = {path: int(size) << 10 for size, path in re.findall(rb"^(\d+)\t(.*)", output, re.MULTILINE)}
    return [sizes.get(bytes(folder), 0) for folder in folders]


async def run(*command: str | Path) -> tuple[bytes, bytes]:
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, stdout=pipe, stderr=pipe, env={"PATH": PATH})
    return await process.communicate()

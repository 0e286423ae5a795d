"""Runs a format's reader in a process of its own, since a small file can be made to take any amount of time and memory.

A reader is a module beside this one, with a `text_of(data)`.
"""

import asyncio
import contextlib
import importlib
import os
import resource
import sys
from pathlib import Path
from typing import NamedTuple

MAX_CHARACTERS = 5_000_000
MAX_CPU_SECONDS = 60
REFUSED = 3  # the process's exit status when its output is the reason for a refusal


class Format(NamedTuple):
    memory: int
    failure: str  # for a reader that has crashed, or was stopped


FORMATS = {
    "pdf": Format(2 << 30, "This PDF is damaged, or too large to read."),
    "spreadsheet": Format(
        1 << 30,
        "This spreadsheet is damaged, or too large to read. One cell far from the others can make it so."
        " Download it instead.",
    ),
    "html": Format(1 << 30, "This page is too large to read."),
}


class UnreadableError(Exception):
    """The text says why."""


async def convert(format: str, data: bytes) -> str:
    pipe, program = asyncio.subprocess.PIPE, f"import {__name__} as converting; converting.run({format!r})"
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[3])}
    reader = await asyncio.create_subprocess_exec(
        sys.executable, "-Pc", program, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL, env=environment
    )
    try:
        output, _ = await reader.communicate(data)
    finally:
        with contextlib.suppress(ProcessLookupError):
            reader.kill()
        await reader.wait()
    if reader.returncode:
        raise UnreadableError(output.decode() if reader.returncode == REFUSED else FORMATS[format].failure)
    return output.decode()


def run(format: str) -> None:
    """The process's side."""
    reader = importlib.import_module(f"{__package__}.{format}")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (FORMATS[format].memory,) * 2)
    try:
        if len(text := reader.text_of(sys.stdin.buffer.read())) > MAX_CHARACTERS:
            raise UnreadableError(f"It has more than {MAX_CHARACTERS:,} characters, too many to read. Download it.")
    except UnreadableError as error:
        sys.stdout.buffer.write(str(error).encode())
        sys.exit(REFUSED)
    sys.stdout.buffer.write(text.encode(errors="replace"))

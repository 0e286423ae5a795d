"""The text of a PDF, CSV or plain text file.

A PDF can be made to take any amount of time and memory, so each is read by this module as a program of its own.
"""

import asyncio
import contextlib
import io
import resource
import sys
from typing import IO

import charset_normalizer

MAX_TEXT_BYTES = 20 * 1024 * 1024
MAX_PDF_CHARACTERS = 5_000_000
MAX_PDF_MEMORY = 2 * 1024**3
MAX_PDF_CPU_SECONDS = 60
PDF_HEADER, HEADER_WITHIN = b"%PDF-", 1024
LOCKED = 3  # the program's exit status for a PDF that needs a password


class UnreadableError(Exception):
    """The text says why."""


async def read(file: IO[bytes]) -> str:
    data = await asyncio.to_thread(file.read)
    return await read_pdf(data) if PDF_HEADER in data[:HEADER_WITHIN] else await asyncio.to_thread(decode, data)


def decode(data: bytes) -> str:
    if len(data) > MAX_TEXT_BYTES:
        raise UnreadableError(f"A text file may have {MAX_TEXT_BYTES >> 20} MiB to be read here. Download it instead.")
    if (text := charset_normalizer.from_bytes(data).best()) is None:
        raise UnreadableError("This is not a PDF, CSV or plain text file. Download it instead.")
    return str(text).removeprefix("\ufeff")


async def read_pdf(data: bytes) -> str:
    pipe = asyncio.subprocess.PIPE
    reader = await asyncio.create_subprocess_exec(
        sys.executable, "-P", __file__, stdin=pipe, stdout=pipe, stderr=asyncio.subprocess.DEVNULL
    )
    try:
        output, _ = await reader.communicate(data)
    finally:
        with contextlib.suppress(ProcessLookupError):
            reader.kill()
    if reader.returncode == LOCKED:
        raise UnreadableError("This PDF needs a password.")
    if reader.returncode:
        raise UnreadableError("This PDF is damaged, or too large to read.")
    if not (text := output.decode()).strip():
        raise UnreadableError("This PDF has no text. It may be a scan, which a person can read.")
    return text


def print_pdf_text() -> None:
    """Pages are parted by form feeds. Columns keep their places."""
    import pypdf  # Only this program needs it, and it is slow to load.

    resource.setrlimit(resource.RLIMIT_CPU, (MAX_PDF_CPU_SECONDS, MAX_PDF_CPU_SECONDS))
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (MAX_PDF_MEMORY, MAX_PDF_MEMORY))
    try:
        pages = pypdf.PdfReader(io.BytesIO(sys.stdin.buffer.read())).pages
        texts = [
            page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False)
            for page in pages
            if "/Contents" in page
        ]
    except pypdf.errors.FileNotDecryptedError:
        sys.exit(LOCKED)
    text = "\n\f".join(texts)
    if len(text) > MAX_PDF_CHARACTERS:
        sys.exit(1)
    sys.stdout.buffer.write(text.encode(errors="replace"))


if __name__ == "__main__":
    print_pdf_text()

"""The text of a file, whose kind is told by its content. Banks call CSV and HTML "XLS", so names are not believed."""

import asyncio
import re
from typing import IO

from handover.lib.documents import converting
from handover.lib.documents.converting import UnreadableError
from handover.lib.documents.decoding import Text, decode

MAX_TEXT_BYTES = 20 * 1024 * 1024
PDF_HEADER, HEADER_WITHIN = b"%PDF-", 1024
SPREADSHEET_HEADERS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
SPREADSHEET_ENDINGS = (".xls", ".xlsx", ".ods")
HTML_CELL = re.compile(r"<t[dh][\s>]", re.IGNORECASE)


async def read(file: IO[bytes], name: str, charset: str) -> Text:
    data = await asyncio.to_thread(file.read)
    if data.startswith(SPREADSHEET_HEADERS):
        return Text(await converting.convert("spreadsheet", data))
    if PDF_HEADER in data[:HEADER_WITHIN]:
        return Text(await converting.convert("pdf", data))
    if len(data) > MAX_TEXT_BYTES:
        raise UnreadableError(f"A text file may have {MAX_TEXT_BYTES >> 20} MiB to be read here. Download it instead.")
    text, encoding = await asyncio.to_thread(decode, data, charset)
    if not encoding or "\0" in text[:HEADER_WITHIN]:  # Some sites declare a charset even for a picture.
        raise UnreadableError(
            "This is not a PDF, a spreadsheet or text. Download it instead, or if it is text, give its encoding."
        )
    if name.lower().endswith(SPREADSHEET_ENDINGS) and text.lstrip().startswith("<") and HTML_CELL.search(text):
        text = await converting.convert("html", text.encode(errors="replace"))
    return Text(text, encoding)

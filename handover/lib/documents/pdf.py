"""The text of a PDF. Pages are parted by form feeds, and columns keep their places."""

import io

import pypdf

from handover.lib.documents.converting import UnreadableError


def text_of(data: bytes) -> str:
    try:
        text = "\n\f".join(
            page.extract_text(extraction_mode="layout", layout_mode_strip_rotated=False)
            for page in pypdf.PdfReader(io.BytesIO(data)).pages
            if "/Contents" in page
        )
    except pypdf.errors.FileNotDecryptedError:
        raise UnreadableError("This PDF needs a password.") from None
    if not text.strip():
        raise UnreadableError("This PDF has no text. It may be a scan, which a person can read.")
    return text

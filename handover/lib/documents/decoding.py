"""The one place where bytes in somebody else's encoding become text."""

import codecs
import re
from typing import NamedTuple

from w3lib.encoding import html_body_declared_encoding, read_bom, resolve_encoding

# Python also has codecs that are not character sets, such as zlib and punycode.
CHARACTER_SET = re.compile(r"ascii|utf-(8|16|32).*|(cp|iso|mac|euc|koi|gb|big5|shift_jis|johab|tis|hp|kz|ptcp).*")


class Text(NamedTuple):
    text: str
    encoding: str = ""  # PDFs and spreadsheets have none.


def codec_named(name: str) -> str:
    """Python's name for an encoding, or nothing. As in a browser, ISO-8859-1 means Windows-1252, which has the €."""
    try:
        codec = codecs.lookup(resolve_encoding(name) or name).name
    except (LookupError, ValueError):
        return ""
    return codec if CHARACTER_SET.fullmatch(codec) else ""


def charset_in(content_type: str) -> str:
    declared = re.search(r""";\s*charset\s*=\s*["']?([\w.:-]{1,40})""", content_type, re.IGNORECASE | re.ASCII)
    return codec_named(declared[1]) if declared else ""


def decode(data: bytes, charset: str = "") -> Text:
    """Bytes that are not text give no encoding. As in a browser, a byte order mark counts for more than `charset`."""
    if not charset and data[:1024].lstrip().startswith(b"<"):
        charset = codec_named(html_body_declared_encoding(data) or "")
    if not charset or read_bom(data)[0]:
        import chardet  # It is slow to load, and most processes never need it.

        # Among DOS and Mac encodings too, a short German statement is taken for Hebrew.
        era = chardet.EncodingEra.MODERN_WEB
        charset = chardet.detect(data, encoding_era=era, max_bytes=len(data) or 1, compat_names=False)["encoding"] or ""
    if not charset:
        return Text("")
    return Text(data.decode(charset, "replace").removeprefix("\ufeff"), codecs.lookup(charset).name)

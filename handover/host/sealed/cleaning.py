"""Finds typed secrets in what a site has stored, however it has encoded them. This module does no I/O.

A value is decoded in every way that could apply, and the results again. That also finds a secret inside a longer
encoded text, such as a token's JSON. It does not find one that the site has hashed, compressed or encrypted.
"""

import base64
import re
from collections.abc import Collection, Iterator
from urllib.parse import unquote, unquote_plus, urlsplit, urlunsplit

from handover.host.page.secrets.masking import SHORTEST, pattern_of
from handover.protocol.addresses import origin

FOUND_ANYWHERE = 6  # characters
LAYERS = 4  # of encodings, one inside another
BASE64_RUN = re.compile(r"[A-Za-z0-9+/_-]{4,}")
HEX_RUN = re.compile(r"[0-9A-Fa-f]{8,}")
# JSON's escapes, and the octal ones that Python's web frameworks put in cookies.
ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([0-3][0-7]{2})|([\\\"'/]))")
URL_SAFE = str.maketrans("-_", "+/")


def unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else chr(int(escape[2], 8)) if escape[2] else escape[3]


def from_base64(run: str) -> str:
    run = run[:-1] if len(run) % 4 == 1 else run
    return base64.b64decode(run.translate(URL_SAFE) + "==").decode("latin-1")


def decodings(text: str) -> Iterator[str]:
    """Bytes come out as Latin-1, one character for each."""
    yield unquote(text, "latin-1")
    yield unquote_plus(text, "latin-1")
    yield ESCAPE.sub(unescaped, text)
    # Letters may run straight on into the encoded part, so each possible start is tried.
    runs = BASE64_RUN.findall(text)
    for start in range(4):
        yield "\n".join(from_base64(run[start:]) for run in runs)
    digits = HEX_RUN.findall(text)
    for start in range(2):
        yield "\n".join(
            bytes.fromhex(run[start : len(run) - (len(run) - start) % 2]).decode("latin-1") for run in digits
        )


class SecretFinder:
    def __init__(self, secrets: Collection[str], first_address: str = "") -> None:
        """`first_address` is where the sign-in began, which the agent has chosen."""
        self._secrets, self._first_address = secrets, first_address
        written = {each for secret in secrets if len(secret) >= SHORTEST for each in as_characters(secret)}
        # Masking wants a short value to stand alone. Here a missed copy costs more than a needless loss.
        anywhere = [re.escape(each) for each in written if len(each) >= FOUND_ANYWHERE]
        self._pattern = re.compile("|".join([*anywhere, *map(pattern_of, written)]) or "(?!)")

    def is_in(self, text: str) -> bool:
        seen, layer = {""}, {text}
        for _ in range(LAYERS):
            if any(map(self._pattern.search, layer)):
                return True
            seen |= layer
            layer = {decoded for each in layer for decoded in decodings(each)} - seen
        return any(map(self._pattern.search, layer))

    def clean_url(self, url: str) -> str:
        """The address without the parts that hold a secret, or nothing if its very host does."""
        if self.is_in(self._first_address):
            # The site may send the agent's own address back. To cut a guess out of that would say that it was right.
            others = [each for each in self._secrets if not SecretFinder([each]).is_in(self._first_address)]
            return SecretFinder(others).clean_url(url)
        if not (place := origin(url)) or self.is_in(place):
            return ""
        parts = urlsplit(url)
        query, fragment = ("&".join(p for p in text.split("&") if not self.is_in(p)) for text in parts[3:])
        path = place + urlunsplit(("", "", parts.path, "", ""))
        whole = path + urlunsplit(("", "", "", query, fragment))
        if not self.is_in(whole):  # A secret with an unencoded & in it spans two parameters.
            return whole
        return f"{place}/" if self.is_in(path) else path


def as_characters(secret: str) -> set[str]:
    """A secret as it is, as its UTF-8 bytes, and as the UTF-16 halves that JSON's escapes give."""
    halves = secret.encode("utf-16-be", "surrogatepass")
    in_halves = "".join(chr(int.from_bytes(halves[i : i + 2])) for i in range(0, len(halves), 2))
    return {secret, secret.encode(errors="surrogatepass").decode("latin-1"), in_halves}

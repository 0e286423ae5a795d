"""Take known secret values out of text, URLs and JSON. This module does no I/O."""

import json
import re
from collections.abc import Callable, Collection
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus, unquote_plus

MASK = "[hidden]"
SHORTEST = 3  # anything shorter is hidden only in its field, or as a whole URL parameter
DISTINCTIVE = 7  # from here on, a value is hidden even inside a longer word
PARAMETER = re.compile(r"(?<==)[^&#;\s]+")
NAMED_PARAMETER = re.compile(r"(?<=[?&])([^?&#=\s]+)=[^&#\s]+")
URL_TAIL = re.compile(r"((?:https?|wss?)://[^\s?#\"']*)[?#][^\s\"']*")


def spellings(secret: str) -> set[str]:
    """How a page or URL may write a value: as typed, encoded, quoted, or with its spaces dropped."""
    quoted = secret.replace("\\", "\\\\").replace('"', '\\"')
    written = {secret, quoted, secret.replace("'", "''"), quoted.replace("'", "''"), " ".join(secret.split())}
    written |= {quote(secret), quote(secret, safe=""), quote(secret, safe="!'()*"), quote_plus(secret)}
    written.add(quote_plus(secret, safe="*").replace("~", "%7E"))
    return {text for text in written if len(text) >= SHORTEST}


def pattern_of(text: str) -> str:
    digits = re.sub(r"[ -]", "", text)
    # Card numbers and codes are often shown in groups.
    body = "[ +-]?".join(digits) if digits.isdigit() and len(digits) >= 6 else re.escape(text)
    if len(text) >= DISTINCTIVE:
        return body
    # A short value counts only on its own: 737 is not in 17370, e737 or 737.50.
    return rf"(?<![^\W_])(?<!\d[.,]){body}(?![^\W_]|[.,]\d)"


def long_enough(secrets: Collection[str]) -> list[str]:
    return [secret for secret in secrets if len(secret) >= SHORTEST]


def patterns_for(secrets: Collection[str]) -> list[str]:
    """Regular expressions, the longest first. They mean the same in JavaScript, where `secrets/copies.js` uses them."""
    written = sorted({spelling for secret in secrets for spelling in spellings(secret)}, key=len, reverse=True)
    return list(map(pattern_of, written))


def masker(secrets: Collection[str]) -> Callable[[str], str]:
    """`mask_text` for many texts."""
    return partial(re.compile("|".join(patterns)).sub, MASK) if (patterns := patterns_for(secrets)) else str


def mask_text(text: str, secrets: Collection[str]) -> str:
    return masker(secrets)(text)


def mask_json(text: str, secrets: Collection[str]) -> str:
    """Mask only long values, because a short one cannot be told from an id. A message with none is not even parsed."""
    long = [secret for secret in secrets if len(secret) >= DISTINCTIVE]
    written = (spelling for secret in long for spelling in spellings(secret))
    if not any(json.dumps(each, ensure_ascii=escape)[1:-1] in text for each in written for escape in (True, False)):
        return text

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: masked(each) for name, each in value.items()}
        if isinstance(value, list):
            return [masked(each) for each in value]
        return mask_text(value, long) if isinstance(value, str) else value

    return json.dumps(masked(json.loads(text)))


def mask_parameters(url: str, secrets: Collection[str]) -> str:
    return PARAMETER.sub(lambda value: MASK if unquote_plus(value[0]) in secrets else value[0], url)


def mask_named_parameters(url: str, names: Collection[str]) -> str:
    return NAMED_PARAMETER.sub(lambda each: f"{each[1]}={MASK}" if unquote_plus(each[1]) in names else each[0], url)


def cut_urls(text: str) -> str:
    """Drop the query and fragment of each URL in an error's text. They carry codes and tokens."""
    return URL_TAIL.sub(r"\1", text)

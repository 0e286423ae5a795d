"""The texts that the agent has given to pages, which may hold guesses at a secret. This module does no I/O."""

import html
import re
from collections import deque
from urllib.parse import unquote, unquote_plus

from handover.host.page.secrets import masking

MAX_CHARACTERS = 2_000_000  # that are remembered: the latest


def readings(text: str) -> str:
    """The text, and what a site may make of it before it shows it."""
    decoded = {text, unquote(text), unquote_plus(text), unquote_plus(unquote(text))}
    return "\n".join(decoded | {html.unescape(each) for each in decoded})


def mentions(text: str, secret: str) -> bool:
    """Whether masking could find the secret in an echo of this text, which `readings` has made."""
    patterns = masking.patterns_for([secret]) or [masking.pattern_of(secret)]
    return bool(re.search("|".join(patterns), text, re.IGNORECASE))


class GivenTexts:
    """A page may still show one of these when a person later types the secret that it has guessed."""

    def __init__(self) -> None:
        self._texts: deque[str] = deque()
        self._characters = 0

    def add(self, text: str) -> None:
        self._texts.append(text)
        self._characters += len(text)
        while self._characters > MAX_CHARACTERS and len(self._texts) > 1:
            self._characters -= len(self._texts.popleft())

    def __str__(self) -> str:
        return "\n".join(self._texts)

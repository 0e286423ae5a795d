"""Fitting text into what a model's client takes as one result. This module does no I/O.

Codex cuts the middle out past 10,000 tokens, which it counts as four bytes each. Claude Code takes 25,000 tokens and
50,000 characters from MCP, and 30,000 characters from a command. No text has more tokens or characters than bytes, so
one limit in bytes meets all of these, in any script.
"""

import bisect
import json
from collections.abc import Callable, Sequence
from typing import NamedTuple

RESULT_BYTES = 24_000


def size_of(text: str) -> int:
    """In bytes, with JSON's escapes, since some clients count those too. The two quotes pay for a line break."""
    return len(json.dumps(text, ensure_ascii=False).encode(errors="replace"))


def start_of(text: str, room: int) -> str:
    """As much as fits. It ends with a whole line, unless that would waste half of the room."""
    most = bisect.bisect(range(1, min(len(text), room) + 1), room, key=lambda length: size_of(text[:length]))
    line_end = text.rfind("\n", 0, most) + 1
    return text[: line_end if most < len(text) and line_end > most // 2 else most]


class Piece(NamedTuple):
    text: str
    # How to get what was cut. It is given the number of characters that were kept.
    rest: Callable[[int], str] = lambda kept: ""
    goes_on: bool = False  # The host has cut it already.
    keeps_end: bool = False

    def note(self, kept: int) -> str:
        return f"[Cut. {self.rest(kept)}".rstrip() + "]"

    @property
    def whole(self) -> str:
        return with_line(self.text, self.note(len(self.text))) if self.goes_on else self.text

    def within(self, room: int) -> str:
        if size_of(self.whole) <= room:
            return self.whole
        room = max(0, room - size_of(self.note(len(self.text))))
        if self.keeps_end:
            kept = start_of(self.text[::-1], room)[::-1].removeprefix("\n")
            return with_line(self.note(len(kept)), kept)
        kept = start_of(self.text, room)
        return with_line(kept, self.note(len(kept)))


def with_line(text: str, line: str) -> str:
    return text.removesuffix("\n") + f"\n{line}"


def joined(pieces: Sequence[Piece], room: int = RESULT_BYTES) -> str:
    """Short pieces stay whole, and the long ones share what is left. So no long text can crowd out a warning."""
    shown: dict[int, str] = {}
    for index in sorted(range(len(pieces)), key=lambda index: size_of(pieces[index].whole)):
        shown[index] = pieces[index].within(room // (len(pieces) - len(shown)))
        room -= size_of(shown[index])
    return "\n".join(shown[index].removesuffix("\n") for index in sorted(shown))

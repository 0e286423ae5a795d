"""Tool results as a model reads them, through MCP, the command and the worker. This module does no I/O.

Handover's own words come first, as `name: value`. What the page says follows as it is.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

from handover.protocol.host import Json
from handover.protocol.tools.cutting import RESULT_BYTES, Piece, joined
from handover.protocol.tools.registry import TOOLS
from handover.protocol.tools.superseding import Done, still_true

FAILURE_BYTES = 3000  # are left for a failure's own words
OF_A_QUESTION = ("id", "url", "obstacle", "request", "next_step")
NOT_WORTH_A_LINE = ("data", "mime_type", "sha256")
IN_PARTS = ("snapshot", "text")
LOGS = ("messages", "requests")
BULLET = re.compile(r"^( *)- ", re.MULTILINE)  # A line starts with its role, so no page can forge a title.
TO_A_FILE = "Send the output to a file, and use read_file."
# The fields that can be long, and how to get what does not fit.
BLOCKS = {
    "changes": "Use find or snapshot.",
    "matches": "Search for something rarer.",
    "result": "Return less at a time.",
    "stdout": TO_A_FILE,
    "stderr": TO_A_FILE,
}


def results_as_text(calls: Sequence[Json], done: Sequence[Done], room: int = RESULT_BYTES) -> str:
    """`done` are the first of these calls. It has fewer if one of them waits for an approval."""
    opening = [Piece(account(len(done), len(done), len(calls)))] if len(done) < len(calls) else []
    return joined([*opening, *pieces_of(done, numbered=len(calls) > 1)], room) or "ok"


def failure_as_text(calls: Sequence[Json], done: Sequence[Done], room: int = RESULT_BYTES) -> str:
    """Which call failed, and what came of those before it. For a single call there is nothing to add to the failure."""
    if len(calls) == 1:
        return ""
    name = calls[len(done)]["tool"]
    failed = f"Step {len(done) + 1} of {len(calls)} ({name if name in TOOLS else 'unknown'}) failed."
    opening = Piece(f"{failed} {account(len(done), len(done) + 1, len(calls))}".strip())
    return joined([opening, *pieces_of(done, numbered=True)], max(room - FAILURE_BYTES, room // 2))


def account(done: int, tried: int, count: int) -> str:
    spans = (("Done", 1, done), ("Not run", tried + 1, count))
    return " ".join(f"{what}: {a if a == b else f'{a} to {b}'}." for what, a, b in spans if a <= b)


def pieces_of(done: Sequence[Done], *, numbered: bool) -> Iterator[Piece]:
    for number, step in enumerate(still_true(done), 1):
        pieces = [*own_words(step.result), *blocks(step)]
        if pieces and numbered:
            yield Piece(f"[{number} {step.tool.name}]")
        yield from pieces


def own_words(result: Json) -> Iterator[Piece]:
    for name, value in result.items():
        is_told_by_part = name == "next_offset" and result.keys() & IN_PARTS
        if name not in (*BLOCKS, *IN_PARTS, *LOGS, *NOT_WORTH_A_LINE) and not is_told_by_part:
            yield Piece(line(name, value))


def blocks(step: Done) -> Iterator[Piece]:
    for name, value in step.result.items():
        if name == "result":
            yield Piece(f"result: {as_json(value)}", lambda _: BLOCKS["result"])
        elif name in (*IN_PARTS, *LOGS, "matches") and not value:
            yield Piece(f"{name}: none")
        elif name in IN_PARTS:
            yield part_from(getattr(step.args, "offset", 0), value, goes_on="next_offset" in step.result)
        elif name in LOGS:
            yield Piece("\n".join(map(in_words, value)), lambda _: "These are the latest.", keeps_end=True)
        elif name == "changes" and value:
            yield long_text(BULLET.sub(r"\1", value), BLOCKS[name])
        elif name in BLOCKS and value:
            text = "\n".join(under_their_places(value)) if name == "matches" else value
            yield long_text(f"stderr:\n{text}" if name == "stderr" else text, BLOCKS[name])


def under_their_places(matches: Sequence[str]) -> Iterator[str]:
    """Neighbouring matches in one place share the line that names it."""
    last_place = ""
    for match in matches:
        place, _, inside = match.partition("\n")
        yield inside if inside and place == last_place else match
        last_place = place


def part_from(offset: int, text: str, *, goes_on: bool = False) -> Piece:
    return Piece(text, lambda kept: f"Read on with offset {offset + kept}.", goes_on)


def long_text(text: str, rest: str) -> Piece:
    return Piece(text, lambda _: rest)


def line(name: str, value: Any) -> str:
    if name in ("approval", "question"):
        value = {each: value[each] for each in OF_A_QUESTION if value.get(each)}
    if isinstance(value, list):
        return "\n".join([f"{name}:", *(f"- {in_words(each)}" for each in value)])
    # A field's value is always quoted, since its spaces, or its being empty, may be the news.
    is_plain = isinstance(value, str) and value.isprintable() and name != "value"
    return f"{name}: {value if is_plain else in_words(value)}"


def in_words(value: Any) -> str:
    if not isinstance(value, dict):
        return as_json(value)
    said = {name: each for name, each in value.items() if name not in NOT_WORTH_A_LINE and each is not None}
    return " ".join(f"{name}={as_json(each)}" for name, each in said.items() if (name, each) != ("active", False))


def as_json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

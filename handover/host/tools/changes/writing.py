"""Writing what was found as the text of `changes`, within its limit. This module does no I/O."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from handover.host.tools.changes.choosing import (
    LONGEST_TEXT,
    Key,
    chosen,
    is_punctuation,
    items_in,
    length_of,
    without_navigation,
)
from handover.host.tools.snapshots.lines import Line, View, lines_of, shortened
from handover.host.tools.snapshots.nodes import Node, Tree
from handover.protocol.tools import changes

MAX_CHARACTERS = 2500
# The most that each part takes, in the order in which they are written.
ROOM = {
    changes.EARLIER: 300,
    changes.MESSAGES: 900,
    changes.DIALOG: 1800,
    changes.NEW: 1800,
    changes.NEW_FRAME: 1200,
    changes.CHANGED: 1000,
    changes.NEW_PAGE: 1400,
    changes.OTHER_TAB: 1400,
}
OUTLINES = (changes.NEW_PAGE, changes.OTHER_TAB, changes.NEW_FRAME)
KEPT_FOR_CHANGED = 300
LONGEST_NAME, MOST_NAMED = 40, 3


@dataclass
class Report:
    parts: dict[str, list[Line]] = field(default_factory=lambda: {title: [] for title in ROOM})
    gone: list[str] = field(default_factory=list)
    more_gone: int = 0
    redrawn: list[str] = field(default_factory=list)
    untold: int = 0  # changes of which there were too many to read
    has_filled: bool = False

    def add(self, title: str, tree: Tree) -> None:
        self.parts[title] += [line for line in lines_of(folded(tree), View()) if not is_punctuation(line)]

    def keys(self) -> set[Key]:
        """What the next page's outline need not repeat."""
        return {item.key for title in OUTLINES for item in items_in(self.parts[title])}


def folded(tree: Tree) -> Tree:
    """The one text of an alert or a control goes on that one's line."""

    def fold(node: Node) -> Node:
        match node.children:
            case [Node(role="text", is_operable=False, marks=[], name="") as text]:
                return replace(node, children=folded(text.children))
        return replace(node, children=folded(node.children))

    return [fold(each) if isinstance(each, Node) else each for each in tree]


def named(text: str, *, is_dialog: bool) -> str:
    name = json.dumps(shortened(text, LONGEST_NAME), ensure_ascii=False) if text else ""
    return f"dialog {name}".strip() if is_dialog else name or "a control or picture"


def text_of(report: Report, familiar: Collection[Key], ref_of: Callable[[Node], str]) -> str:
    written: list[str] = []
    told: list[Line] = []
    cut, repeated = report.untold, 0
    for title, most in ROOM.items():
        lines = without(report.parts[title], told)
        kept = KEPT_FOR_CHANGED if report.parts[changes.CHANGED] and title != changes.CHANGED else 0
        room = min(most, MAX_CHARACTERS - kept - length_of(told))
        if title in OUTLINES and report.parts[changes.DIALOG]:
            room //= 3
        if title in OUTLINES or length_of(lines) > room:
            items = list(items_in(lines, max(LONGEST_TEXT, room // 2 // max(1, len(lines)))))
            known = familiar if title in OUTLINES else ()
            fresh = without_navigation(items, known)
            repeated += len(items) - len(fresh)
            taken = chosen(fresh, room, known)
            lines = [line for item in taken for line in item.lines]
            cut += sum(len(line.tail) > LONGEST_TEXT and line.tail.endswith("…") for line in lines)
            cut += sum(len(item.lines) for item in set(fresh) - set(taken) if not (item.is_minor and item.key in known))
        if lines or (title in OUTLINES[:2] and report.parts[title]):
            written += [title, *(line.written(ref_of) for line in lines)]
        told += lines
    if report.gone:
        more = report.more_gone + len(report.gone[MOST_NAMED:])
        written.append(changes.GONE + ", ".join(report.gone[:MOST_NAMED]) + (f" and {more} more" if more else ""))
    if report.redrawn:
        written.append(changes.REDRAWN + report.redrawn[0])
    if cut:
        written.append(f"{changes.CUT}{cut + repeated} line{'s' if cut + repeated > 1 else ''}. Use find or snapshot.")
    elif repeated:
        written.append(changes.SAME_NAVIGATION)
    return "\n".join(written)


def without(lines: list[Line], told: list[Line]) -> list[Line]:
    """A message is told once, and not again as a part of the dialog or the page that it is in."""
    places = {line.node.place for line in told if line.node}
    texts = {line.tail for line in told if line.head == "text"}
    kept: list[Line] = []
    skipped_depth = None
    for line in lines:
        if skipped_depth is not None and line.depth > skipped_depth:
            continue
        is_told = (line.node and line.node.place in places) or (line.head == "text" and line.tail in texts)
        skipped_depth = line.depth if is_told else None
        if not is_told:
            kept.append(line)
            places |= {line.node.place} if line.node else set()
    return kept

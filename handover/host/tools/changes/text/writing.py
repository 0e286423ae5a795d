"""Writing what was found as the text of `changes`, within its limit. This module does no I/O."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from handover.host.page.probe import Frame
from handover.host.tools.changes.text.choosing import (
    LONGEST_TEXT,
    chosen,
    is_punctuation,
    items_in,
    length_of,
    with_gaps,
    without_navigation,
)
from handover.host.tools.changes.text.compacting import compacted
from handover.host.tools.memory import Known
from handover.host.tools.snapshots.lines import Line, View, lines_of, shortened
from handover.host.tools.snapshots.nodes import Node, Tree, words_in
from handover.protocol.tools import changes

MAX_CHARACTERS = 2500
# The most that each part takes, in the order in which they get their room.
ROOM = {
    changes.EARLIER: 600,
    changes.MESSAGES: 900,
    changes.DIALOG: 1800,
    changes.NEW: 1800,
    changes.NEW_FRAME: 1200,
    changes.CHANGED: 1000,
    changes.NEW_PAGE: 1400,
    changes.OTHER_TAB: 1400,
    changes.MEANWHILE: 600,
    changes.REDRAWN: 300,
}
BEFORE_THE_CALL = (changes.EARLIER, changes.MEANWHILE)
OUTLINES = (changes.NEW_PAGE, changes.OTHER_TAB, changes.NEW_FRAME)
KEPT_FOR_CHANGED = 300
LONGEST_NAME, MOST_NAMED = 40, 3


@dataclass
class Report:
    parts: dict[str, list[Line]] = field(default_factory=lambda: {title: [] for title in ROOM})
    gone: list[str] = field(default_factory=list)
    more_gone: int = 0
    untold: int = 0  # changes of which there were too many to read
    has_filled: bool = False
    numbers: dict[Frame, int] = field(default_factory=dict)  # which of each frame's reports it has
    known: Known = field(default_factory=Known)  # of its outline, once that is written

    def add(self, title: str, tree: Tree) -> None:
        self.parts[title] += [line for line in lines_of(folded(tree), View()) if not is_punctuation(line)]

    @property
    def is_outline(self) -> bool:
        return bool(self.parts[changes.NEW_PAGE] or self.parts[changes.OTHER_TAB])


def folded(tree: Tree) -> Tree:
    """The one text of an alert or a control goes on that one's line, and what a line already says is not repeated."""

    def fold(node: Node) -> Node:
        if node.name and node.children == [f"{node.name} {node.name}"]:  # Its picture is named as its text is.
            return replace(node, children=[])
        if node.name and not node.is_operable and node.role != "heading" and words_in(node.children) == node.name:
            node = replace(node, name="")
        if node.role == "heading":
            node = replace(node, children=[each for each in node.children if each != node.name])
        if list(node.options) == node.children:
            node = replace(node, options=())
        match node.children:
            case [Node(role="text", is_operable=False, marks=[], name="") as text]:
                return replace(node, children=folded(text.children))
        return replace(node, children=folded(node.children))

    return [fold(each) if isinstance(each, Node) else each for each in tree]


def named(text: str, *, is_dialog: bool) -> str:
    name = json.dumps(shortened(text, LONGEST_NAME), ensure_ascii=False) if text else ""
    return f"dialog {name}".strip() if is_dialog else name or "a control or picture"


def text_of(report: Report, familiar: Known, ref_of: Callable[[Node], str]) -> str:
    parts: dict[str, list[Line]] = {}
    told: list[Line] = []
    cut = report.untold
    for title, most in ROOM.items():
        # The same words for a second time are news, so a message from before the call hides none of this call's.
        lines = without(report.parts[title], [] if title == changes.MESSAGES else told)
        kept = KEPT_FOR_CHANGED if report.parts[changes.CHANGED] and title != changes.CHANGED else 0
        room = min(most, MAX_CHARACTERS - kept - length_of(told))
        if title in OUTLINES and report.parts[changes.DIALOG]:
            room //= 3
        known = familiar if title in OUTLINES else Known()
        if title in OUTLINES or length_of(lines) > room:
            items = list(items_in(lines, max(LONGEST_TEXT, room // 2 // max(1, len(lines)))))
            fresh = without_navigation(items, known.items)
            taken = set(chosen(fresh, room, known.items))
            lines = list(with_gaps(fresh, taken))
            cut += sum(len(line.tail) > LONGEST_TEXT and line.tail.endswith("…") for line in lines)
            cut += sum(len(item.lines) for item in items if item not in taken)
            if title in OUTLINES[:2] and items:
                texts = frozenset(line.tail for line in lines if line.head == "text")
                report.known = Known(frozenset(item.key for item in items), texts)
        if lines or (title in OUTLINES[:2] and report.parts[title]):
            parts[title] = lines if title in (changes.EARLIER, changes.MESSAGES) else compacted(lines, known.texts)
        told += lines
    in_order = sorted(parts, key=lambda title: title not in BEFORE_THE_CALL)
    written = [each for title in in_order for each in (title, *(line.written(ref_of) for line in parts[title]))]
    if report.gone:
        more = report.more_gone + len(report.gone[MOST_NAMED:])
        written.append(changes.GONE + ", ".join(report.gone[:MOST_NAMED]) + (f" and {more} more" if more else ""))
    if cut:
        written.append(f"{changes.CUT}{cut} line{'s' if cut > 1 else ''}.")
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

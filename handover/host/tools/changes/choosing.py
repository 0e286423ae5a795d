"""Choosing the lines that are worth their length, from more than a result has room for. This module does no I/O."""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from handover.host.tools.snapshots.lines import Line, shortened

REF_LENGTH = len(" [ref=e123]")
LONGEST_TEXT, LONGEST_VALUE = 240, 100
LARGEST_ROW = 14  # lines. A longer one lays a page out.
LONGEST_RUN = 12  # More buttons than this in a row are an editor's toolbar.
AROUND_CONTENT = {"banner", "navigation", "contentinfo", "complementary", "menubar"}
TYPED_IN = {"textbox", "searchbox", "combobox", "listbox", "spinbutton"}
FIELDS = {*TYPED_IN, "checkbox", "radio", "switch", "slider"}
HEADINGS, FIELDS_AND_BUTTONS, CONTENT, LINKS = range(4)
# What share of the room each kind has for itself. They get what is left over in this order.
SHARES = {HEADINGS: 0.1, FIELDS_AND_BUTTONS: 0.35, CONTENT: 0.3, LINKS: 0.25}

Key = tuple[str, str]


@dataclass(eq=False)
class Item:
    """Lines that are told together or not at all: a row, a heading, a control or a text."""

    lines: list[Line]
    around: frozenset[str]  # the roles of what it is in

    @property
    def role(self) -> str:
        return role_of(self.lines[0])

    @property
    def key(self) -> Key:
        """What is the same of it on another page."""
        names = (f"{line.node.name if line.node else ''}{line.tail}" for line in self.lines)
        return self.role, " ".join(names)

    @property
    def is_beside_content(self) -> bool:
        return bool(self.around & AROUND_CONTENT) and "main" not in self.around

    @property
    def is_navigation(self) -> bool:
        is_link = self.role in ("link", "clickable", "img") and "main" not in self.around
        return is_link or (self.is_beside_content and self.role not in TYPED_IN)

    @property
    def is_minor(self) -> bool:
        """A picture, a footer, a control that nothing names, or a heading that only a screen reader gets."""
        first = self.lines[0]
        is_nameless = self.role in ("clickable", "link") and first.head == self.role and not first.tail
        is_unseen = self.role == "heading" and "[unseen" in first.head
        return self.role == "img" or "contentinfo" in self.around or is_unseen or (is_nameless and not self.lines[1:])

    @property
    def kind(self) -> int:
        if self.is_navigation:
            return LINKS
        if self.role == "heading":
            return HEADINGS
        is_control = self.role in (*FIELDS, "button", "tab") or not TYPED_IN.isdisjoint(map(role_of, self.lines))
        return FIELDS_AND_BUTTONS if is_control else CONTENT


def role_of(line: Line) -> str:
    return line.node.role if line.node else line.head


def length_of(lines: Collection[Line]) -> int:
    return sum(line.depth + len(line.head) + len(line.tail) + 3 + (REF_LENGTH if line.node else 0) for line in lines)


def items_in(lines: list[Line], around: frozenset[str] = frozenset()) -> Iterator[Item]:
    """A line that only holds others, such as a landmark's, is left out, and they take its place."""
    starts = [at for at, line in enumerate(lines) if line.depth == lines[0].depth]
    for start, end in itertools.pairwise([*starts, len(lines)]):
        first, *inside = lines[start:end]
        role = role_of(first)
        is_unit = first.node and (first.node.is_operable or role in ("row", "heading"))
        if is_unit and len(inside) < LARGEST_ROW:
            yield Item([trimmed(line, first.depth) for line in (first, *inside)], around)
            continue
        if first.tail or not inside or is_unit or role in ("dialog", "alertdialog"):
            yield Item([trimmed(first, first.depth)], around | {role})
        yield from items_in(inside, around | {role})


def trimmed(line: Line, depth: int) -> Line:
    """A text has no ref here, since little can be done with one."""
    longest = LONGEST_VALUE if role_of(line) in (*FIELDS, "options") else LONGEST_TEXT
    node = None if line.head == "text" and not (line.node and line.node.is_operable) else line.node
    return Line(line.depth - depth, line.head, node, shortened(line.tail, longest))


def is_punctuation(line: Line) -> bool:
    return line.head == "text" and not line.node and not re.search(r"[^\s.,:;|()\[\]·•/-]", line.tail)


def chosen(items: list[Item], room: int, familiar: Collection[Key] = ()) -> list[Item]:
    """In the page's order. Each kind takes what is new before what is `familiar`, and the main part's first."""
    runs = [list(run) for _, run in itertools.groupby(items, key=lambda item: item.role)]
    toolbars = {item for run in runs if run[0].role == "button" and len(run) > LONGEST_RUN for item in run}
    # The buttons that come after a field are those that send its form.
    sending = {item for before, run in itertools.pairwise(runs) if before[0].role in FIELDS for item in run[:3]}

    def rank(item: Item) -> tuple[bool, ...]:
        if item.kind == FIELDS_AND_BUTTONS:
            return item.role not in TYPED_IN and item not in sending, "main" not in item.around
        return item.key in familiar, "main" not in item.around, item.is_beside_content

    worthy = [item for item in items if not item.is_minor and item not in toolbars] or items
    waiting = {kind: sorted((item for item in worthy if item.kind == kind), key=rank)[::-1] for kind in SHARES}
    taken: set[Item] = set()

    def take(kind: int, space: float) -> int:
        used = 0
        while waiting[kind] and used + (length := length_of(waiting[kind][-1].lines)) <= space:
            taken.add(waiting[kind].pop())
            used += length
        return used

    left = room - sum(take(kind, room * share) for kind, share in SHARES.items())
    for kind in SHARES:
        left -= take(kind, left)
    return [item for item in items if item in taken]

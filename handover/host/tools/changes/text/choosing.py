"""Choosing the lines that are worth their length, from more than a result has room for. This module does no I/O."""

import itertools
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from handover.host.tools.snapshots.lines import Line, head_of, shortened

REF_LENGTH = len(" [ref=e123]")
LONGEST_TEXT, LONGEST_VALUE, LONGEST_NAME = 240, 100, 150
LARGEST_ROW = 14  # lines. A longer one lays a page out.
LONGEST_RUN = 12  # More buttons than this in a row are an editor's toolbar.
AROUND_CONTENT = {"banner", "navigation", "contentinfo", "complementary", "menubar", "search"}
WRAPPERS = {"row", "clickable", "menuitem"}
NAMED_HOLDERS = {"dialog", "alertdialog", "listitem", "radiogroup"}
ROW_WORDS = {"row", "cell", "text", "img", "listitem"}
LEADING_AWAY = {"link", "clickable", "menu", "img"}
TYPED_IN = {"textbox", "searchbox", "combobox", "listbox", "spinbutton"}
FIELDS = {*TYPED_IN, "checkbox", "radio", "switch", "slider"}
HEADINGS, FIELDS_AND_BUTTONS, CONTENT, LINKS = range(4)
# What share of the room each kind has for itself. They get what is left over in this order.
SHARES = {HEADINGS: 0.1, FIELDS_AND_BUTTONS: 0.35, CONTENT: 0.3, LINKS: 0.25}

Key = tuple[str, ...]


@dataclass(eq=False)
class Item:
    """Lines that are told together or not at all: a row, a heading, a control or a text."""

    lines: list[Line]
    around: frozenset[str]  # the roles of what it is in

    @property
    def role(self) -> str:
        return self.lines[0].role

    @property
    def key(self) -> Key:
        """What is the same of it on another page. Many sites put the page's name in the query of every link."""
        names = (f"{line.node.name if line.node else ''}{line.tail}" for line in self.lines)
        paths = (line.node.url.partition("?")[0] for line in self.lines if line.node)
        return self.role, " ".join(names), " ".join(paths), str("main" in self.around)

    @property
    def is_data(self) -> bool:
        return self.role == "row" and bool(self.lines[0].tail) and self.kind == CONTENT

    @property
    def is_beside_content(self) -> bool:
        return "navigation" in self.around or (bool(self.around & AROUND_CONTENT) and "main" not in self.around)

    @property
    def is_navigation(self) -> bool:
        is_link = self.role in LEADING_AWAY and "main" not in self.around
        if self.role in TYPED_IN:
            return self.is_beside_content and "search" in self.around
        return is_link or self.is_beside_content

    @property
    def is_disabled(self) -> bool:
        return "[disabled]" in self.lines[0].head

    @property
    def is_minor(self) -> bool:
        """A picture, a footer, a control that nothing names, or a heading that only a screen reader gets."""
        first = self.lines[0]
        is_nameless = (
            self.role in ("clickable", "link", "menuitem") and first.head == self.role and ": " not in first.tail
        )
        is_unseen = self.role == "heading" and "[unseen" in first.head
        return self.role == "img" or "contentinfo" in self.around or is_unseen or (is_nameless and not self.lines[1:])

    @property
    def kind(self) -> int:
        if self.is_navigation and self.role not in TYPED_IN:
            return LINKS
        if self.role == "heading":
            return HEADINGS
        is_control = self.role in (*FIELDS, "button", "tab") or not TYPED_IN.isdisjoint(
            line.role for line in self.lines
        )
        return FIELDS_AND_BUTTONS if is_control else CONTENT


def length_of(lines: Collection[Line]) -> int:
    return sum(line.depth + len(line.head) + len(line.tail) + 3 + (REF_LENGTH if line.node else 0) for line in lines)


def items_in(lines: list[Line], longest: int = LONGEST_TEXT, around: frozenset[str] = frozenset()) -> Iterator[Item]:
    """A line that only holds others, such as a landmark's, is left out, and they take its place."""
    starts = [at for at, line in enumerate(lines) if line.depth == lines[0].depth]
    for start, end in itertools.pairwise([*starts, len(lines)]):
        first, *inside = lines[start:end]
        role = first.role
        is_unit = first.node and (first.node.is_operable or role in ("row", "heading"))
        if role in WRAPPERS and first.head == role and not first.tail and only_wraps(role, inside):
            yield from items_in(inside, longest, around)
        elif is_unit and len(inside) < LARGEST_ROW:
            unit = as_short_row(first, inside) if role == "row" else [first, *inside]
            yield Item([trimmed(line, first.depth, longest) for line in unit], around)
        else:
            is_pressed = first.node and first.node.is_operable and first.head != "row"
            if first.tail or not inside or is_pressed or (first.head != role and (is_unit or role in NAMED_HOLDERS)):
                yield Item([trimmed(first, first.depth, longest)], around | {role})
            yield from items_in(inside, longest, around | {role})


def only_wraps(role: str, inside: list[Line]) -> bool:
    """A row that lays out one field, or the box around some buttons."""
    are_controls = all(line.node and line.node.is_operable for line in inside)
    return bool(inside) and are_controls and (role != "row" or len(inside) == 1)


def as_short_row(row: Line, inside: list[Line]) -> list[Line]:
    """A row that has a link is opened by that, so its words can go on one line."""
    if all(line.role != "link" for line in inside):
        return [row, *inside]
    said = (line for line in (row, *inside) if line.role in ROW_WORDS)
    words = list(filter(None, (line.tail.removeprefix(": ") or (line.node.name if line.node else "") for line in said)))
    controls = [line._replace(depth=row.depth + 1) for line in inside if line.role not in ROW_WORDS]
    return [row._replace(tail=f": {' | '.join(words)}" if words else ""), *controls]


def trimmed(line: Line, depth: int, longest: int) -> Line:
    """A text has no ref here, since little can be done with one, and a link with a name has no address."""
    longest = LONGEST_VALUE if line.role in (*FIELDS, "options") else longest
    node = None if line.head == "text" and not (line.node and line.node.is_operable) else line.node
    head = head_of(replace(node, name=shortened(node.name, LONGEST_NAME))) if node else line.head
    tail = line.tail.partition("]")[2] if node and node.name and line.tail.startswith(" [url=") else line.tail
    return Line(line.depth - depth, head, node, shortened(tail, longest))


def is_punctuation(line: Line) -> bool:
    return line.head == "text" and not line.node and not re.search(r"[^\s.,:;|()\[\]·•/-]", line.tail)


def without_navigation(items: list[Item], familiar: Collection[Key]) -> list[Item]:
    """Without the links that the last page had too. A site may keep some at the top of its main part."""
    is_header = [item.role not in ("heading", "row", *TYPED_IN) or item.is_beside_content for item in items]
    header = set(items[: is_header.index(False)] if False in is_header else ())
    return [
        item
        for item in items
        if item.key not in familiar
        or not (item.is_navigation or (item in header and item.role in (*LEADING_AWAY, "button")))
    ]


def is_label(item: Item) -> bool:
    """Such as a month or a weekday along the edge of a chart."""
    return item.role == "text" and bool(re.fullmatch(r": [^\d]{1,4}", item.lines[0].tail))


def with_gaps(items: list[Item], taken: Collection[Item]) -> Iterator[Line]:
    """The lines of those that are taken, and a word wherever content is missing between them."""
    for is_taken, run in itertools.groupby(items, key=lambda item: item in taken):
        if is_taken:
            yield from (line for item in run for line in item.lines)
        elif missing := [item for item in run if item.role == "row" or not (item.is_minor or item.is_beside_content)]:
            rows = sum(item.role == "row" for item in missing)
            others = len(missing) - rows
            words = (
                f"{rows} more row{'s' * (rows > 1)}{f' and {others} more' * bool(others)}" if rows else f"{others} more"
            )
            yield Line(0, f"… {words}", None, "")


def chosen(items: list[Item], room: int, familiar: Collection[Key] = ()) -> list[Item]:
    """In the page's order. Each kind takes what is new before what is `familiar`, and the main part's first."""
    runs = [list(run) for _, run in itertools.groupby(items, key=lambda item: item.role)]
    toolbars = {item for run in runs if run[0].role == "button" and len(run) > LONGEST_RUN for item in run}
    labels = [list(run) for is_one, run in itertools.groupby(items, key=is_label) if is_one]
    axes = {item for run in labels if len(run) > LONGEST_RUN for item in run}
    # The buttons that come after a field are those that send its form.
    after_fields = (
        run for before, run in itertools.pairwise(runs) if before[0].role in FIELDS and not before[0].is_disabled
    )
    sending = {item for run in after_fields for item in run[:3]}

    def rank(item: Item) -> tuple[bool, ...]:
        if item.kind == FIELDS_AND_BUTTONS:
            return item.role not in TYPED_IN and item not in sending, "main" not in item.around
        return item.key in familiar, "main" not in item.around, item.is_beside_content, not item.is_data

    items = [item for item in items if length_of(item.lines) <= room]
    idle = {item for item in items if item.is_disabled and item not in sending}
    worthy = [
        item for item in items if not (item.is_minor or item in toolbars or item in axes or item in idle)
    ] or items
    # A small table is what the page is about, so it is told whole.
    rows = [item for item in worthy if item.is_data]
    taken = set(rows if sum(length_of(row.lines) for row in rows) <= room / 2 else ())
    room -= sum(length_of(row.lines) for row in taken)
    worthy = [item for item in worthy if item not in taken]
    waiting = {kind: sorted((item for item in worthy if item.kind == kind), key=rank)[::-1] for kind in SHARES}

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

"""Saying what some chosen lines say in fewer characters. This module does no I/O."""

import re
from collections.abc import Collection, Iterator

from handover.host.tools.snapshots.lines import Line, shortened

LEVEL = re.compile(r' \[level=\d+\](?=[^"]*$)')
ADDRESS = re.compile(r"^ \[url=([^?\]]*)\?\S*\]")
HOLDERS = {"heading", "menu", "menuitem", "combobox", "clickable", "listitem", "treeitem", "tooltip"}
FIRST_WORDS = 24  # characters


def compacted(lines: list[Line], familiar_texts: Collection[str]) -> list[Line]:
    return list(joined(without_holders([plainer(line, familiar_texts) for line in without_repeated_links(lines)])))


def text_line(depth: int, words: str) -> Line:
    return Line(depth, "text", None, f": {words}")


def plainer(line: Line, familiar_texts: Collection[str]) -> Line:
    if line.head == "text" and line.tail in familiar_texts and len(line.tail) > FIRST_WORDS * 2:
        return line._replace(tail=f"{shortened(line.tail, FIRST_WORDS)} [as before]")
    if not (node := line.node):
        return line
    if node.role == "generic" and node.name and not (node.is_operable or node.marks):
        return text_line(line.depth, f"{line.tail.removeprefix(': ')} ({node.name})".strip())
    head = LEVEL.sub("", line.head) if node.role == "heading" or "[level=1]" in line.head else line.head
    return line._replace(head=head, tail=ADDRESS.sub(r" [url=\1?…]", line.tail) if node.name else line.tail)


def without_repeated_links(lines: list[Line]) -> Iterator[Line]:
    """One ref is enough for an address, so the next link of that name to it is only words. A row keeps its own."""
    seen: set[tuple[str, str]] = set()
    outermost = ""
    for at, line in enumerate(lines):
        outermost = outermost if line.depth else line.role
        node = line.node
        # Links that a script handles share an address such as `#`, and each does something else.
        if node and node.role == "link" and node.name and re.fullmatch(r"/[^#]+", node.url) and outermost != "row":
            if (line.head, node.url) in seen and not (line.tail or node.marks or inside(lines, at)):
                line = text_line(line.depth, node.name)
            seen.add((line.head, node.url))
        yield line


def inside(lines: list[Line], at: int) -> list[Line]:
    end = next((end for end in range(at + 1, len(lines)) if lines[end].depth <= lines[at].depth), len(lines))
    return lines[at + 1 : end]


def without_holders(lines: list[Line]) -> list[Line]:
    """A line that says nothing itself gives way to the one control in it, and a heading to whatever is in it."""
    kept: list[Line] = []
    at = 0
    while at < len(lines):
        line, held = lines[at], inside(lines, at)
        is_bare = line.head in HOLDERS and not line.tail
        holds_one = len(held) == 1 and bool(held[0].node and held[0].node.is_operable)
        if is_bare and (holds_one or (held and line.head in ("heading", "tooltip"))):
            kept += without_holders([each._replace(depth=each.depth - 1) for each in held])
        else:
            kept += [line, *without_holders(held)]
        at += 1 + len(held)
    return kept


def joined(lines: list[Line]) -> Iterator[Line]:
    """Neighbouring texts share a line, as a row's cells do."""
    run: list[Line] = []
    for line in [*lines, None]:
        is_loose = line is not None and line.head == "text" and not line.node
        if run and not (line and is_loose and line.depth == run[0].depth):
            yield text_line(run[0].depth, " | ".join(each.tail.removeprefix(": ") for each in run))
            run = []
        if line and is_loose:
            run.append(line)
        elif line:
            yield line

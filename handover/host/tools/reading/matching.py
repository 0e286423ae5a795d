"""Finding lines in a snapshot. This module does no I/O."""

import re
from collections.abc import Callable

import regex

from handover.protocol.errors import invalid

MAX_MATCHES = 30
LINES_BELOW = 3
LINE_CHARACTERS = 300
REGEX_SECONDS = 2
# A line like this says nothing about where its children are.
UNNAMED = re.compile(r"\s*- (generic|list|listitem|paragraph|cell|group|rowgroup|strong|emphasis|code)\b[^\"]*$")
MARKS = re.compile(r" \[(?:ref=\w+|cursor=pointer)\]")

Search = Callable[[str], int | None]  # where the match begins in a line


def search_for(text: str | None, pattern: str | None) -> Search:
    flags: int = regex.IGNORECASE
    if pattern is None:
        pattern = r"\s+".join(regex.escape(word) for word in (text or "").split())
    elif literal := re.fullmatch(r"/(.+)/([gimsu]*)", pattern):
        pattern, flags = literal[1], flags if "i" in literal[2] else 0
    else:
        flags = 0
    try:
        compiled = regex.compile(pattern, flags)
    except (regex.error, RecursionError, OverflowError) as error:
        raise invalid("regex", f"Not a regular expression: {error}") from None

    def search(line: str) -> int | None:
        try:
            match = compiled.search(line, timeout=REGEX_SECONDS, concurrent=True)
        except TimeoutError:
            raise invalid("regex", "This pattern takes too long. Write a simpler one") from None
        return match.start() if match else None

    return search


def depth_of(line: str) -> int:
    return len(line) - len(line.lstrip())


def shortened(line: str, around: int = 0) -> str:
    """A long line keeps the part around the match, and its ref."""
    if len(line) <= LINE_CHARACTERS:
        return line
    start = max(0, around - LINE_CHARACTERS // 3)
    kept = line[start : start + LINE_CHARACTERS]
    ref = next((mark for mark in MARKS.findall(line) if "ref=" in mark and mark not in kept), "")
    return f"{line[: depth_of(line) + 12] + '…' if start else ''}{kept}…{ref}"


def matches_in(snapshot: str, search: Search) -> tuple[list[str], int]:
    """Each match, under the line that names its place and over its first children; and how many more there are."""
    lines, more, shown_until = snapshot.splitlines(), 0, 0
    found: list[str] = []
    above: list[str] = []
    for number, line in enumerate(lines):
        above = [*(each for each in above if depth_of(each) < depth_of(line)), line]
        # A snapshot escapes the quotes in a name, and a search is for the name as it shows.
        plain = MARKS.sub("", line).replace('\\"', '"').replace("''", "'")
        if number < shown_until or (at := search(plain)) is None:
            continue
        if len(found) == MAX_MATCHES:
            more += 1
            continue
        below = []
        for next_line in lines[number + 1 : number + 1 + LINES_BELOW]:
            if depth_of(next_line) <= depth_of(line) or (UNNAMED.match(next_line) and next_line.endswith(":")):
                break
            below.append(next_line)
        # Loose text is often the label of whatever follows it.
        if "[ref=" not in line and not below:
            below = [each for each in lines[number + 1 : number + 2] if depth_of(each) == depth_of(line)]
        has_ref = "[ref=" in line
        place = [each for each in above[:-1] if "[ref=" in each and not (has_ref and UNNAMED.match(each))][-1:]
        indent = "  " * len(place)
        own = [indent + shortened(line, at).lstrip(), *(indent + shortened(each)[depth_of(line) :] for each in below)]
        found.append("\n".join([*(shortened(each).lstrip() for each in place), *own]))
        shown_until = number + 1 + len(below)
    return found, more

"""Finding lines in a snapshot. This module does no I/O."""

import re
from collections.abc import Callable

import regex

from handover.host.tools.snapshots.lines import Line, View, lines_of
from handover.host.tools.snapshots.nodes import Tree
from handover.protocol.errors import invalid

MAX_MATCHES = 30
LINES_BELOW = 3
LINES_OF_A_ROW = 6
LINE_CHARACTERS = 300
REGEX_SECONDS = 2
# A text matches a line's role only as a whole word, or "Bob" would find every combobox.
NOT_WITHIN_ROLE = r"(?<!^- [a-z]+(?=[a-z]))"

Search = Callable[[str], int | None]  # where the match begins in a line


def search_for(text: str | None, pattern: str | None) -> Search:
    flags: int = regex.IGNORECASE
    if pattern is None:
        words = r"\s+".join(regex.escape(word) for word in (text or "").split())
        pattern = f"{NOT_WITHIN_ROLE}{words}{NOT_WITHIN_ROLE}"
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


def matches_in(tree: Tree, search: Search, mask: Callable[[str], str]) -> tuple[list[list[Line]], int]:
    """Each match, under the line that names its place and over its first children; and how many more there are."""
    lines = lines_of(tree, View(singles_out=lambda text: search(mask(text)) is not None))
    lines = [line._replace(head=mask(line.head), tail=mask(line.tail)) for line in lines]
    # A snapshot escapes the quotes in a name, and a search is for the name as it shows.
    plain = (f"- {line.head}{line.tail}".replace('\\"', '"') for line in lines)
    starts = {number: at for number, text in enumerate(plain) if (at := search(text)) is not None}
    found: list[list[Line]] = []
    above: list[int] = []
    shown: set[int] = set()
    more = 0
    for number, line in enumerate(lines):
        above = above[: line.depth]
        if number in starts and number not in shown:
            if len(found) == MAX_MATCHES:
                more += 1
            else:
                around = with_surroundings(lines, number, above)
                numbers = [each for each in around if each not in shown or each in above]
                shown.update(numbers)
                found.append(outdented([shortened(lines[each], starts.get(each, 0)) for each in numbers]))
        above.append(number)
    return found, more


def with_surroundings(lines: list[Line], number: int, above: list[int]) -> list[int]:
    line, role = lines[number], lines[number].role
    if role == "row":
        return [number, *below(lines, number, LINES_OF_A_ROW)]
    if above and lines[above[-1]].role == "row":  # The rest of a row says which one it is.
        return sorted({above[-1], *below(lines, above[-1], LINES_OF_A_ROW), number, *below(lines, number, LINES_BELOW)})
    after = below(lines, number, LINES_BELOW)
    # Text is often the label of a field that follows it and has none of its own.
    following = lines[number + 1].node if number + 1 < len(lines) and role == "text" and not after else None
    if following and following.is_operable and not following.name and lines[number + 1].depth == line.depth:
        after = [number + 1]
    places = [each for each in above if not line.node or says_where(lines[each])]
    return [*places[-1:], number, *after]


def says_where(line: Line) -> bool:
    return bool(line.node and (line.node.name or line.tail or line.node.role in ("dialog", "alertdialog", "alert")))


def below(lines: list[Line], number: int, most: int) -> list[int]:
    """The first lines that are inside this one."""
    inside = []
    for each in range(number + 1, min(number + 1 + most, len(lines))):
        if lines[each].depth <= lines[number].depth:
            break
        inside.append(each)
    return inside


def outdented(lines: list[Line]) -> list[Line]:
    depths = sorted({line.depth for line in lines})
    return [line._replace(depth=depths.index(line.depth)) for line in lines]


def shortened(line: Line, around: int) -> Line:
    """A long name or text keeps the part around the match."""
    around -= len("- ")
    return line._replace(head=cut(line.head, around), tail=cut(line.tail, around - len(line.head)))


def cut(text: str, around: int) -> str:
    if len(text) <= LINE_CHARACTERS:
        return text
    start = around - LINE_CHARACTERS // 3 if LINE_CHARACTERS // 2 < around < len(text) else 0
    end = start + LINE_CHARACTERS
    return (f"{text[:12]}…" if start else "") + text[start:end] + ("…" if end < len(text) else "")

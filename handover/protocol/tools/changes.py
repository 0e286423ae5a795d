"""The parts of a result's `changes`. Each is a title on a line of its own, and then lines as a snapshot has them."""

MESSAGES = "Messages:"  # alerts, live regions, and why a field is not valid
EARLIER = "Messages from before this call:"
MEANWHILE = "Changed before this call:"
DIALOG = "Dialog:"
NEW_PAGE, OTHER_TAB = "New page:", "Now in front:"
NEW_FRAME = "New in a frame:"
NEW, CHANGED = "New:", "Changed:"
REDRAWN = "Redrawn, with new refs:"

# These are one line each, and come last.
GONE = "Gone: "
CUT = "Cut: "
NOTHING = "Nothing changed."
NOTHING_SINCE = "Nothing changed since."  # It follows what happened before this call.
NOTHING_ELSE = "Nothing else changed."  # A field has taken its value, or the result has other news.
NOT_YET = "The next page has not come yet."
UNKNOWN = "Could not tell what changed. Take a snapshot."


def parts_of(changes: str) -> list[tuple[str, list[str]]]:
    """Each title or one-line part, with the lines under it."""
    parts: list[tuple[str, list[str]]] = []
    for line in changes.split("\n"):
        if parts and line.startswith(("-", " ")):
            parts[-1][1].append(line)
        elif line:
            parts.append((line, []))
    return parts


def is_outline(changes: str) -> bool:
    """Whether another page is now in front, so that the refs of earlier results are of no use."""
    return any(title in (NEW_PAGE, OTHER_TAB) for title, _ in parts_of(changes))


def only(changes: str, *titles: str) -> str:
    return "\n".join(line for title, lines in parts_of(changes) if title in titles for line in (title, *lines))

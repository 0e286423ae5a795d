"""The text of a web page, given as UTF-8, with its links. A table has tabs between its cells.

libxml2 parses a page and inscriptis lays it out. Between them, this mends where they lose text that a browser shows.
"""

import re
from dataclasses import dataclass, field
from typing import NamedTuple
from xml.etree.ElementTree import TreeBuilder

from inscriptis.css_profiles import CSS_PROFILES
from inscriptis.html_engine import Inscriptis
from inscriptis.html_properties import Display
from inscriptis.model.config import ParserConfig
from inscriptis.model.html_element import HtmlElement
from lxml import etree

MAX_DEPTH = 200  # Deeper elements become siblings, as in a browser. Old sites get there by never closing <font>.
MAX_SKIPPED_COLUMNS = 100  # in a row
MAX_ROWSPAN = 65534  # as in a browser
BLOCKS = "caption center dd details dialog dl dt fieldset form hr legend menu optgroup option section summary"
# Where a page has no <body> tag, libxml2 leaves newer elements, such as <main>, in the head. So the head is not hidden,
# only what belongs there.
STYLES = (
    {tag: style for tag, style in CSS_PROFILES["strict"].items() if tag != "head"}
    | {tag: HtmlElement(display=Display.block) for tag in BLOCKS.split()}
    | {tag: HtmlElement(display=Display.none) for tag in ("template", "noframes", "noembed", "iframe")}
    # These are written as in a snapshot, or raised cents and an old price would read as part of the amount.
    | {"sup": HtmlElement(display=Display.inline, prefix="^")}
    | {tag: HtmlElement(display=Display.inline, prefix="[struck: ", suffix="]") for tag in ("del", "s", "strike")}
)
REFRESH = re.compile(r"""[\d.\s]*[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
# With no scripts or style sheets, only an element's own style can be judged. What it hides is marked and not left
# out, because many pages send their whole content hidden, for a script to show.
HIDING_STYLE = re.compile(
    r"""(^|;)\s*(
        (opacity|font-size)\s*:\s*0*\.?0+[a-z%]*
        | (left|top|text-indent|margin-left)\s*:\s*-\d{3,}[a-z]+
        | visibility\s*:\s*hidden
        | color\s*:\s*transparent
    )\s*(;|!|$)""",
    re.IGNORECASE | re.VERBOSE,
)


def is_hidden(attributes: dict[str, str]) -> bool:
    return "hidden" in attributes or bool(HIDING_STYLE.search(attributes.get("style", "")))


def span_of(attributes: dict[str, str], name: str) -> int:
    written = attributes.get(name, "").strip()[:9]
    return int(written) if written.isdecimal() else 1


@dataclass
class Columns:
    """Where a table's cells lie. One that comes after a wide or a tall cell has to stay under its heading."""

    free_from_row: dict[int, int] = field(default_factory=dict)
    row: int = 0
    column: int = 0
    written: int = 0
    room: int = MAX_SKIPPED_COLUMNS

    def start_row(self) -> None:
        self.row, self.column, self.written, self.room = self.row + 1, 0, 0, MAX_SKIPPED_COLUMNS

    def place(self, attributes: dict[str, str]) -> int:
        """Returns how many empty cells go before this one."""
        while self.free_from_row.get(self.column, 0) > self.row:
            self.column += 1
        skipped = min(self.column - self.written, self.room)
        self.written, self.room = self.column + 1, self.room - skipped
        for _ in range(min(span_of(attributes, "colspan") or 1, self.room + 1)):
            self.free_from_row[self.column] = self.row + (span_of(attributes, "rowspan") or MAX_ROWSPAN)
            self.column += 1
        return skipped


class OpenElement(NamedTuple):
    tag: str
    depth: int  # in the page, which may be past MAX_DEPTH
    is_unseen: bool


class Tree:
    """Takes the parser's events. libxml2's own tree ends at </html>, or at a depth of 256."""

    def __init__(self) -> None:
        self._builder, self._depth = TreeBuilder(), 0
        self._builder.start("body", {})
        self._open: list[OpenElement] = []
        self._tables: list[Columns] = []

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        if len(self._open) >= MAX_DEPTH:
            self._close_element()
        self._link_elsewhere(tag, attributes)
        self._keep_columns(tag, attributes)
        self._builder.start(tag, dict(attributes))
        self._depth += 1
        self._open.append(OpenElement(tag, self._depth, self._is_unseen or is_hidden(attributes)))

    def end(self, tag: str) -> None:
        if self._open and self._open[-1].depth == self._depth:
            self._close_element()
        self._depth -= 1

    def data(self, text: str) -> None:
        self._builder.data(f"[unseen: {text}]" if self._is_unseen and text.strip() else text)

    def close(self) -> object:
        while self._open:
            self._close_element()
        return self._builder.end("body")

    @property
    def _is_unseen(self) -> bool:
        return bool(self._open) and self._open[-1].is_unseen

    def _close_element(self) -> None:
        element = self._open.pop()
        self._builder.end(element.tag)
        if element.tag == "table":
            self._tables.pop()

    def _keep_columns(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table":
            self._tables.append(Columns())
        elif self._tables and tag in ("thead", "tbody", "tfoot"):
            self._tables[-1] = Columns()
        elif self._tables and tag == "tr":
            self._tables[-1].start_row()
        elif self._tables and tag in ("td", "th"):
            for _ in range(self._tables[-1].place(attributes)):
                self._builder.start("td", {})
                self._builder.end("td")

    def _link_elsewhere(self, tag: str, attributes: dict[str, str]) -> None:
        """A page may have nothing but frames, or the address of the next one."""
        if tag in ("frame", "iframe") and attributes.get("src", "about:").partition(":")[0] not in ("about", "data"):
            self._add_link(attributes["src"], "Frame")
        is_refresh = tag == "meta" and attributes.get("http-equiv", "").lower() == "refresh"
        if is_refresh and (refresh := REFRESH.match(attributes.get("content", ""))):
            self._add_link(refresh[1].strip(), "Redirect")

    def _add_link(self, address: str, label: str) -> None:
        self._builder.start("div", {})
        self._builder.data(f"[{label}]({address})")
        self._builder.end("div")


def text_of(data: bytes) -> str:
    if not data.strip():
        return ""
    tree = etree.fromstring(data, etree.HTMLParser(target=Tree(), encoding="utf-8", huge_tree=True))
    text = Inscriptis(tree, ParserConfig(css=STYLES, display_links=True, table_cell_separator="\t")).get_text()
    # inscriptis pads each cell to the width of its column.
    return "\n".join("\t".join(cell.rstrip(" ") for cell in line.split("\t")).rstrip() for line in text.split("\n"))

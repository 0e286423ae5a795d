"""Template filters for what an agent wrote: Markdown, with no raw HTML, no images, and links that say where they go."""

import functools
import html
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import nh3
from django import template
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from markdown_it.renderer import RendererHTML
from markdown_it.token import Token

register = template.Library()

SCHEMES = {"http", "https", "mailto"}
TAGS = "a blockquote br code em h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul".split()  # noqa: SIM905
SANITISER = nh3.Cleaner(
    tags=set(TAGS),
    attributes={"a": {"href"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}},
    allowed_classes={"span": {"destination"}},
    url_schemes=SCHEMES,
    # A wide table or line of code scrolls sideways, and a keyboard can scroll only what it can focus.
    set_tag_attribute_values={"a": {"target": "_blank"}, "pre": {"tabindex": "0"}, "table": {"tabindex": "0"}},
)


class Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Any other link, a relative one too, stays the text that was written."""
        return bool(destination(url))


class Renderer(RendererHTML):
    """Each method renders the tokens of its name."""

    def link_close(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        opening = next(tokens[at] for at in range(index, -1, -1) if tokens[at].type == "link_open")
        return "</a>" + label(str(opening.attrs["href"]), tokens[index - 1].content if opening.info == "auto" else "")

    def image(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """Loading an image would tell its server that the message was read, and whatever its address holds."""
        url, text = str(tokens[index].attrs["src"]), tokens[index].content or "Image"
        return f'<a href="{html.escape(url)}">{html.escape(text)}</a>{label(url)}'

    def heading_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """The conversation's title is the page's one h1."""
        token = tokens[index]
        return f"<{'/' if token.nesting < 0 else ''}h{min(int(token.tag[1]) + 1, 6)}>"

    def heading_close(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return self.heading_open(tokens, index)

    def td_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        """The parser aligns a column with a style attribute, which the content security policy forbids."""
        side = str(tokens[index].attrs.get("style", "left")).rpartition(":")[2]
        return f'<{tokens[index].tag} align="{side}">'

    def th_open(self, tokens: Sequence[Token], index: int, *_: Any) -> str:
        return self.td_open(tokens, index)


PARSER = Parser("js-default", {"breaks": True, "linkify": True, "maxNesting": 20}, renderer_cls=Renderer)
if PARSER.linkify:
    PARSER.linkify.set({"fuzzy_link": False})  # Otherwise a file name such as report.md would become a link.


def destination(url: str) -> str:
    """The host or mailbox that a link leads to, or "" if it may not be one. The parser has made a host punycode."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    return "" if parts.scheme not in SCHEMES else parts.path if parts.scheme == "mailto" else parts.hostname or ""


def label(url: str, shown_as: str = "") -> str:
    """The destination, to stand after a link, unless the link's own text plainly begins with it."""
    leads_to = destination(url)
    if shown_as.partition("://")[2].partition("/")[0] == leads_to or shown_as == leads_to:
        return ""
    return f' <span class="destination">({html.escape(leads_to)})</span>'


@register.filter
@functools.lru_cache(maxsize=1000)  # An open conversation renders its messages again at each change.
def markdown(text: str) -> SafeString:
    return SafeString(SANITISER.clean(PARSER.render(text)))


@register.filter
def without_markup(text: str) -> str:
    """For one line in a list."""
    return " ".join(html.unescape(nh3.clean(markdown(text), tags=set())).split())

"""A text or an email, as the words and the links that its reader would see."""

import email
import email.policy
import re
import unicodedata
from dataclasses import dataclass, field
from email.message import EmailMessage
from email.utils import getaddresses
from html.parser import HTMLParser
from typing import NamedTuple

import nh3
from w3lib.encoding import html_to_unicode

from handover.protocol import limits

URL = re.compile(r"https?://[!#-;=?-~]+", re.IGNORECASE)
LINES = {"p", "div", "br", "tr", "li", "table", "pre", "center", "blockquote", "h1", "h2", "h3", "h4", "h5", "h6"}
CELLS = {"td", "th"}
CONTEXT = 200  # characters before a link


class Link(NamedTuple):
    url: str
    label: str
    lead_in: str  # the words that lead up to it


@dataclass(frozen=True)
class Message:
    sender: str
    text: str = field(default="", repr=False)  # An email's begins with its subject.
    links: list[Link] = field(default_factory=list, repr=False)
    recipients: list[str] = field(default_factory=list)
    written_at: float | None = None  # by an email's Date, in Unix time


def from_text(sender: str, text: str, subject: str = "") -> Message:
    """Mail forwarders also put a mail's HTML where the text is expected."""
    is_html = re.search(r"</(a|p|div|td|body|b|strong)>", text, re.IGNORECASE)
    text, links = read_html(text) if is_html else read_plain(text)
    return Message(sender, tidied(f"{subject}\n{text}").strip(), links)


def from_email(raw: bytes) -> Message:
    """It has no sender if it is damaged, names several, or was found by the receiving server to be forged."""
    try:
        mail = email.message_from_bytes(raw[: limits.BODY_BYTES], policy=email.policy.default)
        texts, links = [str(mail.get("Subject", ""))], []
        for kind, read in (("plain", read_plain), ("html", read_html)):
            if isinstance(part := mail.get_body((kind,)), EmailMessage):
                text, found = read(text_of(part))
                texts.append(text)
                links += found
        senders = addresses_in(mail, "From")
        is_forged = re.search(r"\bdmarc=fail\b", str(mail.get("Authentication-Results", "")), re.IGNORECASE)
        sender = senders[0] if len(senders) == 1 and not is_forged else ""
        date = getattr(mail.get("Date"), "datetime", None)
        written_at = date.timestamp() if date and date.tzinfo else None
        return Message(sender, tidied("\n\n".join(texts)), links, addresses_in(mail, "To"), written_at)
    except (ValueError, LookupError, AttributeError, TypeError, RecursionError):  # Python's parser raises all of these.
        return Message("")


def addresses_in(mail: EmailMessage, header: str) -> list[str]:
    return [address.lower() for _, address in getaddresses([str(each) for each in mail.get_all(header, [])]) if address]


def text_of(part: EmailMessage) -> str:
    content = part.get_payload(decode=True)
    assert isinstance(content, bytes)
    return html_to_unicode(f"text/plain; charset={part.get_content_charset('utf-8')}", content)[1]


def tidied(text: str) -> str:
    """With plain digits, hyphens and spaces, and without the characters that take no room."""
    text = unicodedata.normalize("NFKC", text[: limits.READ_OF_A_MESSAGE])[: limits.READ_OF_A_MESSAGE]
    text = "".join(each for each in text if unicodedata.category(each) not in ("Cf", "Cs") and each != "\u034f")
    text = re.sub(r"(?![0-9])\d", lambda digit: str(int(digit[0])), re.sub("[‐-―−]", "-", text))
    return "\n".join(" ".join(line.split()) for line in text.replace("’", "'").splitlines())


def read_plain(text: str) -> tuple[str, list[Link]]:
    text, links, last_end = text[: limits.READ_OF_A_MESSAGE], [], 0
    for found in URL.finditer(text):
        links.append(Link(found[0].rstrip(".,;:!?)]'*"), "", lead_in(text[last_end : found.start()])))
        last_end = found.end()
    return URL.sub("/", text), links


def lead_in(before: str) -> str:
    """The last paragraph before a link."""
    return " ".join(re.split(r"\n\s*\n", tidied(before[-CONTEXT:]).strip())[-1].split())


def read_html(html: str) -> tuple[str, list[Link]]:
    reader = HtmlReader()
    allowed = {"a": {"href"}, "img": {"alt"}}
    shown = nh3.clean(html[: limits.READ_OF_HTML], {*LINES, *CELLS, *allowed}, {"script", "style", "title"}, allowed)
    reader.feed(shown)
    reader.close()
    text, written_out = read_plain("".join(reader.pieces))
    return text, reader.links + written_out


class HtmlReader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.pieces: list[str] = []
        self.links: list[Link] = []
        self._href, self._label, self._before = "", "", ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag == "a":
            self._href, self._label = (dict(attrs).get("href") or "").strip(), ""
        elif tag == "img":
            self._label += dict(attrs).get("alt") or ""
        else:
            self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        if tag != "a":
            self._separate(tag)
        elif self._href:
            self.links.append(Link(self._href, tidied(URL.sub("", self._label)), lead_in(self._before)))
            self._href = self._before = ""

    def handle_data(self, data: str) -> None:
        self._add(re.sub(r"\s+", " ", data))

    def _separate(self, tag: str) -> None:
        self._add(" " if tag in CELLS else "\n")

    def _add(self, text: str) -> None:
        if text.isspace() and self.pieces[-2:] == ["\n", "\n"]:  # Mail is laid out with dozens of nested tables.
            return
        self.pieces.append(text)
        if self._href:
            self._label = (self._label + text)[:CONTEXT]
        else:
            self._before = (self._before + text)[-CONTEXT:]

"""Finds the link in a message that signs its reader in."""

import re
from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from handover.protocol.addresses import MAX_URL_LENGTH, endpoint, origin
from handover.protocol.messages.message import Link, Message
from handover.protocol.messages.vocabulary import speaks_of_signing_in
from handover.protocol.words import says

TOKEN = re.compile(r"(?=.*(\d|[a-z][A-Z].*[a-z][A-Z]))[\w.~:+=-]{6,}|[A-Za-z]{20,}", re.ASCII)
TRACKING = re.compile(r"[?&]utm_\w+=[^&#]*")
MOST_LINKS = 300
PICTURE = re.compile(r"\.(png|gif|jpe?g|svg|webp)$", re.IGNORECASE)


def leads_to(url: str, origins: Collection[str]) -> bool:
    """Browsers and Python read a backslash, a space or a name before the host differently, so those lead nowhere."""
    try:
        if len(url) > MAX_URL_LENGTH or re.search(r"[\x00-\x20\\]", url) or "@" in urlsplit(url).netloc:
            return False
        place = urlsplit(url).scheme, endpoint(url)
        return bool(origin(url)) and any(place == (urlsplit(each).scheme, endpoint(each)) for each in origins)
    except ValueError:
        return False


def tokens_in(url: str) -> list[str]:
    """The parts of an address that could be what lets its holder in, longest first."""
    parts = urlsplit(TRACKING.sub("?", url))
    values = [each.partition("=")[2] or each for each in re.split("[/?&]", f"{parts.query}&{parts.fragment}")]
    return sorted(filter(TOKEN.fullmatch, map(unquote, [*parts.path.split("/"), *values])), key=len, reverse=True)


def links_in(message: Message, origins: Collection[str]) -> list[str]:
    """The link, or else each that could be it."""
    own = [link for link in message.links[:MOST_LINKS] if leads_to(link.url, origins) and could_sign_in(link.url)]
    unwanted = {link.url for link in own if is_unwanted(link)}
    wanted = [link for link in own if link.url not in unwanted]
    named = [link for link in wanted if speaks_of_signing_in(f"{link.label} {words_of(link.url)}")]
    introduced = [link for link in wanted if speaks_of_signing_in(link.lead_in)]
    subject = message.text.partition("\n")[0]
    unlabelled = [link for link in wanted if not link.label and speaks_of_signing_in(subject)]
    return list({TRACKING.sub("", link.url): link.url for link in named or introduced or unlabelled}.values())


def could_sign_in(url: str) -> bool:
    return bool(tokens_in(url)) and not PICTURE.search(urlsplit(url).path)


def is_unwanted(link: Link) -> bool:
    """A link that says what it is for is judged by that. "Click here" is judged by the words before it."""
    if says("unwanted_link", f"{link.label} {words_of(link.url)}"):
        return True
    if speaks_of_signing_in(link.label):
        return False
    # "If this wasn't you, ignore it. To sign in, open:" has both kinds of words, and its last sentence decides.
    last_sentence = re.split(r"[.!。] ?(?=\w)", link.lead_in)[-1]
    is_for_signing_in = speaks_of_signing_in(last_sentence)
    return says("unwanted_link", last_sentence if is_for_signing_in else link.lead_in)


def words_of(url: str) -> str:
    """A token may spell any word by chance, and the page to go on to says nothing of the link."""
    parts = urlsplit(re.sub(r"[?&](next|redirect|return|callback|continue)\w*=[^&#]*", "?", url, flags=re.IGNORECASE))
    pieces = re.split("[/?&=]", f"{parts.path}/{parts.query}/{parts.fragment}")
    words = " ".join(piece for piece in pieces if not TOKEN.fullmatch(piece) and "%" not in piece)
    return re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", words)

"""What a paused request really says, as a person should see it. This module does no I/O."""

import base64
import email.parser
import email.policy
import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import parse_qsl, unquote_plus, urlsplit

from handover.host.page.secrets.masking import MASK
from handover.protocol import words
from handover.protocol.addresses import origin
from handover.protocol.host import Json

MOST_FIELDS, MOST_CHARACTERS, MOST_BYTES = 200, 20_000, 1024 * 1024
LONGEST_NAME = 200
# What programs send beside what people type. It is matched against a name that `words.plain` has made.
PROGRAMS_SECRET = re.compile(r"(^| )(tan|secret|\w*token|[cx]srf\w*|api ?key|session ?id)( |$)")
Field = tuple[str, str]


class Members(list[tuple[str, Any]]):
    """A JSON object as it was written. A name may be there twice, and servers differ in which one they take."""


def describe(request: Json, mask: Callable[[str], str]) -> Json:
    """`request` is CDP's. `mask` hides what people have typed in this browser."""
    entries = request.get("postDataEntries", [])
    body = b"".join(base64.b64decode(entry.get("bytes", "")) for entry in entries)
    unseen = []
    if any("bytes" not in entry for entry in entries) or (request.get("hasPostData") and not entries):
        unseen.append("It also sends a file or a stream, which cannot be shown.")
    kind = next((value for name, value in request["headers"].items() if name.lower() == "content-type"), "")
    fields: list[list[str]] = []
    room = MOST_CHARACTERS
    for name, value in fields_of(body[:MOST_BYTES], kind):
        if len(fields) == MOST_FIELDS or room <= 0:
            room = -1
            break
        name, value = visible(mask(name))[:LONGEST_NAME], MASK if value and is_secret(name) else visible(mask(value))
        fields.append([name, value[:room]])
        room -= len(name) + len(value)
    if room < 0 or len(body) > MOST_BYTES:
        unseen.append(f"It sends {len(body):,} bytes, and only their start is shown.")
    url = address_of(request["url"], mask)
    if len(url) > MOST_CHARACTERS:
        unseen.append("Only the start of its address is shown.")
    return {"method": request["method"], "url": url[:MOST_CHARACTERS], "fields": fields, "unseen": " ".join(unseen)}


def address_of(url: str, mask: Callable[[str], str]) -> str:
    def masked(parameter: str) -> str:
        name, _, value = parameter.partition("=")
        return f"{name}={MASK}" if value and is_secret(unquote_plus(name)) else parameter

    parts = urlsplit(url)
    query = "&".join(map(masked, parts.query.split("&")))
    return mask(origin(url) + parts.path + (f"?{query}" if query else ""))


def fields_of(body: bytes, content_type: str) -> list[Field]:
    """Many servers read JSON whatever the request calls it, so that is tried first."""
    if not body:
        return []
    text = body.decode(errors="backslashreplace")
    try:
        return list(leaves("", json.loads(text, object_pairs_hook=Members, parse_float=str, parse_int=str)))
    except (ValueError, RecursionError):
        pass
    if "multipart/form-data" in content_type.lower() and (parts := list(parts_of(body, content_type))):
        return parts
    if re.fullmatch(r"[^=\s]+=\S*", text):
        return parse_qsl(text, keep_blank_values=True, errors="backslashreplace")
    return [("", text)]


def leaves(path: str, value: Any) -> Iterator[Field]:
    if value and isinstance(value, list):
        for name, each in value if isinstance(value, Members) else enumerate(value):
            yield from leaves(f"{path}.{name}" if path else str(name), each)
    else:
        yield path, value if isinstance(value, str) else "{}" if isinstance(value, Members) else json.dumps(value)


def parts_of(body: bytes, content_type: str) -> Iterator[Field]:
    head = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    for part in email.parser.BytesParser(policy=email.policy.HTTP).parsebytes(head + body).iter_parts():
        name, content = str(part.get_param("name", "", "content-disposition")), part.get_payload(decode=True)
        if file := part.get_filename():
            yield name, f"The file {file}"
        else:
            yield name, content.decode(errors="backslashreplace") if isinstance(content, bytes) else str(part)


def is_secret(name: str) -> bool:
    """Only the last part of a name such as token.amount counts, or a whole object could hide behind one word."""
    last = re.split(r"[.\[]", name)[-2:]
    word = ".".join(last) if re.fullmatch(r"(number|num|no)\]?", last[-1], re.IGNORECASE) else last[-1]
    word = word[-LONGEST_NAME:]
    if PROGRAMS_SECRET.search(words.plain(word)) or words.says("secret_code", word) or words.says("card_code", word):
        return True
    return (words.says("password", word) or words.says("card_number", word)) and not words.says("not_secret", word)


def visible(text: str) -> str:
    """A control character could hide or reverse the text beside it, so it is spelt out."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text.replace("\r\n", "\n"))

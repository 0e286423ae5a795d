"""Spells a text as its field needs it, and says afterwards which fields do not hold what they were given.

Nothing here tells a right guess at a secret from a wrong one. A value is compared as a snapshot would show it, and of a
secret field only the length is.
"""

import re
import secrets
from dataclasses import dataclass
from typing import NamedTuple

from playwright.async_api import Locator

from handover.host.page.secrets.masking import MASK
from handover.host.tools.acting.values import comparing, dates, numbers
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import Description, ask, ask_frames
from handover.protocol.errors import invalid
from handover.protocol.host import Json

LONGEST_REPORTED = 1000


@dataclass
class Entry:
    """What one field is given."""

    given: str
    argument: str = "text"  # for a refusal
    spelled: str = ""
    before: str | None = None  # what it held, if the text is added to that
    is_paste: bool = False  # The text goes in place of an unknown part of what it held.
    is_choice: bool = False
    token: str = ""  # by which the page knows the field, once that is watched

    def expect(self, choice: str) -> None:
        """The field is to hold exactly this, whatever words it was asked for in."""
        self.given, self.is_choice = choice, True

    def new_token(self) -> str:
        self.token = secrets.token_hex(6)
        return self.token


class Difference(NamedTuple):
    value: str  # masked
    is_loss: bool  # and not only another spelling


async def spell(context: ToolContext, element: Locator, description: Description, entry: Entry) -> str:
    """The text to put in. A browser would empty a date field for any other spelling, and drop a number's comma."""
    text, input_type = entry.given, description.type
    try:
        if input_type in (*dates.FIELDS, "number") and not text.strip():
            text = ""
        elif input_type in dates.FIELDS:
            needs_names = bool(re.search(r"[^\W\d]{3}", text))
            conventions = await ask(element, "dateConventions", needs_names, timeout=context.timeout)
            text = dates.spell(input_type, text, dates.Conventions(**conventions))
        elif input_type in ("number", "range"):
            text = numbers.spell(text)
        elif input_type == "color":
            text = re.sub(r"^(?=[\da-f]{6}$)", "#", text.strip().lower())
            if not await ask(element, "isColor", text, timeout=context.timeout):
                raise ValueError("The field takes a colour. Write it like #1a73e8")
    except ValueError as error:
        raise invalid(entry.argument, str(error)) from None
    entry.spelled = text
    # A mask keeps only some of the characters, and what is left may be a guess too.
    kept = (re.sub(dropped, "", text) for dropped in (r"\D", r"[\W_]"))
    context.browser.secrets.note_given("\n".join(dict.fromkeys([entry.given, text, *kept])))
    return text


async def watch(context: ToolContext, element: Locator, entry: Entry) -> str:
    """Call this before the field is changed. Returns what it holds until then."""
    return str(await ask(element, "watch", entry.new_token(), timeout=context.timeout))


async def differences(context: ToolContext, entries: list[Entry], patience: float = 1) -> dict[str, Difference]:
    """By the entries' tokens. A field that has gone, or whose page is being left, has none."""
    holdings: Json = {}
    if not (entries := [entry for entry in entries if entry.token]):
        return {}
    async for answer in ask_frames(context, "holdingsOf", [entry.token for entry in entries], patience=patience):
        if len(holdings := holdings | (answer or {})) == len(entries):
            break
    found = {each.token: difference(each, **holdings[each.token]) for each in entries if holdings.get(each.token)}
    return {token: each._replace(value=for_agent(context, each.value)) for token, each in found.items() if each}


def difference(entry: Entry, kind: str, value: str, boxes: list[str]) -> Difference | None:
    if entry.is_choice:
        return None if value == entry.given else Difference(value, True)
    given, spelled, shown = re.sub(r"\r\n?", "\n", entry.given), entry.spelled, value
    if kind in ("password", "secret"):
        given = spelled = comparing.as_dots(spelled, is_password=kind == "password")
        shown = value and MASK
    if value == given or (entry.is_paste and given in value) or comparing.is_spread_over(boxes, spelled):
        return None
    if entry.before:
        size, *sizes = (len(comparing.without_separators(text)) for text in (value, entry.before, spelled))
        is_whole = comparing.contains(value, spelled) and size >= sum(sizes)
    else:
        is_whole = comparing.says_the_same(value, spelled)
    # A rich text lays out its spaces and lines in its own way.
    return None if kind == "rich" and is_whole and spelled else Difference(shown, not is_whole)


def for_agent(context: ToolContext, value: str) -> str:
    if context.has_read_limit:
        return value and MASK
    value = context.browser.secrets.in_text(value)
    return value if len(value) <= LONGEST_REPORTED else f"{value[:LONGEST_REPORTED]}… ({len(value)} characters in all)"


def report_value(context: ToolContext, entry: Entry) -> None:
    """Have the result say what the field holds once the page has settled, if that is not what it was given."""

    async def value() -> Json:
        found = (await differences(context, [entry])).get(entry.token)
        return {"value": found.value} if found else {}

    context.afterwards = value

"""Whether what a field holds still says what it was given. This module does no I/O."""

import itertools
import re
import unicodedata

from handover.host.tools.acting.values import numbers

# What an input mask adds, drops or shows in a place that is still empty.
SEPARATORS = re.compile(r"[\s\-./()_,:']+")
SECRET_SEPARATORS = re.compile(r"[\s/_.-]")


def as_dots(text: str, *, is_password: bool) -> str:
    """All that is compared of a secret field is its length, which its dots show anyway. holding.js does the same."""
    return "•" * len(text if is_password else SECRET_SEPARATORS.sub("", text))


def groups(text: str) -> list[str]:
    return [group for group in SEPARATORS.split(text.casefold()) if group]


def without_separators(text: str) -> str:
    return "".join(groups(text))


def contains(held: str, given: str) -> bool:
    """Whether all of the text is there, in order, whatever has been put between its characters."""
    rest = iter(without_separators(held))
    return all(character in rest for character in without_separators(given))


def says_the_same(held: str, given: str) -> bool:
    """A mask may space, group or complete a text. It may not drop a part, or make another number or date of it."""
    amounts = [set(numbers.readings(without_currency(text))) for text in (held, given)]
    if all(amounts):
        return bool(amounts[0] & amounts[1])
    if without_separators(held) != without_separators(given):
        return contains(held, given)
    ends, given_ends = (set(itertools.accumulate(map(len, groups(text)))) for text in (held, given))
    return ends <= given_ends or ends >= given_ends


def without_currency(text: str) -> str:
    return "".join(character for character in text if unicodedata.category(character) != "Sc")


def is_spread_over(boxes: list[str], given: str) -> bool:
    """A code or an account's number may have several boxes, among which the page shares out what is typed."""
    return without_separators(given) in list(itertools.accumulate(map(without_separators, boxes)))[1:]

"""Finds the one-time code in a message's words.

Dates, prices and phone numbers are struck out first. Whatever else has a code's shape is rated by the words around it.
"""

import itertools
import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from handover.protocol.messages.message import tidied
from handover.protocol.messages.vocabulary import (
    is_a_word,
    is_for_something_else,
    speaks_of_a_code,
    speaks_of_signing_in,
    words_after_another_label,
    words_after_code,
)

NO_CODE = re.compile(
    r"""
      [\w.+-]{1,64}@[\w-]+\.[\w.-]+
    | \+\ ?\d[\d\ ().-]{5,20}\d | \(\d{2,5}\)\ ?\d[\d\ -]{4,12}\d | \b(1-)?\d{3}[\ .-]\d{3}[\ .-]\d{4}\b
    | \b(19|20)\d\d-[01]\d-[0-3]\d(T[\d:.]+Z?)? | \b[0-3]?\d-[0-3]?\d-(19|20)\d\d\b
    | \b\d{1,9}([./:]\d{1,5})+\b | \b\d{1,9}(,\d{2,3})+\b
    | [$€£¥₹₽©]\ ?\d+ | \b\d{1,9}\ ?([$€£¥₹₽%年円元]|(USD|EUR|GBP)\b) | \b(USD|EUR|GBP|INR|Rs\.?)\ ?\d+
    | ([•…]|\*{3}|\.{3}|\b[xX]{2})[\ -]?\d{2,4}(?![\d*]|[\ -]\d)
    """,
    re.VERBOSE | re.ASCII,
)
# Groups of digits, or of capitals with digits in them, belong together across spaces. Anything does across hyphens.
SHAPED = re.compile(
    r"""(?<![A-Za-z0-9À-ɏ])(?:
      \d{1,4}(?:(?:\ -\ |[\ -])\d{1,4}(?![A-Za-z0-9]))+
    | [A-Z0-9](?:\ [A-Z0-9](?![A-Za-z0-9])){3,}
    | (?=[A-Z]{0,3}\d)[A-Z0-9]{3,4}(?:\ (?=[A-Z]{0,3}\d)[A-Z0-9]{3,4}(?![A-Za-z0-9]))+
    | [A-Za-z0-9]+(?:-[A-Za-z0-9]+)*
    )(?![A-Za-z0-9À-ɏ])""",
    re.VERBOSE,
)
SENDERS_MARK = re.compile(r"[A-Z]{1,2}-(?=\d{5,8}$)")  # as in G-123456, where only the digits are typed
ORIGIN_BOUND = re.compile(r"^@[\w.-]+ #([A-Za-z0-9]{4,12})\b", re.MULTILINE)  # the line that phones read
SENTENCE_END = re.compile(r"(?<=[.!?])(?<![Nn][or]\.)(?<![Rr]ef\.)(?<![Tt]el\.) |(?<=。)")
SHORTEST, LONGEST, USUAL_DIGITS = 4, 12, range(6, 9)
NEAR = 200  # characters
SHORT_TEXT = 160
MOST_RATED = 300


class Rating(IntEnum):
    NONE = 0
    POSSIBLE = 1  # It has the usual shape, and nothing says that it is something else.
    IN_THE_SENTENCE = 2  # that speaks of a code
    NAMED = 3  # as the code


class Place(NamedTuple):
    """The words around something that has a code's shape."""

    before: str  # in its sentence
    after: str
    above: str  # the text before its sentence
    is_alone: bool  # on its line

    @property
    def sentence(self) -> str:
        """For one that is alone on its line, the sentence that leads up to it."""
        return self.above.rpartition("\n")[2] if self.is_alone else f"{self.before} {self.after}"


def as_typed(code: str) -> str:
    """Spaces, and hyphens between digits, only make a code easier to read."""
    code = "".join(tidied(code).split()).strip(".,\"'*")
    code = code[mark.end() :] if (mark := SENDERS_MARK.match(code)) else code
    return digits if (digits := code.replace("-", "")).isdecimal() else code


def codes_in(text: str) -> list[str]:
    """The code, or else each that could be it."""
    if bound := ORIGIN_BOUND.findall(text):
        return list(dict.fromkeys(bound))
    is_about_a_code = len(text) <= SHORT_TEXT or speaks_of_a_code(text) or speaks_of_signing_in(text)
    ratings: dict[str, Rating] = {}
    for code, place in itertools.islice(shapes_in(NO_CODE.sub("/", text)), MOST_RATED if is_about_a_code else 0):
        ratings[code] = max(rating_of(code, place), ratings.get(code, Rating.NONE))
    if not (best := max(ratings.values(), default=Rating.NONE)):
        return []
    # A second number that looks like the first, as in "123456 or 654321", is as likely to be the code.
    lengths = {len(code) for code, rating in ratings.items() if rating == best}
    least = min(best, Rating.IN_THE_SENTENCE)
    return [code for code, rating in ratings.items() if rating >= least and len(code) in lengths]


def shapes_in(text: str) -> Iterator[tuple[str, Place]]:
    above = ""
    for line in filter(None, text.splitlines()):
        for sentence in SENTENCE_END.split(line):
            for found in SHAPED.finditer(sentence):
                if has_a_codes_shape(found[0]):
                    start, end = found.span()
                    before, after = sentence[max(start - NEAR, 0) : start], sentence[end : end + NEAR]
                    is_alone = sentence == line and not any(map(str.isalnum, before + after))
                    yield as_typed(found[0]), Place(before, after, above, is_alone)
            above = f"{above}\n{sentence}"[-NEAR:]


def has_a_codes_shape(written: str) -> bool:
    groups = re.split("[ -]+", written)
    characters = "".join(groups)
    if not SHORTEST <= len(characters) <= LONGEST or is_a_word(written):
        return False
    if characters.isdecimal():  # Unlike a phone number's, a code's groups are about as long as each other.
        return len(characters) <= 10 and max(map(len, groups)) - min(map(len, groups)) <= 1
    if characters.isalpha():
        return characters.isupper() and len(characters) > SHORTEST
    return not re.fullmatch(r"\d{1,3}-?[a-zA-Z][a-z]+", written)  # as in "6-digit" and "10min"


def rating_of(code: str, place: Place) -> Rating:
    if is_for_something_else(place.sentence):
        return Rating.NONE
    if place.is_alone:
        return rating_on_its_own_line(code, place)
    if (fillers := words_after_another_label(place.before)) is not None:
        # "The code for your account is 123456" gives a code, unless the message has a better one.
        is_set_off = (fillers or place.before.rstrip().endswith(":")) and any(map(str.isdecimal, code))
        return Rating.POSSIBLE if is_set_off and speaks_of_a_code(place.before) else Rating.NONE
    if is_pronounceable(code):  # "Your code for PAYPAL" does not give one.
        is_set_off = place.before.endswith((": ", " is ")) and not re.match(r" ?\w", place.after)
        return Rating.POSSIBLE if is_set_off and is_introduced(place.before) else Rating.NONE
    if is_introduced(place.before) or opens_its_sentence(place):
        return Rating.NAMED
    if re.fullmatch(r"(19|20)\d\d|[A-Z-]+|.*[a-z].*", code) or place.before.rstrip().endswith("#"):
        return Rating.NONE
    if speaks_of_a_code(place.sentence):
        return Rating.IN_THE_SENTENCE
    return (
        Rating.POSSIBLE
        if is_usual(code) or (code.isdecimal() and speaks_of_signing_in(place.sentence))
        else Rating.NONE
    )


def rating_on_its_own_line(code: str, place: Place) -> Rating:
    label = place.sentence
    if words_after_another_label(label) is not None and not speaks_of_a_code(label):
        return Rating.NONE
    if is_pronounceable(code):  # A heading or a button may be in capitals.
        return Rating.POSSIBLE if speaks_of_a_code(label) and label.endswith(":") else Rating.NONE
    if speaks_of_a_code(place.above):
        return Rating.NAMED
    return Rating.POSSIBLE if is_usual(code) else Rating.NONE


def is_usual(code: str) -> bool:
    return code.isdecimal() and len(code) in USUAL_DIGITS


def is_introduced(before: str) -> bool:
    """As by "Your code is", or by "Use this code to sign in:"."""
    if (between := words_after_code(before)) is None or re.search(r"\d{4}", "".join(between)):
        return False
    return len(between) <= 1 or before.rstrip().endswith((":", " is"))


def opens_its_sentence(place: Place) -> bool:
    """As in "123456 is your code"."""
    return not re.search(r"\w[ :]?$", place.before) and speaks_of_a_code(re.split(r"[,(\d]", place.after)[0][:50])


def is_pronounceable(code: str) -> bool:
    return code.isalpha() and not re.search("[^AEIOUY]{4}", code)

"""The words by which sign-in pages and their messages are understood, in a file for each language.

A model wrote them, and no native speaker has checked them. `en.toml` says what each category means, and every other
file has the same categories. All languages are tried at once, since a page often names its own wrongly.

Phrases are separated by commas, and match whole words whatever their case and accents. A space in a phrase may be
absent from the text, `*` stands for the rest of a word, and `...` for a few words.
"""

import functools
import json
import re
import tomllib
import unicodedata
from collections.abc import Iterable
from importlib.resources import files

# The letters of scripts that put spaces between words. A phrase in any other, such as Chinese, matches anywhere.
LETTER = "[a-z\u0400-\u04ff\u0600-\u06ff]"
# What `plain` does after it has taken the letters and their accents apart. host/page/words.js takes the same steps.
ACCENTS = "[\u0300-\u036f\u064b-\u065f]"
WORD_BREAKS = "(?<=[a-z])(?=[A-Z])|(?<=[A-Za-z])(?=[\u1100-\ud7ff])|(?<=[\u1100-\ud7ff])(?=[A-Za-z])"
# These have no accent to take off, but people type them either way. Turkish has a dotless i.
SAME_LETTERS = {"ı": "i", "ł": "l", "đ": "d", "ß": "ss", "\u064a": "\u06cc", "\u0643": "\u06a9"}
WILDCARDS = {"*": f"{LETTER}*", "...": ".{0,40}?"}

LANGUAGES: dict[str, dict[str, str]] = {
    file.name.removesuffix(".toml"): tomllib.loads(file.read_text("utf-8"))
    for file in sorted(files(__name__).iterdir(), key=lambda file: file.name)
    if file.name.endswith(".toml")
}
CATEGORIES = tuple(LANGUAGES["en"])


def plain(text: str) -> str:
    """Lower-case words with no accents, and one space between them. "cardNumber" and "Card_number:" give the same."""
    text = re.sub(WORD_BREAKS, " ", re.sub(ACCENTS, "", unicodedata.normalize("NFKD", text)))
    text = unicodedata.normalize("NFC", text).lower().translate(str.maketrans(SAME_LETTERS))
    return re.sub(r"[\W_]+", " ", text).strip()


def says(category: str, text: str) -> bool:
    return bool(pattern(category).search(plain(text)))


@functools.cache
def pattern(category: str) -> re.Pattern[str]:
    """It is for text that `plain` has made."""
    return re.compile(_source(category))


def for_scripts(categories: Iterable[str]) -> str:
    """The JSON that host/page/words.js reads."""
    patterns = {category: _source(category) for category in categories}
    rules = {"accents": ACCENTS, "wordBreaks": WORD_BREAKS, "sameLetters": SAME_LETTERS}
    return json.dumps({"patterns": patterns, **rules}, ensure_ascii=False)


@functools.cache
def _source(category: str) -> str:
    """A regular expression that means the same in Python and in JavaScript."""
    if category not in CATEGORIES:
        raise KeyError(category)
    phrases = [phrase for each in LANGUAGES.values() if category in each for phrase in each[category].split(",")]
    return f"(?<!{LETTER})(?:{'|'.join(dict.fromkeys(map(_phrase_source, phrases)))})(?!{LETTER})"


def _phrase_source(phrase: str) -> str:
    parts = re.split(r"(\*|\.\.\.)", phrase)
    return "".join(WILDCARDS.get(part) or plain(part).replace(" ", " ?") for part in parts)

"""Reads a number as people write it. This module does no I/O."""

import re
import unicodedata
from decimal import Decimal

AS_IN_HTML = re.compile(r"-?(\d+|\d*\.\d+)([eE][+-]?\d+)?", re.ASCII)
# In India, the groups before the last have two digits.
WHOLE = r"\d*|[1-9]\d{0,2}(?P<mark>[ '.,])(?:\d{3}(?P=mark))*\d{3}|[1-9]\d?,(?:\d\d,)+\d{3}"
WRITTEN = {
    point: re.compile(rf"(?P<sign>[+-]?)(?P<whole>{WHOLE})(?:[{point}](?P<fraction>\d*))?", re.ASCII) for point in ".,"
}
CURRENCY = re.compile(r"(?:^|(?<=^[+\u2212-]))[$€£¥₹₩₽₺₪]\s*|\s*[$€£¥₹₩₽₺₪]$")
SAME_MARKS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})


def readings(text: str) -> list[Decimal]:
    """The numbers that this may mean. "1,234" has two, and what is no number has none."""
    text, found = unicodedata.normalize("NFKC", text).translate(SAME_MARKS).strip(), []
    for point, pattern in WRITTEN.items():
        if (number := pattern.fullmatch(text)) and point not in number["whole"] and re.search(r"\d", text):
            whole = re.sub(r"\D", "", number["whole"]) or "0"
            found.append(Decimal(f"{number['sign']}{whole}.{number['fraction'] or ''}"))
    return list(dict.fromkeys(found))


def spell(text: str) -> str:
    """As a number field takes it. A ValueError says what to write instead."""
    if AS_IN_HTML.fullmatch(text.strip()):
        return text.strip()
    spellings = [f"{number:f}" for number in readings(CURRENCY.sub("", text.strip(), count=1))]
    if len(spellings) > 1:
        raise ValueError(f"That number can be read in two ways. Write {' or '.join(spellings)}")
    if not spellings:
        raise ValueError("The field takes only a number. Write it like 1234.5")
    return spellings[0]

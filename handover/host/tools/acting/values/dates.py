"""Reads a date or a time as people write it, and spells it as its field needs. This module does no I/O.

Whatever is not understood, or could mean two things, raises a ValueError that says what to write instead.
"""

import calendar
import contextlib
import re
import unicodedata
from collections.abc import Callable, Mapping
from datetime import date, time
from typing import NamedTuple

TIME = re.compile(
    r"(?<!\d)(?P<hour>\d\d?)(?:\s?[:.h]\s?(?P<minute>\d\d)(?::(?P<second>\d\d)(?P<fraction>\.\d{1,3})?)?)?"
    r"\s*(?:(?P<half>[ap])\.?\s?m\.?|h|uhr)?$"
)
BEFORE_TIME = re.compile(r"(?:[\s,]+(?:at\s+)?|(?<=\d)t)$")
WEEKDAY = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?"
FILLERS = re.compile(rf"(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|the|del?|{WEEKDAY})\b|[年月日년월일]")
WEEK_WORDS = re.compile(r"week|wk|[ck]?w")
PARTS = re.compile(r"\d+|[^\W\d_]+")
LONGEST = 100
# A year of two digits is of this century up to so many years ahead. A later one could as well be a year of birth.
YEARS_AHEAD = 10


class Conventions(NamedTuple):
    """How dates are written where the page is."""

    day_first: bool  # The browser shows them so.
    months: Mapping[str, int]  # by their names in lower case, in several languages
    year: int  # the present one


def dates_in(text: str, conventions: Conventions) -> list[date]:
    parts = PARTS.findall(FILLERS.sub(" ", text))
    if len(parts) == 1 and len(digits := parts[0]) == 8:
        orders = [(digits[:4], digits[4:6], digits[6:]), (digits[4:], digits[2:4], digits[:2])]
        orders.append((digits[4:], digits[:2], digits[2:4]))
    elif len(parts) != 3:
        return []
    elif len(parts[0]) == 4 and parts[0].isdecimal():
        orders = [(parts[0], parts[1], parts[2])]
    else:
        first, second, last = parts[0], parts[1], in_full(parts[2], conventions)
        orders = [(last, second, first), (last, first, second)]
        if last != parts[2] and (first + second).isdecimal():  # The year may as well be the first of three short parts.
            orders.append((in_full(first, conventions), second, parts[2]))
    found = []
    for year, month, day in orders:
        with contextlib.suppress(ValueError):
            found.append(date(year_of(year), month_of(month, conventions), int(day)))
    # Nobody puts the month first with dots. A browser that does so with slashes may only have been left as it came.
    is_day_first = len(parts) == 3 and (conventions.day_first or re.search(r"\d\. ?\d+\.", text))
    if re.fullmatch(r"\d\d-\d\d?-\d\d|.*[年년].*", text):  # These are often written with the year first.
        is_day_first = False
    return found[:1] if is_day_first else sorted(set(found))


def in_full(year: str, conventions: Conventions) -> str:
    is_near = len(year) == 2 and year.isdecimal() and 2000 + int(year) <= conventions.year + YEARS_AHEAD
    return f"20{year}" if is_near else year


def year_of(part: str) -> int:
    if len(part) != 4:
        raise ValueError("A year of two digits could be a day, or be in either century")
    return int(part)


def month_of(part: str, conventions: Conventions) -> int:
    if part.isdecimal() or part in conventions.months:
        return conventions.months.get(part) or int(part)
    [number] = {number for name, number in conventions.months.items() if len(part) >= 3 and name.startswith(part)}
    return number


def spell_date(text: str, conventions: Conventions) -> str:
    found = dates_in(text, conventions)
    if len(found) > 1:
        choices = " or ".join(f"{each} for {each.day} {calendar.month_name[each.month]}" for each in found)
        raise AmbiguousError(f"That date can be read in two ways. Write {choices}")
    [day] = found
    return day.isoformat()


def spell_time(text: str, _: Conventions) -> str:
    if not (written := TIME.match(re.sub(r"^(\d\d)(\d\d)$", r"\1:\2", text))) or written[0].isdecimal():
        raise ValueError(text)
    hour = int(written["hour"])
    if written["half"]:
        if not 1 <= hour <= 12:
            raise ValueError(text)
        hour = hour % 12 + (12 if written["half"] == "p" else 0)
    clock = time(hour, int(written["minute"] or 0), int(written["second"] or 0))
    return clock.isoformat("seconds" if written["second"] else "minutes") + (written["fraction"] or "")


def spell_moment(text: str, conventions: Conventions) -> str:
    if not (clock := TIME.search(text)) or not (gap := BEFORE_TIME.search(text, 0, clock.start())):
        raise ValueError(text)
    spelled = spell_time(clock[0], conventions)
    # The field drops seconds that are zero.
    return f"{spell_date(text[: gap.start()], conventions)}T{re.sub(r'(?<=:..):00$', '', spelled)}"


def year_and_other(text: str) -> tuple[int, str]:
    first, second = PARTS.findall(FILLERS.sub(" ", text))
    return (int(first), second) if len(first) == 4 and first.isdecimal() else (year_of(second), first)


def spell_month(text: str, conventions: Conventions) -> str:
    year, month = year_and_other(text)
    return date(year, month_of(month, conventions), 1).isoformat()[:7]


def spell_week(text: str, _: Conventions) -> str:
    year, week = year_and_other(WEEK_WORDS.sub(" ", text))
    return f"{year:04}-W{date.fromisocalendar(year, int(week), 1).isocalendar().week:02}"


class AmbiguousError(ValueError):
    pass


FIELDS: dict[str, tuple[Callable[[str, Conventions], str], str]] = {
    "date": (spell_date, "a date. Write it like 2027-03-31"),
    "time": (spell_time, "a time. Write it like 14:30"),
    "datetime-local": (spell_moment, "a date and a time, with no zone. Write them like 2027-03-31T14:30"),
    "month": (spell_month, "a month. Write it like 2027-03"),
    "week": (spell_week, "a week. Write it like 2027-W13"),
}


def spell(input_type: str, text: str, conventions: Conventions) -> str:
    speller, takes = FIELDS[input_type]
    if len(text) <= LONGEST:
        try:
            return speller(unicodedata.normalize("NFKC", text).lower().strip(), conventions)
        except AmbiguousError:
            raise
        except (ValueError, OverflowError):
            pass
    raise ValueError(f"The field takes {takes}")

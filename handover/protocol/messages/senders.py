"""Who may send a credential's codes: addresses, domains, phone numbers, and the names that texts come from."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from handover.protocol.addresses import plain_host

PHONE_NUMBER = re.compile(r"\+?[\d\s()./-]+")
NAME = re.compile(r"[^\W_][\w &'-]{0,29}")
NATIONAL_DIGITS = 7  # A number with fewer is a short code, which has no country before it.
LONGEST_COUNTRY_CODE = 3
# The name in "Billing, Inc" <billing@example.com> says nothing of who sent it.
NAME_BEFORE_AN_ADDRESS = re.compile(r'(?:"[^"]*"\s*|[^,;\n<>@]*)<([^<>]*)>')


def senders_in(texts: Iterable[str]) -> list[str]:
    """A list as people type it, with each sender in one spelling. Raises ValueError."""
    senders: list[str] = []
    for part in re.split(r"[,;\n]", NAME_BEFORE_AN_ADDRESS.sub(r",\1,", "\n".join(texts))):
        # A phone number or a name may have spaces in it. Between addresses and domains, spaces are separators.
        words = part.split() if re.search(r"@|\.[^\W\d]", part) else [part]
        senders += [spelt(word) for word in words if word.strip()]
    return list(dict.fromkeys(senders))


def spelt(sender: str) -> str:
    """Raises ValueError if it is no sender."""
    shown = "".join(each for each in unicodedata.normalize("NFKC", sender) if unicodedata.category(each) != "Cf")
    text = re.sub(r"^(mailto|tel|sms|whatsapp):|^https?://|/$", "", re.sub("[‐-―]", "-", shown).strip().lower())
    if PHONE_NUMBER.fullmatch(text):
        digits = "".join(str(int(each)) for each in text.replace("(0)", "") if each.isdecimal())
        if 3 <= len(digits) <= 17:
            return f"+{digits.removeprefix('00')}" if text.startswith(("+", "00")) else digits
    elif NAME.fullmatch(text):
        return " ".join(text.split())
    elif len(text) <= 254:
        name, at, domain = text.rpartition("@")
        try:
            domain = plain_host(domain if at else re.sub(r"^(\*|www)\.", "", domain))
            return domain if name in ("", "*") else f"{name}@{domain}"
        except ValueError:
            pass
    raise ValueError(f"{sender.strip()[:100]!r} is not an email address, a domain, a phone number or a sender’s name")


def is_listed(sender: str, listed: Collection[str]) -> bool:
    try:
        sender = spelt(NAME_BEFORE_AN_ADDRESS.sub(r"\1", sender[:500]))
    except ValueError:
        return False
    if "@" in sender:
        domain = sender.rpartition("@")[2]
        return any(each in (sender, domain) or ("." in each and domain.endswith(f".{each}")) for each in listed)
    return any(each == sender or is_the_same_number(each, sender) for each in listed)


def is_the_same_number(one: str, other: str) -> bool:
    """People leave out their own country, and gateways leave out the plus."""
    if not (one.lstrip("+").isdecimal() and other.lstrip("+").isdecimal()):
        return False
    short, long = sorted((one, other), key=lambda number: len(number.lstrip("+0")))
    national, whole = short.lstrip("+0"), long.lstrip("+0")
    if national == whole:
        return True
    lacks_its_country = not short.startswith("+") and len(national) >= NATIONAL_DIGITS
    return lacks_its_country and whole.endswith(national) and len(whole) - len(national) <= LONGEST_COUNTRY_CODE

"""An authenticator's key, as sites show it and people copy it."""

import re
import warnings
from urllib.parse import parse_qsl, urlencode, urlsplit

import pyotp
from pyotp.exceptions import InsecureSecretWarning

SHORTEST_KEY = 16  # letters, which is 80 bits
LONGEST_PERIOD = 300  # seconds

# The site chooses the key, and many choose 80 bits.
warnings.filterwarnings("ignore", category=InsecureSecretWarning)


def read_key(text: str) -> str:
    """The key as an `otpauth://` address. Raises ValueError, whose text never repeats the key."""
    text = text.strip()
    if text.lower().startswith("otpauth-migration:"):
        raise ValueError("That is an export of several accounts. Give one account's key, as its site shows it")
    kind, settings = "totp", {"secret": text}
    if text.lower().startswith("otpauth:"):
        kind = urlsplit(text).netloc.lower()
        settings = {name.lower(): value.upper() for name, value in parse_qsl(urlsplit(text).query)}
    if kind != "totp" or "encoder" in settings:
        raise ValueError("Only the usual codes that change with time (TOTP) can be made")
    key = re.sub(r"[\s=-]", "", settings.get("secret", "")).upper()
    if key.isdecimal() and len(key) < SHORTEST_KEY:
        raise ValueError("That is a one-time code. Give the key that the site shows beside its QR code")
    if not re.fullmatch(rf"[A-Z2-7]{{{SHORTEST_KEY},}}", key) or len(key) % 8 in (1, 3, 6):
        raise ValueError(
            f"A key has at least {SHORTEST_KEY} of the letters A to Z and the digits 2 to 7. Copy all of it"
        )
    # The account's and issuer's names are left out. Sites often spell them in ways that pyotp refuses.
    kept = {name: settings[name] for name in ("algorithm", "digits", "period") if name in settings}
    address = f"otpauth://totp/key?{urlencode({'secret': key} | kept)}"
    try:
        interval = code_maker(address).interval
    except ValueError:
        interval = 0
    if not 0 < interval <= LONGEST_PERIOD:
        raise ValueError("That otpauth:// address has settings that no authenticator has")
    return address


def code_maker(address: str) -> pyotp.TOTP:
    maker = pyotp.parse_uri(address)
    assert isinstance(maker, pyotp.TOTP)
    return maker

"""An authenticator's key, as sites show it and people copy it."""

import re

import pyotp

SHORTEST_KEY = 16  # letters, which is 80 bits


def read_key(text: str) -> str:
    """The key as an `otpauth://` address. Raises ValueError, whose text never repeats the key."""
    text = text.strip()
    if text.lower().startswith("otpauth-migration:"):
        raise ValueError("That is an export of several accounts. Give one account's key, as its site shows it")
    if text.lower().startswith("otpauth:"):
        try:
            found = pyotp.parse_uri(text)
        except ValueError:
            raise ValueError("That otpauth:// address has no key, or settings that no authenticator has") from None
        if not isinstance(found, pyotp.TOTP) or found.interval <= 0:
            raise ValueError("Only codes that change with time (TOTP) can be made")
    else:
        found = pyotp.TOTP(text)
    key = re.sub(r"[\s=-]", "", found.secret).upper()
    if key.isdecimal() and len(key) < SHORTEST_KEY:
        raise ValueError("That is a one-time code. Give the key that the site shows beside its QR code")
    if not re.fullmatch(rf"[A-Z2-7]{{{SHORTEST_KEY},}}", key) or len(key) % 8 in (1, 3, 6):
        raise ValueError(
            f"A key has at least {SHORTEST_KEY} of the letters A to Z and the digits 2 to 7. Copy all of it"
        )
    return pyotp.TOTP(key, digits=found.digits, digest=found.digest, interval=found.interval).provisioning_uri("key")


def code_maker(address: str) -> pyotp.TOTP:
    maker = pyotp.parse_uri(address)
    assert isinstance(maker, pyotp.TOTP)
    return maker

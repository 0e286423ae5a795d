"""A key that a person can write down, and encryption that only this key undoes.

The key is the seed of an X25519 pair. Wrapping needs only the public half, so whoever wraps need not keep the key.
"""

import base64
import hashlib
import re
import secrets
import textwrap
import unicodedata

from cryptography.hazmat.primitives import hpke
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey, X25519PublicKey

CHARACTERS = 32  # of base32, which is 160 bits
SUITE = hpke.Suite(hpke.KEM.X25519, hpke.KDF.HKDF_SHA256, hpke.AEAD.AES_256_GCM)
LOOKALIKES = str.maketrans("018", "OIB")  # Base32 has none of these digits.


def new_key() -> str:
    return "-".join(textwrap.wrap(base64.b32encode(secrets.token_bytes(CHARACTERS * 5 // 8)).decode(), 4))


def private_half(typed: str) -> X25519PrivateKey:
    """Letter case and separators do not count. Raises ValueError for what cannot be a key."""
    key = re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", typed)).upper().translate(LOOKALIKES)
    if len(key) != CHARACTERS:
        raise ValueError(f"It has {len(key)} letters and digits, and should have {CHARACTERS}")
    if stray := re.search("[^A-Z2-7]", key):
        raise ValueError(f"It cannot have the character {stray[0]!r}")
    return X25519PrivateKey.from_private_bytes(hashlib.sha256(key.encode()).digest())


def public_half(typed: str) -> str:
    return private_half(typed).public_key().public_bytes_raw().hex()


def wrap(public: str, content: bytes) -> bytes:
    return SUITE.encrypt(content, X25519PublicKey.from_public_bytes(bytes.fromhex(public)))


def unwrap(typed: str, wrapped: bytes) -> bytes:
    """Raises InvalidTag if this is another key, or the content has been changed."""
    return SUITE.decrypt(wrapped, private_half(typed))

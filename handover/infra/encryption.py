"""Encrypting saved logins, credentials and other stored secrets. The first key encrypts, and every key decrypts."""

import json
import os
import zlib
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from django.conf import settings

from handover.lib.keyfiles import read_or_create, replace
from handover.protocol.errors import Problem

NONCE_BYTES = 12


def new_key() -> str:
    return Fernet.generate_key().decode()


def keys() -> list[str]:
    return settings.PROFILE_KEYS or read_or_create(settings.PROFILE_KEY_FILE, new_key).split()


def store_keys(*keys: str) -> None:
    replace(settings.PROFILE_KEY_FILE, "\n".join(keys))


def cipher() -> MultiFernet:
    try:
        return MultiFernet([Fernet(key) for key in keys()])
    except ValueError:
        raise Problem("profile_unreadable", "The key for saved logins is not a Fernet key.") from None


def encrypt_json(value: dict[str, Any]) -> bytes:
    return cipher().encrypt(zlib.compress(json.dumps(value).encode(), 1))


def decrypt_json(encrypted: bytes | memoryview, name: str, *, what: str = "The profile") -> dict[str, Any]:
    return json.loads(zlib.decompress(decrypt(encrypted, name, what=what)))


def decrypt(encrypted: bytes | memoryview, name: str, *, what: str = "The profile") -> bytes:
    try:
        return cipher().decrypt(bytes(encrypted))
    except InvalidToken:
        raise Problem(
            "profile_unreadable",
            f"{what} {name!r} was saved with another encryption key. It is unharmed, and opens once that key "
            "is back in HANDOVER_PROFILE_KEYS or the data folder's profile.key. After a restore without the recovery "
            "key, `handover recoverykey --unlock` puts it there.",
        ) from None


def can_decrypt(encrypted: bytes | memoryview) -> bool:
    try:
        decrypt(encrypted, "")
    except Problem:
        return False
    return True


def new_encrypted_file_key() -> bytes:
    return cipher().encrypt(AESGCM.generate_key(256))


def encrypt_file(key: bytes, content: bytes) -> bytes:
    """AES-GCM, because a Fernet token is a third larger than its content."""
    return (nonce := os.urandom(NONCE_BYTES)) + AESGCM(key).encrypt(nonce, content, None)


def decrypt_file(key: bytes, stored: bytes) -> bytes:
    return AESGCM(key).decrypt(stored[:NONCE_BYTES], stored[NONCE_BYTES:], None)

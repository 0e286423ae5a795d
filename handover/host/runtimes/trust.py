"""Makes a browser trust the certificates of `HANDOVER_CA_FILE`.

Chromium's policy takes only authorities. A server's own certificate goes where its certificate manager would put one,
in a database in the profile. Chromium checks its names and its dates as it does any other's.
"""

import base64
import contextlib
import hashlib
import sqlite3
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from handover.host.egress.certificates import is_for_one_server, listed_in, names_of

# These two follow components/server_certificate_database in Chromium's source.
TABLES = """
CREATE TABLE meta(key LONGVARCHAR NOT NULL UNIQUE PRIMARY KEY, value LONGVARCHAR);
INSERT INTO meta VALUES('version', '1'), ('last_compatible_version', '1');
CREATE TABLE certificates(sha256hash_hex TEXT PRIMARY KEY, der_cert BLOB NOT NULL, trust_settings BLOB NOT NULL);
"""
TRUSTED = b"\x0a\x02\x08\x03"


def authorities(ca_file: str) -> list[str]:
    """For Chromium's policy, or its preference. One that also names sites is in the database instead."""
    unnamed = (each for each in listed_in(ca_file) if not names_of(each))
    return [base64.b64encode(each.public_bytes(Encoding.DER)).decode() for each in unnamed]


def add_servers(profile: Path, ca_file: str) -> None:
    if not (servers := list(filter(names_of, listed_in(ca_file)))):
        return
    with contextlib.closing(sqlite3.connect(profile / "Default/ServerCertificate")) as database, database:
        database.executescript(f"PRAGMA synchronous = OFF; {TABLES}")
        for certificate in servers:
            der = certificate.public_bytes(Encoding.DER)
            settings = TRUSTED + (own_names_only(certificate) if is_for_one_server(certificate) else b"")
            row = (hashlib.sha256(der).hexdigest(), der, settings)
            database.execute("INSERT OR REPLACE INTO certificates VALUES(?, ?, ?)", row)


def own_names_only(certificate: x509.Certificate) -> bytes:
    """With no name of one kind, Chromium would allow all of that kind. So each gets one that no site has."""
    names = names_of(certificate)
    hosts = [name.value.removeprefix("*.") for name in names if isinstance(name, x509.DNSName)] or ["invalid"]
    addresses = [name.value.packed for name in names if isinstance(name, x509.IPAddress)] or [bytes(4)]  # type: ignore[union-attr]
    networks = (field(1, address) + b"\x10" + varint(8 * len(address)) for address in addresses)
    return field(2, b"".join([*(field(1, host.encode()) for host in hosts), *(field(3, each) for each in networks)]))


def field(number: int, content: bytes) -> bytes:
    """A field of a protocol buffer."""
    return bytes([number << 3 | 2]) + varint(len(content)) + content


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)

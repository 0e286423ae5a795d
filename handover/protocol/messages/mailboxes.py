"""The mailbox that a credential's codes come to, and its address as people write it."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Protocol
from urllib.parse import unquote, urlsplit

from handover.protocol.addresses import literal, plain_host

TLS_PORT, PLAIN_PORT = 993, 143
HOW = "Write it like imap.example.com, or imaps://imap.example.com:993/Folder"


class Security(StrEnum):
    TLS = auto()
    STARTTLS = auto()
    NONE = auto()  # only on loopback


@dataclass(frozen=True)
class Mailbox:
    scheme: str
    host: str
    port: int
    folder: str
    username: str = ""
    password: str = field(default="", repr=False)

    @classmethod
    def at(cls, address: str, username: str = "", password: str = "") -> "Mailbox":
        """Raises ValueError, whose text never repeats the address, since that may have a password in it."""
        address = address.strip()
        if re.search(r"[\x00-\x1f\x7f]", unquote(address)):
            raise ValueError(HOW)
        try:
            parts = urlsplit(address if "://" in address else f"//{address}", allow_fragments=False)
            host, port = plain_host(parts.hostname or ""), parts.port
        except ValueError:
            raise ValueError(HOW) from None
        if "@" in parts.netloc:
            raise ValueError(f"Give the mail server here, and its user name and password apart. {HOW}")
        scheme = parts.scheme or ("imap" if port == PLAIN_PORT else "imaps")
        if scheme not in ("imap", "imaps") or parts.query:
            raise ValueError(f"Only IMAP is read. {HOW}")
        port = port or (TLS_PORT if scheme == "imaps" else PLAIN_PORT)
        folder = unquote(parts.path).strip("/") or "INBOX"
        return cls("imaps" if port == TLS_PORT else scheme, host, port, folder, username, password)

    @property
    def server(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def address(self) -> str:
        return f"{self.scheme}://{self.server}/{self.folder.replace('%', '%25').replace('?', '%3F')}"

    @property
    def security(self) -> Security:
        if self.scheme == "imaps":
            return Security.TLS
        is_loopback = address.is_loopback if (address := literal(self.host)) else self.host == "localhost"
        return Security.NONE if is_loopback else Security.STARTTLS


class OpenMailbox(Protocol):
    next_uid: int  # of the first message that has not been looked at. At first, that of the next one to arrive.

    async def new_messages(self, senders: Collection[str]) -> list[bytes | None]:
        """Each that has come since the last call. Another sender's is None, and only its From has been fetched."""

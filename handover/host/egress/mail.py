"""Reads a mailbox over IMAP, under a space's network rules. It is opened read-only, so nothing is marked or moved.

The IMAP library would look the name up and connect by itself. It gets one end of a socket pair instead, and the other
end is joined to a connection that the dialer has made. TLS runs through that, from the library to the server.
"""

import asyncio
import contextlib
import imaplib
import logging
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Collection
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from imapclient import IMAPClient

from handover.host.egress.dialer import Dialer, Link
from handover.host.egress.proxy import copy, tunnel_to
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.messages.mailboxes import Mailbox, Security
from handover.protocol.messages.message import from_email
from handover.protocol.messages.senders import is_listed

T = TypeVar("T")
TIMEOUT = 15
MOST_AT_ONCE = 50  # messages
MOST_BYTES = 64 * 1024 * 1024  # that one connection receives
THREADS = ThreadPoolExecutor(32, thread_name_prefix="imap")

# At lower levels it logs all that it sends and receives.
logging.getLogger("imapclient").setLevel(logging.WARNING)


class Connected(imaplib.IMAP4):
    def __init__(self, connection: socket.socket, host: str) -> None:
        self._connection = connection
        super().__init__(host)

    def _create_socket(self, timeout: float | None) -> socket.socket:
        return self._connection


class Client(IMAPClient):
    def __init__(self, connection: socket.socket, host: str) -> None:
        self._connection = connection
        super().__init__(host, ssl=False, timeout=TIMEOUT)

    def _create_IMAP4(self) -> imaplib.IMAP4:
        return Connected(self._connection, self.host)


class Reader:
    """The `OpenMailbox` of `protocol/messages/mailboxes.py`."""

    _client: Client
    next_uid: int

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox

    async def open(self, connection: socket.socket, authorities: ssl.SSLContext) -> None:
        mailbox = self._mailbox
        await self._step("did not answer as an IMAP server with TLS does", lambda: self._greet(connection, authorities))
        await self._step("refused the user name or the password", self._log_in)
        await self._step(f"has no folder called {mailbox.folder[:60]}", self._examine)

    async def new_messages(self, senders: Collection[str]) -> list[bytes | None]:
        return await self._step("would not give its new messages", lambda: self._fetch(senders))

    async def _step(self, refusal: str, work: Callable[[], T]) -> T:
        """What the server says is never passed on. It may repeat the password, or be no mail server at all."""
        try:
            return await asyncio.wait_for(asyncio.wrap_future(THREADS.submit(work)), TIMEOUT)
        except ssl.SSLCertVerificationError:
            refusal = "has a certificate that is not trusted. Check its name and dates, or add it to HANDOVER_CA_FILE"
        except TimeoutError:
            refusal = f"did not answer within {TIMEOUT} seconds"
        except (imaplib.IMAP4.abort, ConnectionError):
            refusal = "closed the connection"
        except (imaplib.IMAP4.error, OSError, ValueError, LookupError, MemoryError, OverflowError):
            pass
        raise Problem("tool_failed", f"The mail server {self._mailbox.server} {refusal}.")

    def _greet(self, connection: socket.socket, authorities: ssl.SSLContext) -> None:
        host, security = self._mailbox.host, self._mailbox.security
        connection.settimeout(TIMEOUT)
        if security is Security.TLS:
            connection = authorities.wrap_socket(connection, server_hostname=host)
        self._client = Client(connection, host)
        if security is Security.STARTTLS:
            self._client.starttls(authorities)

    def _log_in(self) -> None:
        username, password = self._mailbox.username, self._mailbox.password
        log_in = self._client.login if (username + password).isascii() else self._client.plain_login
        log_in(username, password)

    def _examine(self) -> None:
        self.next_uid = int(self._client.select_folder(self._mailbox.folder, readonly=True)[b"UIDNEXT"])

    def _fetch(self, senders: Collection[str]) -> list[bytes | None]:
        self._client.noop()
        # A range that ends in * always includes the newest message, however old that is.
        uids = sorted(uid for uid in self._client.search(["UID", f"{self.next_uid}:*"]) if uid >= self.next_uid)
        messages: list[bytes | None] = []
        for uid in uids[:MOST_AT_ONCE]:
            sender = from_email(self._part(uid, "HEADER.FIELDS (FROM)")).sender
            messages.append(self._part(uid, "") if is_listed(sender, senders) else None)
            self.next_uid = uid + 1
        return messages

    def _part(self, uid: int, section: str) -> bytes:
        """It is empty if the message has been deleted meanwhile."""
        items = self._client.fetch([uid], [f"BODY.PEEK[{section}]<0.{limits.BODY_BYTES}>"]).get(uid, {})
        return next((value for name, value in items.items() if name.startswith(b"BODY[") and value), b"")


@contextlib.asynccontextmanager
async def opened(mailbox: Mailbox, dialer: Dialer, authorities: ssl.SSLContext) -> AsyncIterator[Reader]:
    async with contextlib.AsyncExitStack() as cleanup:
        server = await tunnel_to(dialer, mailbox.host, mailbox.port)
        cleanup.callback(server.writer.close)
        ours, librarys = socket.socketpair()
        cleanup.callback(librarys.close)
        library = Link(*await asyncio.open_connection(sock=ours))
        cleanup.callback(library.writer.close)  # This also ends a read that a thread is still waiting in.
        cleanup.push_async_callback((copying := BackgroundTasks()).stop)
        copying.start(copy(library, server))
        copying.start(copy(server, library, at_most=MOST_BYTES))
        await (reader := Reader(mailbox)).open(librarys, authorities)
        yield reader

"""Limits on a request's body, applied while it arrives. Daphne would take any size, and copy all of it into memory."""

import asyncio
import io
import json
import tempfile
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote

from daphne.http_protocol import WebRequest
from django.urls import Resolver404, ResolverMatch, resolve

from agents import tokens
from handover import selectors
from handover.infra.db import db
from handover.lib import disk_reserve
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.transport.requests import signed_in_user

CHUNK = 256 * 1024
LINGER_SECONDS = 5
UPLOAD_ROUTES = ("api_upload_file", "upload")
# Until it is stored, an upload is among the temporary files three times: as Twisted's, Django's and the parsed one.
TEMPORARY_COPIES = 3

checks = BackgroundTasks()


class LimitedRequest(WebRequest):
    """Any request may have `BODY_BYTES`. An upload may have more, but only once we know who is sending it."""

    content: Any

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs, parsePOSTFormSubmission=False)
        self.large_body: Any = None  # Twisted's temporary file, for `Server` to feed to the application in chunks
        self._limit = limits.BODY_BYTES
        self._received = 0
        self._refused = self._complete = False

    def gotLength(self, length: int | None) -> None:
        super().gotLength(length)
        self._check_size(length or 0)
        self._check_room(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        self._check_size(self._received)
        self._check_room(self._received)
        if not self._refused:
            super().handleContentChunk(data)

    def process(self) -> None:
        self._complete = True
        if self._refused:
            self.channel.loseConnection()
            return
        if self._received > CHUNK:
            self.large_body, self.content = self.content, io.BytesIO()
            self.large_body.seek(0)
        super().process()

    def _check_size(self, size: int) -> None:
        if size <= self._limit or self._refused:
            return
        if self._limit == limits.BODY_BYTES and (route := upload_route(self.channel._command, self.channel._path)):
            self._limit = limits.UPLOAD_BODY_BYTES
            if size <= self._limit:
                self.channel.transport.pauseProducing()
                checks.start(self._check_uploader(route, self.channel.transport))
                return
        self._refuse(Problem("too_large", f"A request here may have {self._limit >> 20} MiB."))

    def _check_room(self, size: int) -> None:
        if size <= limits.BODY_BYTES or self._refused:
            return
        if TEMPORARY_COPIES * size - self._received > disk_reserve.room(tempfile.gettempdir()):
            self._refuse(Problem("storage_full", disk_reserve.ReserveError.CAUSE))

    async def _check_uploader(self, route: ResolverMatch, transport: Any) -> None:
        """Nothing more is read from the connection until this is done."""
        try:
            await db(require_uploader, route, self.getHeader("authorization") or "", self.getHeader("cookie") or "")
        except Problem as problem:
            if self.channel and not self._complete and not self._refused:  # If it is complete, its view refuses it.
                self._refuse(problem)
        finally:
            transport.resumeProducing()

    def _refuse(self, problem: Problem) -> None:
        """Answer at once, but read on for a moment: a client that is cut off while sending never sees the answer."""
        self._refused = True
        status, body = HTTPStatus(problem.kind.status), json.dumps(problem.as_json())
        head = f"HTTP/1.1 {status.value} {status.phrase}\r\n"
        if problem.kind.retry_after:
            head += f"Retry-After: {problem.kind.retry_after}\r\n"
        head += "Content-Type: application/problem+json\r\nConnection: close\r\n"
        self.channel.write(f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode())
        asyncio.get_event_loop().call_later(LINGER_SECONDS, self.channel.loseConnection)


def upload_route(method: bytes, target: bytes) -> ResolverMatch | None:
    try:
        route = resolve(unquote(target.partition(b"?")[0]).rstrip("/"))
    except Resolver404:
        return None
    return route if method == b"POST" and route.url_name in UPLOAD_ROUTES else None


def require_uploader(route: ResolverMatch, authorization: str, cookie: str) -> None:
    """Refuse a caller who cannot even see the space. The view checks the rest, once the file has arrived."""
    if route.url_name == "api_upload_file":
        selectors.agent_space(tokens.authenticate(authorization).agent, route.kwargs["space"])
    else:
        selectors.get_or_404(selectors.spaces(signed_in_user(cookie)), route.kwargs["id"])

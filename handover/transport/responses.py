"""Replies that the pages and the API share."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header

from handover.models import File
from handover.protocol.errors import Problem, invalid

CHUNK = 256 * 1024


def json_response(data: Any, status: int = 200, content_type: str = "application/json") -> HttpResponse:
    # A page's text may hold half of a surrogate pair, which UTF-8 cannot.
    body = json.dumps(data, ensure_ascii=False).encode(errors="replace")
    return HttpResponse(body, status=status, content_type=content_type)


def problem_response(problem: Problem, **headers: str) -> HttpResponse:
    response = json_response(problem.as_json(), problem.kind.status, "application/problem+json")
    if problem.kind.retry_after:
        headers["Retry-After"] = str(problem.kind.retry_after)
    if problem.code == "unauthenticated":
        headers["WWW-Authenticate"] = "Bearer"
    for name, value in headers.items():
        response.headers[name] = value
    return response


def inline(file: File) -> StreamingHttpResponse:
    """Shown by the person's own browser. Whatever the file holds, `nosniff` keeps it from being taken for a page."""
    if not file.viewable_as:
        raise Problem("not_found", "Only PDFs and images can be viewed. Download this file instead.")
    response = attachment(file)
    response["Content-Type"] = file.viewable_as
    response["Content-Disposition"] = str(content_disposition_header(False, file.name))
    response["X-Content-Type-Options"] = "nosniff"
    response["X-Frame-Options"] = "SAMEORIGIN"
    # Some browsers do not start their PDF viewer in a sandboxed page.
    response["Content-Security-Policy"] = "script-src 'none'; frame-ancestors 'self'"
    return response


def attachment(file: File) -> StreamingHttpResponse:
    """Never shown in the page: a downloaded HTML file would run with a teammate's cookie."""

    async def chunks() -> AsyncIterator[bytes]:
        with await asyncio.to_thread(file.content.open, "rb") as content:
            while chunk := await asyncio.to_thread(content.read, CHUNK):
                yield chunk

    headers = {
        "Content-Disposition": content_disposition_header(True, file.name),
        "Content-Length": file.size,
        "Content-Security-Policy": "sandbox; default-src 'none'",
    }
    return StreamingHttpResponse(chunks(), content_type="application/octet-stream", headers=headers)


def uploaded_file(request: HttpRequest) -> UploadedFile:
    file = request.FILES.get("file") if request.content_type == "multipart/form-data" else None
    if not isinstance(file, UploadedFile):
        raise invalid("file", "Send multipart/form-data with a named file in a part called file")
    return file

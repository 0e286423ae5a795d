"""The ASGI handler for the API. It runs no middleware, so a request that waits holds no thread."""

import asyncio
import logging
from typing import Any

from django.core.exceptions import RequestAborted
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpResponseBase
from django.urls import Resolver404, resolve

from handover.protocol.errors import Problem
from handover.transport.responses import problem_response

logger = logging.getLogger(__name__)

PAGES = ("/api/v1/docs", "/api/v1/schema")


class ApiHandler(ASGIHandler):
    def __init__(self) -> None:
        """Load no middleware."""

    @staticmethod
    def serves(path: str) -> bool:
        return path.startswith("/api/") and path.rstrip("/") not in PAGES

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        try:
            body = await self.read_body(receive)
        except RequestAborted:
            return
        # After the body, the only message that ASGI can still send is the disconnect.
        gone = asyncio.ensure_future(receive())
        try:
            response = await self.respond(scope | {"path": scope["path"].rstrip("/"), "gone": gone}, body)
            response.headers["X-Content-Type-Options"] = "nosniff"
            response.headers["Cache-Control"] = "no-store"
            if not response.streaming and response.status_code != 204:
                response.headers["Content-Length"] = len(response.content)  # type: ignore[attr-defined]
            await self.send_response(response, send)
        finally:
            gone.cancel()
            body.close()

    @staticmethod
    async def respond(scope: Any, body: Any) -> HttpResponseBase:
        try:
            match = resolve(scope["path"])
        except Resolver404:
            return problem_response(Problem("not_found", "There is no such route. /api/v1/docs lists them."))
        try:
            request = ASGIRequest(scope, body)
        except (ValueError, LookupError):
            return problem_response(Problem("invalid", "The request's headers cannot be read."))
        try:
            return await match.func(request, **match.kwargs)
        except Exception:
            logger.exception("%s %s failed", scope["method"], match.route)
            return problem_response(Problem("internal"))
        finally:
            request.close()

"""Routing by protocol. Import this after Django has been set up."""

import asyncio
import importlib
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.conf import settings
from django.core.handlers.asgi import ASGIHandler
from django.urls import path, re_path

from agents.api.handler import ApiHandler
from agents.cdp import CdpSocket
from agents.oauth import addresses as oauth_addresses
from agents.worker import WorkerSocket
from egosite import static
from handover.transport.sockets import Socket
from handover.web.spaces.viewer import GuestSocket, ViewerSocket
from handover.web.tasks.live import AlertSocket, BoardSocket, ConversationSocket, InboxSocket

PROBES = ("/healthz", "/metrics")

pages = ASGIHandler()
api = ApiHandler()
files = static.Files()


async def imported_when_needed(name: str, scope: Any, receive: Any, send: Any) -> None:
    """For the two applications that need the MCP SDK, which takes a second to import."""
    module = await asyncio.to_thread(importlib.import_module, name)
    await module.application(scope, receive, send)


def handler_of(path: str) -> Callable[[Any, Any, Any], Awaitable[None]]:
    if api.serves(path):
        return api
    if path.startswith(static.PREFIX):
        return files
    if path in oauth_addresses.PATHS:
        return partial(imported_when_needed, "agents.oauth.server")
    return partial(imported_when_needed, "agents.mcp.server") if path in ("/mcp", "/mcp/") else pages


async def http(scope: Any, receive: Any, send: Any) -> None:
    path = scope["path"]
    # TLS ends at a reverse proxy. If the proxy sends no header about the scheme, assume the public address's.
    if settings.PUBLIC_URL.startswith("https:") and (b"x-forwarded-proto", b"http") not in scope["headers"]:
        scope["scheme"] = "https"
    if path in PROBES:  # A load balancer or a scraper names this process by an address that only it knows.
        scope["headers"] = [(name, b"localhost" if name == b"host" else value) for name, value in scope["headers"]]
    await handler_of(path)(scope, receive, send)


sockets: list[Any] = [
    re_path(r"^ws/agent/?$", WorkerSocket.as_asgi()),
    path("cdp/<ticket>", CdpSocket.as_asgi()),
    path("ws/inbox", InboxSocket.as_asgi()),
    path("ws/board", BoardSocket.as_asgi()),
    path("ws/alerts", AlertSocket.as_asgi()),
    path("ws/conversations/<id>", ConversationSocket.as_asgi()),
    path("ws/spaces/<id>", ViewerSocket.as_asgi()),
    path("ws/guest/<token>", GuestSocket.as_asgi()),
    re_path("", Socket.as_asgi()),
]

application = ProtocolTypeRouter({"http": http, "websocket": URLRouter(sockets)})

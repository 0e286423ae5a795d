"""The one Playwright process. It connects only to websockets, so each browser gets a one-time address."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable, Callable
from http import HTTPStatus

from playwright.async_api import Browser, Playwright, async_playwright
from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.http11 import Request, Response

from handover.lib import local_peers
from handover.lib.background import BackgroundTasks

Relay = Callable[[ServerConnection], Awaitable[None]]

# A selector engine is the one way that Playwright offers to run code on an element in its isolated world, where the
# page cannot interfere and secrets are masked. This one calls the functions of tools/elements.js.
# Its name cannot be guessed, or an agent could call them from a selector of its own.
ENGINE = f"handover{secrets.token_hex(8)}"
ENGINE_SCRIPT = "({ queryAll: (element, call) => globalThis.callOnElement(element, call) })"
# This one finds the element that a ref stands for. See tools/snapshots/refs.js.
REF_ENGINE = f"{ENGINE}ref"
REF_SCRIPT = "({ queryAll: (_, place) => globalThis.elementsAt(place) })"


class OwnUsersConnection(ServerConnection):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        if not local_peers.is_own(transport.get_extra_info("socket")):
            self.transport.abort()


class Driver:
    _server: Server

    def __init__(self, own_ports: set[int]) -> None:
        self._own_ports = own_ports
        self._expected: dict[str, Relay] = {}
        self._playwright: Playwright | None = None
        self._starting = asyncio.Lock()
        self._background = BackgroundTasks()

    async def start(self) -> None:
        self._server = await serve(
            self._serve,
            "127.0.0.1",
            0,
            create_connection=OwnUsersConnection,
            process_request=self._check,
            compression=None,
            max_size=None,
            ping_interval=None,
            close_timeout=1,
        )
        self._port = next(iter(self._server.sockets)).getsockname()[1]
        self._own_ports.add(self._port)
        self._background.start(self._running())  # It takes as long as the first browser, so they start side by side.

    async def stop(self) -> None:
        await self._background.finish()
        await self._stop_playwright()
        self._server.close()
        await self._server.wait_closed()

    async def connect(self, relay: Relay) -> Browser:
        path = f"/{secrets.token_urlsafe()}"
        self._expected[path] = relay
        try:
            chromium = (await self._running()).chromium
            return await chromium.connect_over_cdp(
                f"ws://127.0.0.1:{self._port}{path}", no_defaults=True, is_local=True
            )
        finally:
            self._expected.pop(path, None)

    async def _running(self) -> Playwright:
        """The running Playwright, restarted if it has died. All spaces share it, and they must survive its death."""
        async with self._starting:
            if self._playwright:
                try:
                    async with asyncio.timeout(10):
                        await (await self._playwright.request.new_context()).dispose()
                except Exception:
                    await self._stop_playwright()
            if self._playwright is None:
                self._playwright = await async_playwright().start()
                await self._playwright.selectors.register(ENGINE, ENGINE_SCRIPT, content_script=True)
                await self._playwright.selectors.register(REF_ENGINE, REF_SCRIPT, content_script=True)
            return self._playwright

    async def _stop_playwright(self) -> None:
        playwright, self._playwright = self._playwright, None
        if playwright:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 5)

    def _check(self, socket: ServerConnection, request: Request) -> Response | None:
        return None if request.path in self._expected else socket.respond(HTTPStatus.NOT_FOUND, "")

    async def _serve(self, socket: ServerConnection) -> None:
        if socket.request and (relay := self._expected.pop(socket.request.path, None)):
            await relay(socket)

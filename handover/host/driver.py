"""Playwright, which carries out the agent's tools, as a guest on each browser's pipe."""

import asyncio
import contextlib
import json
import secrets
from http import HTTPStatus

from playwright.async_api import BrowserContext, Error, Page, Playwright, async_playwright
from websockets.asyncio.server import Server, ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from handover.host.cdp import SESSION_KEY, SESSION_TAIL, Session
from handover.host.interface import Json
from handover.host.page.probe import BLINDFOLD
from handover.host.page.tabs import BACKSTAGE, Tab, Tabs

RELEASES = {"mousePressed": "mouseReleased", "keyDown": "keyUp", "rawKeyDown": "keyUp"}


class Guest:
    """Playwright's connection to one browser."""

    context: BrowserContext

    def __init__(self, tabs: Tabs) -> None:
        # While this is false no input of Playwright's reaches a page, however late a cancelled call notices.
        self.may_act = True
        self.presses = 0
        self._pipe = tabs.pipe
        self._pressed: dict[tuple[str, str], tuple[Session, str, Json]] = {}
        self._pages: dict[str, Page] = {}

    async def page(self, tab: Tab) -> Page:
        while tab.id not in self._pages:
            unknown = [page for page in self.context.pages if page not in self._pages.values()]
            for page in unknown:
                await self._identify(page)
            if not unknown:
                await asyncio.sleep(0.01)  # Playwright announces a page only once it has a document.
        return self._pages[tab.id]

    async def let_go(self) -> None:
        """Release whatever an interrupted call left pressed, in the page and in Playwright's own reckoning."""
        pressed, self._pressed = self._pressed, {}
        for session, method, params in pressed.values():
            # Away from every element, so that the release cannot complete a click.
            away = {"x": -1, "y": -1, "buttons": 0} if "button" in params else {"text": "", "commands": []}
            session.send(method, **params | away | {"type": RELEASES[params["type"]], "modifiers": 0})
            for page in self.context.pages:
                with contextlib.suppress(Error):
                    await (
                        page.mouse.up(button=params["button"])
                        if "button" in params
                        else page.keyboard.up(params["key"])
                    )

    async def relay(self, socket: ServerConnection) -> None:
        def deliver(raw: bytes) -> None:
            broadcast([socket], (raw[:-SESSION_TAIL] + b"}" if raw.endswith(own_tail) else raw).decode())

        own = await self._pipe.admit(deliver)
        own_tail = SESSION_KEY + own.encode() + b'"}'
        try:
            async for text in socket:
                command = json.loads(text)
                if command["method"].startswith("Input.") and not self.may_act:
                    refusal = {"id": command["id"], "error": {"code": -32000, "message": "A person is in control"}}
                    broadcast([socket], json.dumps(refusal | {"sessionId": command["sessionId"]}))
                else:
                    self._amend(command)
                    self._pipe.write({"sessionId": own} | command)
        except ConnectionClosed:
            pass
        finally:
            self._pipe.close()  # A browser that no tool can reach is lost.

    def _amend(self, command: Json) -> None:
        method, params = command["method"], command.get("params", {})
        if method == "Page.addScriptToEvaluateOnNewDocument" and params.get("worldName"):
            params.update(source=BLINDFOLD, runImmediately=True)
        elif method == "Target.createTarget":
            params.update(url=BACKSTAGE, background=True)
        elif method in ("Input.dispatchMouseEvent", "Input.dispatchKeyEvent"):
            key = (command["sessionId"], params.get("button") or params.get("key"))
            if params["type"] in RELEASES:
                self.presses += 1
                self._pressed[key] = (Session(self._pipe, command["sessionId"]), method, params)
            elif params["type"] in RELEASES.values():
                self._pressed.pop(key, None)

    async def _identify(self, page: Page) -> None:
        with contextlib.suppress(Error):
            session = await self.context.new_cdp_session(page)
            id = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            self._pages[id] = page
            page.once("close", lambda _: self._forget(id))
            await session.detach()

    def _forget(self, id: str) -> None:
        self._pages.pop(id, None)


class Driver:
    """The one Playwright process. It can only connect to a websocket, so each browser gets a one-time address."""

    _server: Server

    def __init__(self, own_ports: set[int]) -> None:
        self._own_ports = own_ports
        self._expected: dict[str, Guest] = {}
        self._playwright: Playwright | None = None
        self._starting = asyncio.Lock()

    async def start(self) -> None:
        self._server = await serve(
            self._serve,
            "127.0.0.1",
            0,
            process_request=self._check,
            compression=None,
            max_size=None,
            ping_interval=None,
            close_timeout=1,
        )
        self._port = next(iter(self._server.sockets)).getsockname()[1]
        self._own_ports.add(self._port)

    async def stop(self) -> None:
        await self._stop_playwright()
        self._server.close()
        await self._server.wait_closed()

    async def connect(self, tabs: Tabs, cleanup: contextlib.AsyncExitStack) -> Guest:
        guest, path = Guest(tabs), f"/{secrets.token_urlsafe()}"
        self._expected[path] = guest
        try:
            playwright = await self._running()
            browser = await playwright.chromium.connect_over_cdp(
                f"ws://127.0.0.1:{self._port}{path}", no_defaults=True, is_local=True
            )
        finally:
            self._expected.pop(path, None)

        async def disconnect() -> None:
            with contextlib.suppress(Exception):  # Playwright raises a bare Exception once its process has died.
                await asyncio.wait_for(browser.close(), 5)

        cleanup.push_async_callback(disconnect)
        guest.context = browser.contexts[0]
        guest.context.on("dialog", lambda _: None)  # With no listener, Playwright dismisses the person's dialogs.
        return guest

    async def _running(self) -> Playwright:
        async with self._starting:
            if self._playwright:
                try:
                    await asyncio.wait_for((await self._playwright.request.new_context()).dispose(), 10)
                except Exception:
                    await self._stop_playwright()
            self._playwright = self._playwright or await async_playwright().start()
            return self._playwright

    async def _stop_playwright(self) -> None:
        playwright, self._playwright = self._playwright, None
        if playwright:
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 5)

    def _check(self, socket: ServerConnection, request: Request) -> Response | None:
        return None if request.path in self._expected else socket.respond(HTTPStatus.NOT_FOUND, "")

    async def _serve(self, socket: ServerConnection) -> None:
        if socket.request and (guest := self._expected.pop(socket.request.path, None)):
            await guest.relay(socket)

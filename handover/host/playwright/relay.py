"""Playwright's connection to one browser. Every command passes through here, so that a hold can stop it."""

import asyncio
import contextlib
import json

from playwright.async_api import Browser, BrowserContext, Error, Page
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

from handover.host.cdp import SESSION_KEY, SESSION_TAIL
from handover.host.page.pressed import Pressed
from handover.host.page.probe import TOOL_SCRIPT, Probe
from handover.host.page.tabs import STORAGE_PAGE, Tab, Tabs
from handover.host.playwright.driver import Driver
from handover.protocol.host import Json


class PlaywrightRelay:
    def __init__(self, tabs: Tabs, probe: Probe, driver: Driver, *, real_focus: bool) -> None:
        self._real_focus = real_focus
        # While this is false, Playwright can neither send input nor run a function in a page. A cancelled call may
        # take a moment to notice, and a cancelled `evaluate` never does.
        self.may_act = True
        self.pressed = Pressed()
        self._tabs = tabs
        self._probe = probe
        self._driver = driver
        self._connecting: asyncio.Task[Browser] | None = None
        self._pages: dict[str, Page] = {}

    async def context(self) -> BrowserContext:
        if not self._connecting:
            self._connecting = asyncio.create_task(self._connect())
            # Whoever waits is told of a failure. If they have all left, it is no error to log.
            self._connecting.add_done_callback(lambda task: task.cancelled() or task.exception())
        return (await asyncio.shield(self._connecting)).contexts[0]

    async def page(self, tab: Tab) -> Page:
        while tab.id not in self._pages:
            if not self._tabs.get(tab.id):
                raise Error("The tab has been closed")
            unknown = [page for page in (await self.context()).pages if page not in self._pages.values()]
            for page in unknown:
                await self._identify(page)
            if not unknown and tab.id not in self._pages and self._tabs.get(tab.id):
                await self._tabs.pipe.changes.next()  # Playwright announces a page only once it has a document.
        return self._pages[tab.id]

    def knows(self, tab: Tab) -> bool:
        return tab.id in self._pages

    async def let_go(self) -> None:
        """Release the keys and buttons that an interrupted call left down, and tell Playwright that they are up."""
        for tab, press in self.pressed.release(self._tabs):
            if page := self._pages.get(tab.id):
                with contextlib.suppress(Error):
                    button = press.get("button")
                    await (page.mouse.up(button=button) if button else page.keyboard.up(press["key"]))

    async def close(self) -> None:
        if connecting := self._connecting:
            with contextlib.suppress(Exception):  # Playwright raises a bare Exception once its process has died.
                async with asyncio.timeout(5):
                    await (await connecting).close()

    async def _connect(self) -> Browser:
        try:
            browser = await self._driver.connect(self._relay)
        except BaseException:
            self._connecting = None
            raise
        browser.contexts[0].on("dialog", lambda _: None)  # With no listener, Playwright dismisses the person's dialogs.
        browser.contexts[0].on("page", lambda _: self._tabs.pipe.changes.notify())
        return browser

    async def _relay(self, socket: ServerConnection) -> None:
        def deliver(raw: bytes) -> None:
            broadcast([socket], (raw[:-SESSION_TAIL] + b"}" if raw.endswith(own_tail) else raw).decode())

        pipe = self._tabs.pipe
        own = await pipe.admit(deliver)
        own_tail = SESSION_KEY + own.encode() + b'"}'
        # Playwright learns of a dead browser by losing its connection.
        watching = asyncio.create_task(pipe.closed.wait())
        watching.add_done_callback(lambda _: socket.transport.abort())
        try:
            async for text in socket:
                command = json.loads(text)
                if self._is_refused(command["method"]):
                    refusal = {"id": command["id"], "error": {"code": -32000, "message": "A person is in control"}}
                    broadcast([socket], json.dumps(refusal | {"sessionId": command["sessionId"]}))
                else:
                    self._amend(command)
                    pipe.forward({"sessionId": own} | command)
        except ConnectionClosed:
            pass
        finally:
            watching.cancel()
            pipe.dismiss(own)
            self._pages.clear()
            pipe.changes.notify()
            if not pipe.closed.is_set():
                self._connecting = None

    def _is_refused(self, method: str) -> bool:
        # `Runtime.evaluate` is let through. Playwright uses it only to install its own helpers, and would remember
        # a failure for as long as the document lives.
        return not self.may_act and (method.startswith("Input.") or method == "Runtime.callFunctionOn")

    def _amend(self, command: Json) -> None:
        method, params = command["method"], command.get("params", {})
        if method == "Page.addScriptToEvaluateOnNewDocument" and params.get("worldName"):
            params.update(source=TOOL_SCRIPT, runImmediately=True)
            self._probe.tool_worlds.add(params["worldName"])
        elif method == "Emulation.setFocusEmulationEnabled" and self._real_focus:
            params.update(enabled=False)
        elif method == "Target.createTarget":
            params.update(url=STORAGE_PAGE, background=True)
        self.pressed.note(self._tabs.active, method, params)

    async def _identify(self, page: Page) -> None:
        with contextlib.suppress(Error):
            # This session is never detached, because detaching any session removes the tab's virtual authenticators.
            session = await page.context.new_cdp_session(page)
            id = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            self._pages[id] = page
            page.once("close", lambda _: self._forget(id))

    def _forget(self, id: str) -> None:
        self._pages.pop(id, None)

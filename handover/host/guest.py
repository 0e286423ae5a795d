"""Playwright, which carries out the agent's tools, as a guest on one browser's pipe."""

import asyncio
import contextlib
import json

from playwright.async_api import Browser, BrowserContext, Error, Page
from websockets.asyncio.server import ServerConnection, broadcast
from websockets.exceptions import ConnectionClosed

from handover.host.cdp import SESSION_KEY, SESSION_TAIL
from handover.host.driver import Driver
from handover.host.interface import Json
from handover.host.page.pressed import Pressed
from handover.host.page.probe import BLINDFOLD
from handover.host.page.tabs import BACKSTAGE, Tab, Tabs


class Guest:
    def __init__(self, tabs: Tabs, driver: Driver, *, real_focus: bool) -> None:
        self._real_focus = real_focus
        # While this is false no input of Playwright's reaches a page, however late a cancelled call notices.
        self.may_act = True
        self.pressed = Pressed()
        self._tabs = tabs
        self._driver = driver
        self._connecting: asyncio.Task[Browser] | None = None
        self._pages: dict[str, Page] = {}

    async def context(self) -> BrowserContext:
        self._connecting = connecting = self._connecting or asyncio.create_task(self._connect())
        return (await asyncio.shield(connecting)).contexts[0]

    async def page(self, tab: Tab) -> Page:
        while tab.id not in self._pages:
            if not self._tabs.get(tab.id):
                raise Error("The tab has been closed")
            unknown = [page for page in (await self.context()).pages if page not in self._pages.values()]
            for page in unknown:
                await self._identify(page)
            if not unknown:
                await asyncio.sleep(0.01)  # Playwright announces a page only once it has a document.
        return self._pages[tab.id]

    async def let_go(self) -> None:
        """Release whatever an interrupted call left pressed, in the page and in Playwright's own reckoning."""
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
                if command["method"].startswith("Input.") and not self.may_act:
                    refusal = {"id": command["id"], "error": {"code": -32000, "message": "A person is in control"}}
                    broadcast([socket], json.dumps(refusal | {"sessionId": command["sessionId"]}))
                else:
                    self._amend(command)
                    pipe.write({"sessionId": own} | command)
        except ConnectionClosed:
            pass
        finally:
            watching.cancel()
            pipe.dismiss(own)
            self._pages.clear()
            if not pipe.closed.is_set():
                self._connecting = None

    def _amend(self, command: Json) -> None:
        method, params = command["method"], command.get("params", {})
        if method == "Page.addScriptToEvaluateOnNewDocument" and params.get("worldName"):
            params.update(source=BLINDFOLD, runImmediately=True)
        elif method == "Emulation.setFocusEmulationEnabled" and self._real_focus:
            params.update(enabled=False)
        elif method == "Target.createTarget":
            params.update(url=BACKSTAGE, background=True)
        self.pressed.note(self._tabs.active, method, params)

    async def _identify(self, page: Page) -> None:
        with contextlib.suppress(Error):
            # Never detached: the end of any session removes the tab's virtual authenticators.
            session = await page.context.new_cdp_session(page)
            id = (await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]
            self._pages[id] = page
            page.once("close", lambda _: self._forget(id))

    def _forget(self, id: str) -> None:
        self._pages.pop(id, None)

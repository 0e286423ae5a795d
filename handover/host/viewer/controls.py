"""Carry out the holder's input, in order."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Awaitable, Callable

from handover.host.browser import Browser
from handover.host.cdp import CdpError, replies_within
from handover.host.input.drop import drop_files
from handover.host.input.keyboard import key_event
from handover.host.page import health
from handover.host.page.files.files import Files
from handover.host.page.probe import Frame
from handover.host.page.prompts.prompts import AUTHENTICATION, Answer, Prompt
from handover.host.page.secrets.secrets import Secret
from handover.host.page.tabs import Tab
from handover.host.viewer.layout import Layout
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin, web_url
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.viewer_messages import (
    Drop,
    Go,
    Input,
    Key,
    Lend,
    PickTab,
    Point,
    Reply,
    Screen,
    Signal,
    Text,
    Wheel,
    begins_work,
    enters_text,
)

MAX_WAITING = 2000
DROP_SECONDS = 5
CLOSING_SECONDS = 5  # for a busy browser to close a dialog


class Controls:
    def __init__(
        self,
        browser: Browser,
        files: Files,
        tell: Callable[[Json], None],
        allows_typing: Callable[[], Awaitable[bool]],
        lend: Callable[[str, bool], None],
    ) -> None:
        """Each key that could enter text waits for `allows_typing`. A refusal drops the keys behind it too."""
        self.in_use = False
        self.page_hangs = False
        self.layout = Layout(browser)
        self._browser, self._files = browser, files
        self._allows_typing, self._lend = allows_typing, lend
        self._tabs = browser.tabs
        self._tell = tell
        self._pointer = browser.runtime.pointer
        self._keyboard = browser.runtime.keyboard
        self._waiting: deque[Input] = deque()
        self._background = BackgroundTasks()
        self._working: asyncio.Task[None] | None = None
        self._closing: asyncio.Future[Json] | None = None
        browser.probe.on("pointer", lambda *_: self._pointer.click_landed())
        browser.probe.on("menu", self._menu_opened)
        browser.probe.on("menu_closed", lambda *_: self._menu_closed())
        browser.tabs.on_visit.append(lambda _: self._menu_closed())

    def submit(self, message: Input) -> None:
        if begins_work(message):
            for listener in self._tabs.on_persons_input:
                listener()
        if isinstance(message, Reply):
            # A reply to a dialog skips the queue, because the input that opened the dialog is waiting for it.
            self._reply(message)
            return
        if self.page_hangs and isinstance(message, Point | Wheel | Key | Text):
            return  # Each would wait its turn for a second, and keep Reload waiting behind it.
        if len(self._waiting) >= MAX_WAITING:
            raise Problem("rate_limited", "Input is arriving faster than the page takes it.")
        if not self._merge(message):
            self._waiting.append(message)
        if self._working is None or self._working.done():
            self._working = self._background.start(self._work())

    def note_hang(self, hangs: bool) -> None:
        self.page_hangs = hangs
        if hangs:
            self._waiting = deque(each for each in self._waiting if not isinstance(each, Point | Wheel | Key | Text))

    async def stop(self) -> None:
        """Drop the input that has not been carried out, and leave nothing pressed, open or resized."""
        self._waiting.clear()
        await self._background.stop()
        await self._let_go()
        self._browser.prompts.dismiss_choosers()
        if self._pointer.menu_open and self._tabs.active:
            self._tabs.active.session.send("Input.dispatchKeyEvent", **key_event("Escape", "Escape", 0, down=True))
        await self.layout.restore()
        self._pointer.park()

    def _merge(self, message: Input) -> bool:
        """Fold a move or scroll into one that is still waiting, so that a click never queues behind many."""
        last = self._waiting[-1] if self._waiting else None
        if isinstance(message, Wheel) and isinstance(last, Wheel):
            self._waiting[-1] = message.model_copy(update={"dx": last.dx + message.dx, "dy": last.dy + message.dy})
            return True
        if isinstance(message, Point) and isinstance(last, Point):
            earlier = (each.buttons for each in list(self._waiting)[-2::-1] if isinstance(each, Point))
            if next(earlier, self._pointer.buttons) == last.buttons == message.buttons:
                self._waiting[-1] = message
                return True
        return False

    async def _work(self) -> None:
        while self._waiting:
            try:
                await self._carry_out(self._waiting.popleft())
            except Problem as problem:
                self._tell({"type": "notice", "text": problem.cause})
            except CdpError:
                continue  # The tab closed or moved on.

    async def _carry_out(self, message: Input) -> None:
        if self._closing and not self._closing.done():
            # Wait for the dialog to close. Clicks take another route than its answer, and Chromium drops any that
            # arrive first.
            await replies_within(self._closing, timeout=CLOSING_SECONDS)
        if isinstance(message, Point) and message.buttons:
            self._browser.network.forget_problems()
        if not isinstance(message, Point):
            await self._pointer.landed(to_type=isinstance(message, Key | Text))
        if isinstance(message, Point | Wheel | Key | Text) and self._browser.prompts.dialog_open:
            await self._let_go()
            return
        if enters_text(message) and not await self._may_type():
            self._waiting = deque(each for each in self._waiting if not isinstance(each, Key | Text))
            return
        if isinstance(message, Point | Wheel | Drop) and (ratio := self.layout.ratio) != 1:
            message = message.model_copy(update={"x": message.x * ratio, "y": message.y * ratio})
        match message:
            case Screen():
                await self._let_go()
                await self.layout.fit(message)
            case Point():
                await self._pointer.move(message.x, message.y, message.buttons, message.modifiers)
            case Wheel():
                await self._pointer.wheel(message.x, message.y, message.dx, message.dy)
            case Key():
                await self._keyboard.key(message.key, message.code, message.modifiers, down=message.down)
            case Text(type="text"):
                await self._keyboard.type(message.text)
            case Text():
                await self._keyboard.paste(message.text)
            case Go():
                with self._browser.network.reporting_refusal(message.url):
                    url = web_url(message.url)
                (await self._tab_to_leave()).session.send("Page.navigate", url=url)
            case Drop():
                files = [self._files.find(id) for id in message.files]
                dropping = drop_files(self._browser.probe, await self._tabs.front(), message.x, message.y, files)
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(dropping, DROP_SECONDS)
            case PickTab() if tab := self._tabs.get(message.tab):
                await (self._tabs.select(tab) if message.type == "select_tab" else self._tabs.close(tab))
            case Lend():
                self._lend(message.site, message.lent)
            case Signal():
                await self._signal(message.type)

    async def _may_type(self) -> bool:
        try:
            return await self._allows_typing()
        except Problem as problem:
            self._tell({"type": "notice", "text": problem.cause})
            return False

    async def _signal(self, signal: str) -> None:
        tab = await self._tabs.front()
        if signal in ("back", "forward"):
            await self._tabs.step(tab, -1 if signal == "back" else 1)
        elif signal == "reload":
            url = tab.crashed_at or tab.url
            if (ready := await self._tab_to_leave()) is tab and not tab.crashed_at:
                tab.session.send("Page.reload")
            elif origin(url):
                ready.session.send("Page.navigate", url=url)
        elif signal == "let_go":
            await self._let_go()
        elif signal == "sync":
            self._tell({"type": "synced"})

    async def _tab_to_leave(self) -> Tab:
        return await health.ready_to_leave(self._tabs, self._browser.prompts, await self._tabs.front())

    async def _let_go(self) -> None:
        self._keyboard.let_go()
        releasing = asyncio.ensure_future(self._pointer.let_go())
        await replies_within(releasing, timeout=0 if self._browser.prompts.dialog_open else 1)

    def _reply(self, reply: Reply) -> None:
        prompts = self._browser.prompts
        if (prompt := prompts.current) is None or prompt.id != reply.prompt:
            return
        try:
            files = [self._files.given(id).id for id in reply.files]
        except Problem:
            self._tell({"type": "notice", "text": "That file has not been uploaded to this space."})
            return
        if prompt.kind == AUTHENTICATION:
            self._browser.secrets.remember(prompt, Secret(reply.password, prompt.origin, credential=True))
        answer = Answer(reply.accept, reply.text, reply.username, reply.password, reply.remember, files, reply.paths)
        answering = prompts.answer(prompt, answer)
        if prompt.blocks:
            self._closing = answering

    def _menu_opened(self, frame: Frame, report: Json) -> None:
        self._pointer.menu_open = True
        # Chromium does not enlarge its own menus with the page, so then the viewer draws them too.
        if (self._browser.runtime.shows_menus and self.layout.ratio == 1) or not self.in_use:
            return

        def reply(answer: Answer) -> asyncio.Future[Json] | None:
            if self._pointer.menu_open:
                frame.tab.session.send("Input.dispatchKeyEvent", **key_event("Escape", "Escape", 0, down=True))
                self._menu_closed()
            return frame.call("pick", answer.text) if answer.accept else None

        self._browser.prompts.ask(Prompt(report.pop("kind"), frame.tab, frame.origin, reply, report))

    def _menu_closed(self) -> None:
        self._pointer.menu_open = False

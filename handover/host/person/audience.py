"""Everyone who is looking at one space, and what each of them may see and do."""

import asyncio

from handover.background import Background
from handover.host.browser import Browser
from handover.host.cdp import settle
from handover.host.egress.addresses import origin, without_query
from handover.host.interface import Json, Send
from handover.host.page.files import Download
from handover.host.page.probe import Frame, value_of
from handover.host.person.controls import Controls
from handover.host.person.messages import MAX_TEXT, Ack, Signal, Tock, ViewerMessage, Visible
from handover.host.person.viewing import Viewing

# After a hold, others get the picture again once the covered secrets have been painted.
REPAINT_SECONDS = 0.15


class Audience:
    def __init__(self, browser: Browser) -> None:
        self.controls = Controls(browser, self._tell_holder)
        self._browser = browser
        self._viewings: set[Viewing] = set()
        self._holder: int | None = None
        self._only: int | None = None  # the one person who may see, if it is not everyone
        self._background = Background()
        self._reopening: asyncio.TimerHandle | None = None
        self._finding_fields: asyncio.Task[None] | None = None
        self._fields_wanted = False
        browser.tabs.on_change.append(self._describe)
        browser.files.on_download.append(self._announce_download)
        browser.probe.on("cursor", lambda _, report: self._tell_holder({"type": "cursor", **report}))
        browser.probe.on("selection", lambda _, report: self._tell_holder({"type": "selection", **report}))
        browser.runtime.screen.on_selection = lambda text: self._tell_holder(
            {"type": "selection", "text": text[:MAX_TEXT]}
        )
        browser.probe.on("focus", lambda *_: self._tell_holder({"type": "focus"}))
        browser.probe.on("copied", lambda _, report: self._tell_holder({"type": "clipboard", **report}))
        browser.probe.on("clipboard", lambda frame, _: self._background.start(self._read_clipboard(frame)))

    def __len__(self) -> int:
        return len(self._viewings)

    def join(self, person: int, send: Send) -> Viewing:
        viewing = Viewing(self._browser.runtime.screen, person, send)
        self._viewings.add(viewing)
        self._restrict(self._only)
        return viewing

    async def leave(self, viewing: Viewing) -> None:
        self._viewings.discard(viewing)
        if viewing.person == self._holder:
            self.controls.submit(Signal(type="let_go"))
        await viewing.close()

    async def close(self) -> None:
        self._holder = None
        await self.controls.stop()
        await self._background.stop()
        for viewing in list(self._viewings):
            await self.leave(viewing)

    def receive(self, viewing: Viewing, message: ViewerMessage) -> None:
        if isinstance(message, Ack):
            viewing.acknowledge(message.seq)
        elif isinstance(message, Visible):
            viewing.set_visible(message.visible)
        elif isinstance(message, Tock):
            pass
        elif message.type == "fields":
            self._fields_wanted = True
            if self._finding_fields is None or self._finding_fields.done():
                self._finding_fields = self._background.start(self._find_fields())
        elif viewing.person == self._holder:
            self.controls.submit(message)
        elif message.type == "sync":
            viewing.tell({"type": "synced"})

    def suspend(self, next_holder: int | None) -> None:
        """Control is about to change: take no input, and at once hide the page from all but the next holder."""
        if self._reopening:
            self._reopening.cancel()
        if next_holder != self._holder:
            self._holder = None
            self.controls.in_use = False
        if next_holder is not None and self._only is None:
            self._restrict(next_holder)

    def seat(self, holder: int | None) -> None:
        self._holder = holder
        self.controls.in_use = holder is not None
        if self._only not in (None, holder):
            self._reopening = asyncio.get_running_loop().call_later(REPAINT_SECONDS, self._restrict, holder)
            self._describe()
        else:
            self._restrict(holder)

    def _restrict(self, only: int | None) -> None:
        self._only = only
        for viewing in self._viewings:
            viewing.allow(only in (None, viewing.person))
        self._describe()

    def _tell_holder(self, message: Json) -> None:
        for viewing in self._viewings:
            if viewing.person == self._holder:
                viewing.tell(message)

    def _describe(self) -> None:
        browser = self._browser
        if not self._viewings or (tab := browser.tabs.active) is None:
            return
        prompt, failure = browser.prompts.current, browser.proxy.failure(tab.url)
        page = {
            "type": "page",
            "origin": origin(tab.url),
            "url": browser.secrets.in_url(without_query(tab.url)) if origin(tab.url) else "",
            "loading": tab.loading,
            "problem": failure.cause if failure else None,
            "prompt": {"id": prompt.id, **prompt.as_json()} if prompt else None,
            "tabs": [
                {"id": t.id, "title": browser.secrets.in_url(t.title), "origin": origin(t.url), "active": t is tab}
                for t in browser.tabs
            ],
        }
        for viewing in self._viewings:
            viewing.tell(page | {"url": tab.url} if viewing.person == self._holder and origin(tab.url) else page)

    def _announce_download(self, download: Download) -> None:
        def tell(_: object) -> None:
            error = download.as_json().get("error")
            text = f"{download.name} was not downloaded. {error}" if error else f"Downloaded {download.name}."
            self._tell_holder({"type": "notice", "text": text})

        download.outcome.add_done_callback(tell)

    async def _read_clipboard(self, frame: Frame) -> None:
        if self._holder is not None:
            [reply] = await settle(frame.evaluate("navigator.clipboard.readText()"))
            if isinstance(text := value_of(reply), str):
                self._tell_holder({"type": "clipboard", "text": text[:MAX_TEXT]})

    async def _find_fields(self) -> None:
        while self._fields_wanted:
            self._fields_wanted = False
            fields = await self._browser.probe.fields(await self._browser.tabs.front())
            for viewing in self._viewings:
                viewing.tell({"type": "fields", "fields": fields})

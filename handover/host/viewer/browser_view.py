"""What one browser has to offer a viewer: its screen, a description of its page, and controls for the holder."""

import time
from collections.abc import Callable

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.lending.choice import Lending
from handover.host.page import health
from handover.host.page.files.files import Download, Files
from handover.host.page.probe import Frame, value_of
from handover.host.page.tabs import Tab
from handover.host.viewer.controls import Controls
from handover.host.viewer.secret_guard import SecretGuard
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin, without_query
from handover.protocol.host import Json
from handover.protocol.viewer_messages import MAX_TEXT

HANG_CHECK_SECONDS, HANG_SECONDS = 0.5, 4
CLOSED_ROOT_SECONDS = 2
CRASHED = "This page crashed, and what was entered in it is lost."
ENROLLED = "A passkey was made for this site. It is not on your device: it goes with this site's login."
HANGS = "This page is not responding. You can wait for it, or reload it."


class BrowserView:
    """It says nothing to anybody until an `Audience` shows it, and sets `on_change` and `on_message`."""

    def __init__(self, browser: Browser, files: Files, lending: Lending, guard: SecretGuard) -> None:
        self.screen = browser.runtime.screen
        self.sound = browser.runtime.sound
        self.tabs = browser.tabs
        self.controls = Controls(browser, files, self._tell_holder, guard.allows_typing, lending.tick)
        self.on_change: Callable[[], None] | None = None
        self.on_message: Callable[[Json], None] | None = None  # for the holder alone
        self._browser, self._lending = browser, lending
        browser.on_close(lending.looking.stop)
        browser.on_close(guard.background.stop)
        self._background = BackgroundTasks()
        self._searched_at = 0.0
        browser.tabs.on_change.append(lambda: self.on_change and self.on_change())
        self._background.every(HANG_CHECK_SECONDS, self._check_for_hang)
        files.on_download.append(self._announce_download)
        browser.device.passkeys.on_enrolled.append(lambda _: self._tell_holder({"type": "notice", "text": ENROLLED}))
        browser.allowance.on_stop.append(lambda why: self._tell_holder({"type": "notice", "text": why}))
        browser.probe.on("cursor", lambda _, report: self._tell_holder({"type": "cursor", **report}))
        browser.probe.on("selection", lambda _, report: self._tell_holder({"type": "selection", **report}))
        self.screen.on_selection = lambda text: self._tell_holder({"type": "selection", "text": text[:MAX_TEXT]})
        browser.probe.on("focus", lambda *_: self._tell_holder({"type": "focus"}))
        browser.probe.on("copied", lambda _, report: self._tell_holder({"type": "clipboard", **report}))
        browser.probe.on("clipboard", lambda frame, _: self._background.start(self._read_clipboard(frame)))

    async def close(self) -> None:
        await self.controls.stop()
        await self._background.stop()

    def describe(self) -> tuple[Json, Json] | None:
        """The `page` message for watchers, and the one for the holder, who alone sees the address and the sites."""
        browser = self._browser
        if (tab := browser.tabs.active) is None:
            return None
        prompt = browser.prompts.current
        crash = f"{tab.crash_cause} What was entered in it is lost." if tab.crash_cause else CRASHED
        problem = crash if tab.crashed_at else HANGS if self.controls.page_hangs else browser.network.problem_of(tab)
        page = {
            "type": "page",
            "origin": origin(tab.url),
            "url": browser.secrets.in_url(without_query(tab.url)) if origin(tab.url) else "",
            "loading": tab.loading,
            "document": f"{tab.id} {tab.documents}",
            "layout": self.controls.layout.as_json(),
            "seal": self.describe_seal(),
            "has_sound": self.sound is not None,
            "problem": problem or None,
            "needs_reload": problem in (crash, HANGS),
            "prompt": {"id": prompt.id, **prompt.as_json()} if prompt else None,
            "tabs": [
                {"id": t.id, "title": browser.secrets.in_url(t.title), "origin": origin(t.url), "active": t is tab}
                for t in browser.tabs
            ],
        }
        return page, page | {"url": tab.url if origin(tab.url) else "", "lending": self._lending.describe()}

    def describe_seal(self) -> Json | None:
        return None

    async def text_fields(self) -> list[Json]:
        """Where the text fields are, so that a phone can open its keyboard on the very tap that chooses one."""
        tab = await self._browser.tabs.front()
        self._background.start(self._look_for_fields_in_closed_roots(tab))
        return await self._browser.probe.fields(tab)

    async def _look_for_fields_in_closed_roots(self, tab: Tab) -> None:
        if time.monotonic() - self._searched_at > CLOSED_ROOT_SECONDS:
            self._searched_at = time.monotonic()
            if await self._browser.closed_roots.reveal_in(tab):
                self._tell_holder({"type": "focus"})  # The viewer then asks for the fields again.

    async def _check_for_hang(self) -> None:
        browser, tab = self._browser, self._browser.tabs.active

        def should_answer() -> bool:
            return bool(
                self.controls.in_use
                and tab
                and tab is browser.tabs.active
                and not tab.departing
                and not browser.prompts.blocks(tab)
            )

        silent = tab and should_answer() and not await health.answers(browser.tabs.target_by_id(tab.id), HANG_SECONDS)
        if (hangs := bool(silent) and should_answer()) != self.controls.page_hangs:
            self.controls.note_hang(hangs)
            browser.tabs.changed()

    def _tell_holder(self, message: Json) -> None:
        if self.on_message:
            self.on_message(message)

    def _announce_download(self, download: Download) -> None:
        def tell(_: object) -> None:
            file = download.as_json()
            if error := file.get("error"):
                self._tell_holder({"type": "notice", "text": f"{download.name} was not downloaded. {error}"})
            else:
                pdf = {"pdf": file["id"]} if file["name"].lower().endswith(".pdf") else {}
                self._tell_holder({"type": "notice", "text": f"Downloaded {download.name}.", **pdf})

        download.outcome.add_done_callback(tell)

    async def _read_clipboard(self, frame: Frame) -> None:
        if self.controls.in_use:
            [reply] = await replies_within(frame.evaluate("navigator.clipboard.readText()"))
            if isinstance(text := value_of(reply), str):
                self._tell_holder({"type": "clipboard", "text": text[:MAX_TEXT]})

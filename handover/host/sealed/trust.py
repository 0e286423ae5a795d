"""Keeps a person's keys from a secret field until they have confirmed an origin that is new to their team."""

import asyncio
from collections.abc import Callable

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import Frame, value_of
from handover.host.page.prompts import Answer, Prompt
from handover.host.page.tabs import Tab
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin
from handover.protocol.errors import ignoring_outages
from handover.protocol.host import Lease, Observer

TRUST = "trust"
POLL_SECONDS = 0.02


class Trust:
    def __init__(self, browser: Browser, observer: Observer, lease: Callable[[], Lease]) -> None:
        self._browser, self._observer, self._lease = browser, observer, lease
        self._trusted: set[str] = set()
        self._declined: set[str] = set()
        self._prompt: Prompt | None = None
        self._asking_early: asyncio.Task[None] | None = None
        self._background = BackgroundTasks()
        browser.cleanup.push_async_callback(self._background.stop)
        browser.probe.on("focus", lambda *_: self.ask_early())

    async def allows_typing(self) -> bool:
        """If a key would go to a secret field of a new origin, wait for the person's answer about that."""
        tab = await self._browser.tabs.front()
        document = tab.documents
        while place := await self._new_origin_in_focus(tab):
            prompt = self._ask(tab, place)
            while self._browser.prompts.is_open(prompt) and self._browser.tabs.active is tab:
                await asyncio.sleep(POLL_SECONDS)
            if place not in self._trusted or tab.documents != document:
                return False
        return True

    def ask_early(self) -> None:
        """Ask as soon as such a field has the focus, so that the person is not stopped in the middle of a word."""

        async def ask() -> None:
            tab = await self._browser.tabs.front()
            if (place := await self._new_origin_in_focus(tab)) and place not in self._declined:
                self._ask(tab, place)

        if self._lease().holder is not None:
            if self._asking_early:
                self._asking_early.cancel()
            self._asking_early = self._background.start(ask())

    async def _new_origin_in_focus(self, tab: Tab) -> str:
        """The page around a frame counts too, since it decides what the person sees of that frame."""

        def new_origins(frame: Frame) -> list[str]:
            return [each for each in (origin(tab.url), origin(frame.origin)) if each and each not in self._trusted]

        frames = [frame for frame in self._browser.probe.frames(tab) if new_origins(frame)]
        for frame in await self._with_a_secret_in_focus(frames):
            for place in new_origins(frame):
                with ignoring_outages():
                    if await self._observer.is_trusted(self._lease(), place):
                        self._trusted.add(place)
                if place not in self._trusted:
                    return place
        return ""

    async def _with_a_secret_in_focus(self, frames: list[Frame]) -> list[Frame]:
        async def ask() -> dict[Frame, bool | None]:
            replies = await replies_within(*(frame.call("focusIsSecret") for frame in frames))
            return {frame: value_of(reply) for frame, reply in zip(frames, replies, strict=True) if reply}

        answers = await ask()
        if unsure := [frame for frame in answers if answers[frame] is None]:
            await self._browser.closed_roots.reveal(unsure)
            answers = await ask()
        return [frame for frame, is_secret in answers.items() if is_secret]

    def _ask(self, tab: Tab, place: str) -> Prompt:
        def reply(answer: Answer) -> None:
            (self._trusted if answer.accept else self._declined).add(place)
            if answer.accept:
                self._background.start(self._observer.trusted(self._lease(), place))
                self.ask_early()

        prompts = self._browser.prompts
        if not (self._prompt and prompts.is_open(self._prompt) and self._prompt.origin == place):
            self._prompt = Prompt(TRUST, tab, place, reply)
            prompts.ask(self._prompt)
        return self._prompt

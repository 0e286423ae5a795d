"""Keeps a person's keys from a secret field until they have answered a question about it."""

import abc
import asyncio
from collections.abc import Callable

from handover.host.cdp import replies_within
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.probe import Frame, Probe, value_of
from handover.host.page.prompts.prompts import Answer, Prompt, Prompts
from handover.host.page.tabs import Tab
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin
from handover.protocol.errors import Problem
from handover.protocol.host import Json, Lease, Observer

RETRY_SECONDS = 0.02
PATIENCE = 5  # seconds, for a busy page to say where its focus is
UNANSWERED = "The page did not answer, so your last keys were not sent to it. Please type them again."


class SecretGuard(abc.ABC):
    kind: str  # of the prompt that asks the question

    def __init__(
        self, probe: Probe, prompts: Prompts, closed_roots: ClosedRoots, observer: Observer, lease: Callable[[], Lease]
    ) -> None:
        self.background = BackgroundTasks()
        self._tabs, self._probe, self._prompts, self._closed_roots = probe.tabs, probe, prompts, closed_roots
        self._observer, self._lease = observer, lease
        self._prompt: Prompt | None = None

    @abc.abstractmethod
    def _unconfirmed(self, tab: Tab, frame_origin: str) -> list[str]:
        """The origins to ask about before a secret is typed in a frame of this origin."""

    @abc.abstractmethod
    def _answered(self, place: str, answer: Answer) -> None: ...

    async def _is_known(self, place: str) -> bool:
        """Whether an unconfirmed origin needs no question after all."""
        return False

    async def allows_typing(self) -> bool:
        """If a key could go to a secret field, wait for the person's answer. Raises if the page will not say."""
        tab = await self._tabs.front()
        document = tab.documents
        while place := await self._origin_to_ask_about(tab, if_unsure=True):
            prompt = self._ask(tab, place)
            while self._prompts.is_open(prompt) and self._tabs.active is tab:
                await self._tabs.pipe.changes.next()
            if place in self._unconfirmed(tab, place) or tab.documents != document:
                return False
        return True

    async def _origin_to_ask_about(self, tab: Tab, *, if_unsure: bool) -> str:
        """`if_unsure` says what to make of a focus that is in something which cannot be looked into."""
        try:
            async with asyncio.timeout(PATIENCE):
                found = await self._focus_in(tab)
                if unsure := [frame for frame, is_secret in found.items() if is_secret is None]:
                    await self._closed_roots.reveal(unsure)
                    found = await self._focus_in(tab)
        except TimeoutError:
            raise Problem("tool_failed", UNANSWERED) from None
        for frame, is_secret in found.items():
            for place in (
                self._unconfirmed(tab, frame.origin) if (if_unsure if is_secret is None else is_secret) else ()
            ):
                if not await self._is_known(place):
                    return place
        return ""

    async def _focus_in(self, tab: Tab) -> dict[Frame, bool | None]:
        """For each guarded frame that may get the next key, whether its focus is in a secret field.

        Silence is never a no. A frame that hangs is passed over only if another one says that it has the keyboard.
        """
        while True:
            frames = self._probe.frames(tab)
            guarded = [frame for frame in frames if self._unconfirmed(tab, frame.origin)]
            if not guarded and not self._unconfirmed(tab, origin(tab.url)):
                return {}
            asked = {frame.call("focus"): frame for frame in frames}
            answers: dict[Frame, Json] = {}
            while asked:
                done, _ = await asyncio.wait(asked, return_when=asyncio.FIRST_COMPLETED)
                for reply in done:
                    frame = asked.pop(reply)
                    if answer := value_of((await replies_within(reply))[0]):
                        answers[frame] = answer
                if any(each["hasKeyboard"] for each in answers.values()) or (guarded and {*guarded} <= {*answers}):
                    return {frame: answers[frame]["isSecret"] for frame in guarded if frame in answers}
            await asyncio.sleep(RETRY_SECONDS)  # The page is between two documents.

    def _ask(self, tab: Tab, place: str) -> Prompt:
        if not (self._prompt and self._prompts.is_open(self._prompt) and self._prompt.origin == place):
            self._prompt = Prompt(self.kind, tab, place, lambda answer: self._answered(place, answer))
            self._prompts.ask(self._prompt)
        return self._prompt

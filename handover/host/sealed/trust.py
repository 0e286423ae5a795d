"""In a sealed browser, no key reaches a secret field of an origin that is new to the team until it is confirmed."""

import asyncio
import contextlib
from collections.abc import Callable

from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.probe import Probe
from handover.host.page.prompts.prompts import Answer, Prompts
from handover.host.page.tabs import Tab
from handover.host.viewer.secret_guard import SecretGuard
from handover.protocol.addresses import origin
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Lease, Observer


class Trust(SecretGuard):
    kind = "trust"

    def __init__(
        self, probe: Probe, prompts: Prompts, closed_roots: ClosedRoots, observer: Observer, lease: Callable[[], Lease]
    ) -> None:
        super().__init__(probe, prompts, closed_roots, observer, lease)
        self._trusted: set[str] = set()
        self._declined: set[str] = set()
        self._asking_early: asyncio.Task[None] | None = None
        probe.on("focus", lambda *_: self.ask_early())

    def ask_early(self) -> None:
        """Ask as soon as such a field has the focus, so that the person is not stopped in the middle of a word."""

        async def ask() -> None:
            tab = await self._tabs.front()
            with contextlib.suppress(Problem):  # A page that is silent now is asked again at the next key.
                if (place := await self._origin_to_ask_about(tab, if_unsure=False)) and place not in self._declined:
                    self._ask(tab, place)

        if self._lease().holder is not None:
            if self._asking_early:
                self._asking_early.cancel()
            self._asking_early = self.background.start(ask())

    def _unconfirmed(self, tab: Tab, frame_origin: str) -> list[str]:
        """The page around a frame counts too, since it decides what the person sees of that frame."""
        return [each for each in (origin(tab.url), origin(frame_origin)) if each and each not in self._trusted]

    async def _is_known(self, place: str) -> bool:
        with ignoring_outages():
            if await self._observer.is_trusted(self._lease(), place):
                self._trusted.add(place)
        return place in self._trusted

    def _answered(self, place: str, answer: Answer) -> None:
        (self._trusted if answer.accept else self._declined).add(place)
        if answer.accept:
            self.background.start(self._observer.trusted(self._lease(), place))
            self.ask_early()

"""One space's requests that wait for a person's yes. Approve sends one, once. Anything else fails it."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from handover.host.approvals.describing import describe
from handover.host.approvals.gate import CANNOT_ASK, Gate, Stopped
from handover.host.approvals.picture import Camera
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import Tab, Tabs
from handover.host.page.traffic.requests import Requests
from handover.lib.background import BackgroundTasks
from handover.protocol import limits
from handover.protocol.approvals import PausedRequest
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Json, Lease, Observer

LOOK_SECONDS = 0.2
ASKING_SECONDS = 10  # that a tool waits to hear of its question
REST_SECONDS = 2  # after the web side has refused to ask, so that a page's loop does not keep it busy
TOO_MANY = "A request was not sent: it needs an approval, and this page has asked for too many."


@dataclass(eq=False)
class Waiting:
    request: Stopped
    question: asyncio.Future[Json | None]  # None if nobody was asked after all
    is_reported: bool = False


class Approvals:
    def __init__(
        self, gate: Gate, tabs: Tabs, typed: Secrets, requests: Requests, observer: Observer, lease: Callable[[], Lease]
    ) -> None:
        self.waiting: dict[str, Waiting] = {}  # by the question's id
        self.on_pause: set[Callable[[], object]] = set()
        self.camera = Camera(tabs, typed)
        self._gate, self._typed, self._requests = gate, typed, requests
        self._observer, self._lease = observer, lease
        self._resting_until, self._has_ended = 0.0, False
        self._background = BackgroundTasks()
        gate.ask = self._ask

    async def decide(self, id: str, *, approved: bool) -> None:
        if waiting := self.waiting.pop(id, None):
            if not approved:
                waiting.request.fail()
                return
            self._requests.note_late_start(waiting.request.event.get("networkId", ""))
            if not await waiting.request.send():
                self._background.start(self._observer.dropped(self._lease().space, id))

    def drop_all(self) -> None:
        """A person is taking the page, which a paused request could keep from answering them."""
        while self.waiting:
            self._drop(next(iter(self.waiting)))

    def end(self) -> None:
        self._has_ended, self._gate.is_open = True, False
        while self.waiting:
            self.waiting.popitem()[1].request.fail()

    async def close(self) -> None:
        await self._background.stop()

    async def news(self) -> Json | None:
        """The question of a request that the agent has yet to be told of."""
        if waiting := next((each for each in self.waiting.values() if not each.is_reported), None):
            return await self._report(waiting)
        return None

    async def holding_up(self, tab: Tab) -> Json | None:
        """The question that this tab's next page waits for. Chromium lets nobody read the old one meanwhile."""
        for waiting in list(self.waiting.values()):
            if tab.departing and waiting.request.event.get("networkId") == tab.departing:
                return await self._report(waiting)
        return None

    async def _report(self, waiting: Waiting) -> Json | None:
        await asyncio.wait([waiting.question], timeout=ASKING_SECONDS)
        waiting.is_reported = waiting.question.done()
        return waiting.question.result() if waiting.is_reported else None

    def _ask(self, request: Stopped) -> None:
        if self._has_ended or self._lease().holder is not None:
            self._gate.refuse(request, CANNOT_ASK)
        elif len(self.waiting) >= limits.PAUSED_REQUESTS or time.monotonic() < self._resting_until:
            self._gate.refuse(request, TOO_MANY)
        else:
            id = f"qst_{secrets.token_hex(10)}"
            self.waiting[id] = waiting = Waiting(request, asyncio.get_running_loop().create_future())
            self._background.start(self._wait(id, waiting))
            for listener in list(self.on_pause):
                listener()

    async def _wait(self, id: str, waiting: Waiting) -> None:
        request, question = waiting.request, None
        try:
            describing = asyncio.to_thread(describe, request.event["request"], self._typed.masker())
            shown, picture = await asyncio.gather(describing, self.camera.picture())
            if id in self.waiting and await request.is_wanted():
                question = await self._observer.paused(self._lease(), PausedRequest(id, request.rules, shown, picture))
        except Problem as problem:
            self._resting_until = time.monotonic() + REST_SECONDS
            self._gate.refuse(request, f"A request was not sent, because it needs an approval. {problem.cause}")
        finally:
            waiting.question.set_result(question)
            if question is None:
                self._drop(id)
        while id in self.waiting:
            await asyncio.sleep(LOOK_SECONDS)
            if not await request.is_wanted():
                self._drop(id)

    def _drop(self, id: str) -> None:
        async def tell(waiting: Waiting) -> None:
            if await asyncio.shield(waiting.question):
                with ignoring_outages():
                    await self._observer.dropped(self._lease().space, id)

        if waiting := self.waiting.pop(id, None):
            waiting.request.fail()
            self._background.start(tell(waiting))

"""Turns what the agent does into steps, beside its calls and never in their way.

1. A tool or a CDP client begins a step.
2. The page's probe says which element gets the input. A press may take the page away, so the screen is copied at once.
3. Any other step is pictured once it has ended. Steps that come faster than pictures may be taken share the next one.
4. Finished steps are reported in order, a few at a time.

Before a person gets the controls, `pause` finishes or gives up the pictures, so that none can show anything of a hold.
"""

import asyncio
import contextlib
import dataclasses
from collections import deque
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial

from handover.host.page.probe import Frame, Probe
from handover.host.page.tabs import Tab, Tabs
from handover.host.replay.pictures import Box, Photographer, Picture, as_fractions
from handover.lib.background import BackgroundTasks
from handover.lib.token_bucket import TokenBucket
from handover.protocol import limits
from handover.protocol.addresses import origin, recordable, without_query
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.replay import RecordedStep
from handover.protocol.tools import TOOLS, Kind

PICTURES_A_SECOND, PICTURES_IN_A_BURST = 1, 20
REPORT_SECONDS = 0.5
SCROLL_LAG_SECONDS = 0.05
LOAD_PATIENCE, PAUSE_PATIENCE = 3, 1
MAX_UNREPORTED = 2000
EVENTS = {name: tool.in_replay.events for name, tool in TOOLS.items()}
# The address that matters for these is where they led, and not where they began. Only a CDP client can reload.
LEAD_ELSEWHERE = {"reload", *(name for name, tool in TOOLS.items() if tool.kind in (Kind.MOVES, Kind.WAITS))}

Report = Callable[[list[Json], dict[str, bytes]], Awaitable[None]]


@dataclass(eq=False)
class Step:
    record: RecordedStep
    box: Box | None = None  # on the screen
    acted: tuple[Frame, Json] | None = None  # the probe's first report, and the frame that it came from
    pressed: asyncio.Task[Picture | None] | None = None
    picture: Picture | None = None


class Recorder:
    def __init__(self, tabs: Tabs, probe: Probe, photographer: Photographer, report: Report) -> None:
        self._tabs, self._probe, self._photographer, self._report = tabs, probe, photographer, report
        self._is_wanted = self._is_paused = self._is_hurried = False
        self._open: list[Step] = []
        self._ended: deque[tuple[Step, asyncio.Task[None]]] = deque()
        self._next_picture: asyncio.Task[Picture | None] | None = None
        self._taking = asyncio.Lock()
        self._allowance = TokenBucket(PICTURES_A_SECOND, PICTURES_IN_A_BURST)
        self._pictures, self._reports = BackgroundTasks(), BackgroundTasks()
        probe.on("acted", self._acted)
        probe.on("typed", self._typed)
        probe.on_document.append(lambda frame: self._tell(frame) if self.is_on else None)

    @property
    def is_on(self) -> bool:
        return self._is_wanted and not self._is_paused

    def want(self, wanted: bool) -> None:
        self._change(wanted, self._is_paused)

    def resume(self) -> None:
        self._change(self._is_wanted, paused=False)

    async def pause(self) -> None:
        if self._pictures:
            self._is_hurried = True
            self._tabs.pipe.changes.notify()
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._pictures.finish(), PAUSE_PATIENCE)
        self._change(self._is_wanted, paused=True)
        await self._pictures.stop()
        self._is_hurried, self._next_picture = False, None

    async def close(self) -> None:
        await self.pause()
        await self._reports.finish()

    def begin(self, tool: str, *, url: str = "", element: Json | None = None, box: Box | None = None) -> Step | None:
        """`url` is the address that it asks for, if any."""
        if not self.is_on or len(self._ended) >= MAX_UNREPORTED:
            return None
        step = Step(RecordedStep(tool, recordable(url) if url else self._front_url(), element=element), box)
        self._open.append(step)
        return step

    def end(self, step: Step, status: str, *, has_arrived: bool = False) -> None:
        self._open.remove(step)
        step.record.status = status
        if has_arrived and step.record.tool in LEAD_ELSEWHERE:
            step.record.url = self._front_url()
        self._ended.append((step, self._pictures.start(self._find_picture(step, self._tabs.active))))
        if len(self._ended) == 1:
            self._reports.start(self._report_ended())

    @contextlib.contextmanager
    def ending(self, step: Step | None) -> Iterator[None]:
        status = "interrupted"
        try:
            yield
            status = "done"
        except Exception:
            status = "failed"
            raise
        finally:
            if step:
                self.end(step, status, has_arrived=status == "done")

    def _change(self, wanted: bool, paused: bool) -> None:
        was_on, self._is_wanted, self._is_paused = self.is_on, wanted, paused
        for frame in self._probe.frames() if was_on != self.is_on else ():
            self._tell(frame)

    def _tell(self, frame: Frame) -> None:
        frame.call("record", self._photographer.secrets_on(frame) if self.is_on else None)

    def _front_url(self) -> str:
        tab = self._tabs.active
        return without_query(tab.url) if tab and origin(tab.url) else ""

    def _typed(self, frame: Frame, report: Json) -> None:
        """The agent's passwords are noted while nothing is recorded too, since recording may be turned on later."""
        if not self._is_paused:
            self._photographer.note_typing(frame, report)

    def _acted(self, frame: Frame, report: Json) -> None:
        step = next((each for each in reversed(self._open) if report["kind"] in EVENTS.get(each.record.tool, ())), None)
        if step is None or not self.is_on:
            return
        step.acted = step.acted or (frame, report)
        step.record.element = step.record.element or report["element"]
        if report.get("is_covered") and not step.pressed and self._allowance.allows():
            if report["id"] == step.acted[1]["id"]:
                step.acted = (frame, report)
            step.pressed = self._pictures.start(self._picture_of_press(step, frame, report))
        elif report["kind"] == "press" and not step.pressed:
            frame.call("afterPicture")

    async def _picture_of_press(self, step: Step, frame: Frame, report: Json) -> Picture | None:
        async def take() -> Picture | None:
            if report["has_scrolled"]:
                await asyncio.sleep(SCROLL_LAG_SECONDS)
            return await self._photographer.take(document)

        document = (frame.tab, frame.tab.documents)
        picture, box = await asyncio.gather(take(), self._photographer.on_screen(report["box"], frame, report["view"]))
        if picture and step.acted == (frame, report):
            step.box = box
        return picture

    async def _find_picture(self, step: Step, tab: Tab | None) -> None:
        picture = await step.pressed if step.pressed else None
        picture = picture or (await self._picture_once_loaded(tab) if tab else None)
        if picture and step.acted and (found := picture.boxes.get(step.acted[1]["id"])):
            step.box = await self._photographer.on_screen(found, step.acted[0], step.acted[1]["view"])
        if picture:
            step.picture, step.record.mark = picture, step.box and as_fractions(step.box, picture.size)
            if len(self._ended) > PICTURES_IN_A_BURST:  # Reports are held up, and raw pixels must not pile up.
                await self._photographer.encode(picture)

    async def _picture_once_loaded(self, tab: Tab) -> Picture | None:
        """There is none if the tab has gone on to another page first."""
        since = tab.loading_since
        await self._tabs.pipe.changes.until(
            lambda: not tab.incomplete or tab.loading_since != since or self._is_hurried, LOAD_PATIENCE
        )
        if tab.loading_since != since or not self.is_on:
            return None
        document = (tab, tab.documents)
        self._next_picture = self._next_picture or self._pictures.start(self._take_next_picture())
        picture = await self._next_picture
        return picture if picture and picture.document == document else None

    async def _take_next_picture(self) -> Picture | None:
        async with self._taking:
            while not (self._is_hurried or self._allowance.allows()):
                await self._tabs.pipe.changes.next(self._allowance.seconds_to_wait)
            self._next_picture = None
            return await self._photographer.cover_and_take()

    async def _report_ended(self) -> None:
        while self._ended:
            if self.is_on:
                await asyncio.sleep(REPORT_SECONDS)
            steps, searches = zip(*self._ended, strict=True)
            await asyncio.wait(searches)
            for step in steps:
                if step.picture:
                    await self._photographer.encode(step.picture)
            pictures = {step.picture.key: step.picture.webp for step in steps if step.picture}
            try:
                await self._report(list(map(self._as_reported, steps)), pictures)
            except Problem as problem:
                if problem.kind.retry_after and self.is_on:  # The database is away or full for now.
                    continue
            for _ in steps:
                self._ended.popleft()

    def _as_reported(self, step: Step) -> Json:
        """Text is masked before it is cut, or the start of a secret could be left."""
        record, masked = step.record, partial(self._photographer.masked, page=step.record.url)
        element = record.element and {key: masked(text)[: limits.NAME] for key, text in record.element.items()}
        shown = {"url": masked(record.url)[: limits.VISITED_URL], "element": element}
        return dataclasses.asdict(record) | shown | {"picture": step.picture.key if step.picture else ""}

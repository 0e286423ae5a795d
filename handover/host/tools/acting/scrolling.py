"""The tool that scrolls. With no target, it turns the wheel over the pane that a person would."""

import asyncio
import contextlib
import math
import time
from collections import defaultdict
from typing import NamedTuple

from playwright.async_api import Error, Locator

from handover.host.tools.acting.aiming import hover_over
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import ask, ask_frames, bring_into_view, call_in, part
from handover.host.tools.runner import implements
from handover.host.tools.settling import after_painting
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.protocol.tools.acting import Scroll

COLUMNS, ROWS = 15, 9  # of the points that are looked at. They are odd, so that one point is the middle.
ENOUGH_RANGE = 200  # A pane that scrolls by fewer pixels than this counts for less: it may only fit badly.
FRAME_PATIENCE = 1
# Chromium answers the wheel before it has scrolled. Nothing has moved if this long and this many frames have passed.
STILL_SECONDS, STILL_FRAMES = 0.2, 4

Spot = tuple[float, float]


class Pane(NamedTuple):
    id: tuple[int, ...]  # the numbers of the frames around it, and then its own
    range: float


@implements("scroll")
async def scroll(context: ToolContext, args: Scroll) -> Json:
    page = await context.page()
    if not args.delta_x and not args.delta_y:
        if not args.target:
            raise invalid("deltaY", "Give deltaY, deltaX or a target")
        await bring_into_view(await context.locate(args.target), context.timeout)
        return {}
    if args.target:
        await hover_over(context, await context.locate(args.target))
    else:
        axis = "x" if abs(args.delta_x) > abs(args.delta_y) else "y"
        await page.mouse.move(*await spot_on_main_pane(context, page.locator(":root"), axis))
    await after_painting(context)  # The scroll that brought the target into view has its event only then.
    try:
        async for _ in ask_frames(context, "beginWheel"):
            pass
        await page.mouse.wheel(args.delta_x, args.delta_y)
        return {} if await has_moved(context) else {"moved": False}
    finally:
        for frame in context.browser.probe.frames():
            call_in(context, frame, "endWheel")


async def has_moved(context: ToolContext) -> bool:
    began, frames = time.monotonic(), 0
    while frames < STILL_FRAMES or time.monotonic() < began + STILL_SECONDS:
        await after_painting(context)
        frames += 1
        async for answer in ask_frames(context, "hasWheelMoved"):
            if answer:
                await after_painting(context)  # A list draws the rows that have come into view.
                return True
    return False


async def spot_on_main_pane(context: ToolContext, root: Locator, axis: str) -> Spot:
    """The main pane is the one that shows the most. If there is none, the page may still take the wheel itself."""
    width, height = await ask(root, "windowSize", timeout=context.timeout)
    spots = [(width * (x + 0.5) / COLUMNS, height * (y + 0.5) / ROWS) for x in range(COLUMNS) for y in range(ROWS)]
    spots.sort(key=lambda spot: math.dist(spot, (width / 2, height / 2)))
    on_pane: dict[Pane, list[Spot]] = defaultdict(list)
    for spot, pane in zip(spots, await panes_at(root, spots, axis, context.timeout), strict=True):
        on_pane[pane].append(spot)
    return on_pane[max(on_pane, key=lambda pane: len(on_pane[pane]) * min(pane.range, ENOUGH_RANGE))][0]


async def panes_at(root: Locator, spots: list[Spot], axis: str, timeout: float) -> list[Pane]:
    """For each point, what the wheel would turn there. The range is 0 where that is nothing."""
    found = await ask(root, "panesAt", spots, axis, timeout=timeout)
    panes = [Pane((each["pane"],), each["range"]) for each in found]

    async def look_into(frame: int) -> None:
        places = [place for place, each in enumerate(found) if each.get("frame") == frame]
        inner_root = part(root, "frameUnderSpots", frame).content_frame.locator(":root")
        with contextlib.suppress(Error):  # It hangs, or has not loaded.
            inner = await panes_at(inner_root, [found[p]["inside"] for p in places], axis, FRAME_PATIENCE * 1000)
            for place, pane in zip(places, inner, strict=True):
                if pane.range:
                    panes[place] = Pane((frame, *pane.id), pane.range)

    await asyncio.gather(*map(look_into, {each["frame"] for each in found if "frame" in each}))
    return panes

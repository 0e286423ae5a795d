"""Finds what a selector matches, in the page and in each frame that shows."""

import asyncio
import contextlib
import re
from typing import NamedTuple
from weakref import WeakSet

from playwright.async_api import Error, Frame, Locator, Page

POLL_SECONDS = 0.03  # A page does not say when an element appears.
# A frame that hangs, or never loads, is waited for once. After that it is given only a moment, until it answers.
FRAME_PATIENCE, SILENT_FRAME_PATIENCE = 1, 0.05
NAMES_ITS_FRAME = re.compile(r"internal:control=")
# Every frame has these, and whoever names one means the page's.
ROOTS = ("body", "html", ":root")
PLACE = re.compile(r"(?P<all>.*)>>\s*nth=(?P<place>\d{1,9})\s*", re.DOTALL)

silent_frames: WeakSet[Frame] = WeakSet()


class Matches(NamedTuple):
    """Those of one frame."""

    elements: Locator
    number: int
    frame: Frame | None = None  # unless it is the page that they are looked for from


async def matches(page: Page, selector: str) -> list[Matches]:
    """As they are now, the page's first. What a frame hides does not compete with what is elsewhere."""
    is_for_page = NAMES_ITS_FRAME.search(selector) or selector.removeprefix("css=").lower() in ROOTS
    frames = [] if is_for_page else [frame for frame in page.frames if frame.parent_frame]
    if frames and (nth := PLACE.fullmatch(selector)):
        place = int(nth["place"])
        for elements, number, frame in await matches(page, nth["all"]):
            if place < number:
                return [Matches(elements.nth(place), 1, frame)]
            place -= number
        return []
    own = page.locator(selector)
    number, framed = await asyncio.gather(own.count(), asyncio.gather(*(matches_in(f, selector) for f in frames)))
    found = [Matches(own, number)] if number else []
    found += [each for each, shows in filter(None, framed) if shows]
    found = found or [each for each, _ in filter(None, framed)]
    return found[:1] if "nth=" in selector else found


async def matches_in(frame: Frame, selector: str) -> tuple[Matches, bool] | None:
    """With whether any of them shows. A frame that is hidden itself has none."""
    elements = frame.locator(selector)
    with contextlib.suppress(Error):
        try:
            async with asyncio.timeout(SILENT_FRAME_PATIENCE if frame in silent_frames else FRAME_PATIENCE):
                number = await elements.count()
        except TimeoutError:
            silent_frames.add(frame)
            return None
        silent_frames.discard(frame)
        if number and await is_shown(frame):
            return Matches(elements, number, frame), bool(await elements.filter(visible=True).count())
    return None


async def is_shown(frame: Frame) -> bool:
    if not frame.parent_frame:
        return True
    owner = await frame.frame_element()
    try:
        return await owner.is_visible() and await is_shown(frame.parent_frame)
    finally:
        await owner.dispose()


async def locate(page: Page, selector: str, seconds: float) -> Locator:
    """Wait for a match. Several in one frame are refused by whatever then uses them, and `failures.py` says why."""
    async with asyncio.timeout(seconds):
        while not (found := await matches(page, selector)):
            await asyncio.sleep(POLL_SECONDS)
    if len(found) > 1:
        raise Error("The selector matches in several frames")
    return found[0].elements

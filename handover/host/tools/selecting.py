"""Finds what a selector matches, in the page and in each frame that shows."""

import asyncio
import contextlib
import re
from typing import NamedTuple
from weakref import WeakSet

from playwright.async_api import Error, Frame, Locator, Page

from handover.host.playwright.engine import engine_call

POLL_SECONDS = 0.03  # A page does not say when an element appears.
# A frame that hangs, or never loads, is waited for once. After that it is given only a moment, until it answers.
FRAME_PATIENCE, SILENT_FRAME_PATIENCE = 1, 0.05
NAMES_ITS_FRAME = re.compile(r"internal:control=")
# Every frame has these, and whoever names one means the page's.
ROOTS = ("body", "html", ":root")
PLACE = re.compile(r"(?P<all>.*)>>\s*nth=(?P<place>\d{1,9})\s*", re.DOTALL)
# Models copy a role and a name from a snapshot, as they stand there or into Playwright's form.
ROLE_AND_NAME = re.compile(
    r"""(?:role=)?(?P<role>[a-z]+)(?:\s+|\[name=)(?P<quote>["'])(?P<name>(?:(?!(?P=quote))[^\\])+)(?P=quote)\]?"""
)
GLYPHS = r"[\s\ue000-\uf8ff]*"  # An icon font's characters are part of a name, and a snapshot leaves them out.
MOST_COMPARED = 10

silent_frames: WeakSet[Frame] = WeakSet()


class Matches(NamedTuple):
    """Those of one frame."""

    elements: Locator
    number: int
    frame: Frame | None = None  # unless it is the page that they are looked for from


def as_a_snapshot_means(selector: str) -> str:
    """A name in a snapshot has no icon, and says once what an icon's label and the words beside it both say."""

    def widened(part: str) -> str:
        is_css = "[name=" in part and not part.startswith("role=")
        if is_css or not (named := ROLE_AND_NAME.fullmatch(part)):
            return part
        name = re.sub(r"[^\w\s]", lambda sign: escaped(sign[0]), " ".join(named["name"].split()))
        if named["role"] in ("clickable", "text"):
            return f"text=/^{GLYPHS}{name}{GLYPHS}$/"
        return f"role={named['role']}[name=/^(?:{GLYPHS}{name}){{1,2}}{GLYPHS}$/]"

    return " >> ".join(map(widened, selector.split(" >> ")))


def escaped(sign: str) -> str:
    """For a JavaScript pattern inside a selector, whose parser would take a quote or a bracket for its own."""
    return f"\\x{ord(sign):02x}" if sign.isascii() else sign


async def matches(page: Page, selector: str) -> list[Matches]:
    """As they are now, the page's first. What a frame hides does not compete with what is elsewhere."""
    selector = as_a_snapshot_means(selector)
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
    if selector.startswith("text=") and " >> " not in selector and len(found) == 1:
        return [await the_one_that_shows(found[0])]
    return found[:1] if "nth=" in selector else found


async def the_one_that_shows(found: Matches) -> Matches:
    """A page often repeats a text for screen readers, or in a closed menu. Whoever names it means the one in sight."""
    if not 1 < found.number <= MOST_COMPARED:
        return found
    seen = engine_call(found.elements, "ifSeen", (), wants_element=True)
    return Matches(seen, 1, found.frame) if await seen.count() == 1 else found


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

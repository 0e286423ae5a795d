"""Getting a page ready to be read: waiting for it, leaving out the frames that are stuck, and covering secrets."""

import asyncio
import time

from handover.host.cdp import replies_within
from handover.host.page import health
from handover.host.page.probe import Frame, value_of
from handover.host.page.tabs import Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.settling import before_reading

LOAD_PATIENCE = 5  # from when the page began to load, so that one which never finishes does not slow every read
FRAME_PATIENCE = 1
HAS_CONTENT = "Boolean(document.body || document.readyState != 'loading')"


async def until_loaded(context: ToolContext) -> Tab:
    tab = await context.browser.tabs.front()
    patience = min(tab.loading_since + LOAD_PATIENCE - time.monotonic(), context.seconds_left / 2)
    await context.until(lambda: not tab.incomplete, patience)
    await before_reading(context, tab)
    return await context.browser.tabs.front()


async def hide_secrets(context: ToolContext, *, text: bool) -> None:
    """Cover the secret fields, in closed shadow roots too. With `text`, also whatever else repeats a secret."""
    browser = context.browser
    await browser.closed_roots.reveal(await readable_frames(context, tab := await until_loaded(context)))
    # A frame that is left out of a text is still in a picture.
    await browser.secrets.conceal(text=text, tab=tab, skipping=() if text else context.memory.skipped_frames)


async def readable_frames(context: ToolContext, tab: Tab) -> list[Frame]:
    """The frames that can be read now. The others are noted in `skipped_frames`."""
    browser = context.browser
    frames = {frame.id: frame for frame in browser.probe.frames(tab)}
    if not (inner := list(tab.frames)):
        return list(frames.values())

    async def is_readable(id: str) -> bool:
        frame = frames.get(id)
        target = frame and browser.tabs.target(frame.session)
        if not frame or not target or (target.parent and not await health.answers(target, FRAME_PATIENCE)):
            return False
        return value_of(*await replies_within(frame.evaluate(HAS_CONTENT), timeout=FRAME_PATIENCE)) is not False

    stuck = {id for id, ok in zip(inner, await asyncio.gather(*map(is_readable, inner)), strict=True) if not ok}
    context.memory.skipped_frames = context.memory.skipped_frames.difference(inner) | stuck
    return [frame for id, frame in frames.items() if id not in stuck]

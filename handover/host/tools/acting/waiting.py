"""The tool that waits for something to happen on a page."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from functools import partial

from playwright.async_api import Error, Frame

from handover.host.cdp import replies_within
from handover.host.tools import failures
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.addresses import matches
from handover.protocol.errors import Problem
from handover.protocol.tools.navigating import WaitFor

POLL_SECONDS = 0.025  # A page does not say when its text changes.
FRAME_PATIENCE = 0.5


@implements("wait_for")
async def wait_for(context: ToolContext, args: WaitFor) -> None:
    async def until(condition: Callable[[], Awaitable[object]], otherwise: str) -> None:
        while not await condition():
            if not context.seconds_left:
                cause = await failures.state_of_page(context) or "Take a snapshot."
                raise Problem("tool_failed", f"{otherwise} after {args.timeout:g} seconds. {cause}")
            await asyncio.sleep(POLL_SECONDS)

    await asyncio.sleep(args.time or 0)
    context.look_for_closed_roots(await context.browser.tabs.front())
    if args.url:
        await until(partial(address_matches, context, args.url), "The address did not match")
    if args.text_gone:
        await until(partial(shows, context, args.text_gone, wanted=False), "The text was still there")
    if args.text:
        await until(partial(shows, context, args.text, wanted=True), "The text did not appear")
    if args.target:
        async with asyncio.timeout(context.seconds_left):
            while not await target_shows(context, args.target):
                await asyncio.sleep(POLL_SECONDS)
    if args.download:
        await until(partial(has_downloaded, context), "No download had ended")


async def address_matches(context: ToolContext, pattern: str) -> bool:
    """The address is matched as the agent would see it, so that a pattern cannot be used to guess a secret."""
    tab = await context.browser.tabs.front()
    return not tab.parsing and matches(context.browser.secrets.in_url(tab.url), pattern)


async def target_shows(context: ToolContext, target: str) -> bool:
    return any([await each.elements.filter(visible=True).count() for each in await context.matches(target)])


async def has_downloaded(context: ToolContext) -> bool:
    """One that the action itself reported counts too, and is reported again. The agent cannot know which it will be."""
    memory = context.memory
    if not memory.downloads_since_action or not all(each.outcome.done() for each in memory.downloads_since_action):
        return False
    memory.unreported_downloads += [d for d in memory.downloads_since_action if d not in memory.unreported_downloads]
    return True


async def shows(context: ToolContext, text: str, *, wanted: bool) -> bool:
    """A frame that does not answer is taken not to show it. If the page itself does not, nothing is known yet."""

    async def count_in(frame: Frame) -> int | None:
        with contextlib.suppress(Error):
            return await frame.get_by_text(text).filter(visible=True).count()
        return None

    top, *framed = counts = [asyncio.ensure_future(count_in(frame)) for frame in (await context.page()).frames]
    try:
        if await top or any(await replies_within(*framed, timeout=FRAME_PATIENCE)):
            return wanted
        return not wanted and top.result() is not None
    finally:
        for count in counts:
            count.cancel()

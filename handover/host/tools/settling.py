"""After an action, wait for what it has set going, so that its result and the next read show what it caused.

1. Let the page run the work that it put off to its next task.
2. If that started no request, no navigation and no dialog's fade, stop. Such an action has paid one round trip.
3. Wait until those have ended, and the page has drawn the answers. It may start more of them, so do this again.
4. After `SETTLE_SECONDS`, stop anyway. The result then says what the page is still doing.

`page/traffic/requests.py` decides which requests count. Polls and streams do not.
"""

import asyncio
import contextlib
import math
import time

from handover.host.cdp import replies_within
from handover.host.page import health
from handover.host.page.probe import value_of
from handover.host.page.tabs import Tab, Target
from handover.host.tools.context import ToolContext

SETTLE_SECONDS = 5
# Timers do not run in a document whose scripts are turned off, and a frame that is out of sight is not drawn. The top
# frame nearly always answers, so it is given as long as a busy machine can take.
PAINT_PATIENCE, TOP_PAINT_PATIENCE = 0.15, 0.6
FRAME_PATIENCE = 0.25
POPUP_PATIENCE = 0.5  # for a popup, which is blank at first, to show where it is going
# A request is worth a word only between these two ages. A younger one is usually a poll that is about to return.
YOUNG_SECONDS, OLD_NEWS_SECONDS = 0.5, 30

NEXT_STEP = "Use wait_for before you rely on what it shows."
SCRIPT_RUNS = f"The page's script is still running. {NEXT_STEP}"
WORKING = f"The page is still working. {NEXT_STEP}"


def begin_action(context: ToolContext) -> None:
    context.browser.requests.begin_action()
    context.memory.downloads_since_action.clear()


async def settle(context: ToolContext) -> None:
    requests, action = context.browser.requests, context.browser.requests.action
    # Even a call whose time is up gets a moment, to learn whether the page has started anything.
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(max(PAINT_PATIENCE, min(SETTLE_SECONDS, context.seconds_left))):
            context.busy = SCRIPT_RUNS
            # After a click or key, Chromium runs no timer until it has drawn the frame that the page asked for. So this
            # also sees a request that is made in an animation frame.
            is_fading = any(await in_each_process(context, "afterTimers"))
            context.busy = ""
            while is_fading or is_waiting(context, action) or requests.any_since(action):
                if is_waiting(context, action):
                    context.busy = WORKING
                    await context.browser.pipe.changes.until_past(lambda: waits_until(context, action))
                context.busy = context.busy or SCRIPT_RUNS
                painting_began = time.monotonic()
                spins = await after_painting(context)
                # A page that has just loaded may have a picture that turns for ever.
                is_same_document = (await context.browser.tabs.front()).loading_since < context.began
                context.busy = WORKING if spins and is_same_document else ""
                # A request that has begun and ended meanwhile has an answer that is yet to be drawn.
                if not (context.busy or is_waiting(context, action) or requests.any_since(action, painting_began)):
                    return


def is_waiting(context: ToolContext, action: int) -> bool:
    return waits_until(context, action) > time.monotonic()


def waits_until(context: ToolContext, action: int) -> float:
    tab = context.browser.tabs.active
    if tab is not None and tab.incomplete and tab.loading_since >= context.began:
        return math.inf
    return max(popups_awaited_until(context), context.browser.requests.awaited_until(action))


def popups_awaited_until(context: ToolContext) -> float:
    return max((tab.loading_since + POPUP_PATIENCE for tab in context.memory.new_tabs if not tab.documents), default=0)


async def after_painting(context: ToolContext) -> bool:
    """Returns whether a dialog is fading, or the page shows a spinner that has appeared during this call."""
    return any(await in_each_process(context, "afterPainting", (time.monotonic() - context.began) * 1000))


async def in_each_process(context: ToolContext, function: str, *args: float) -> list[object]:
    """Call the probe in the top frame, and in each frame from another site."""
    browser = context.browser

    async def call(target: Target) -> object:
        if (frame := browser.probe.top_frame(target)) is None:
            return None
        reply = frame.call(function, *args)
        if target.parent is None:
            await asyncio.wait([target.session.send("Runtime.evaluate", expression="0")])
        elif not await health.answers(target, FRAME_PATIENCE):
            return None
        return value_of(*await replies_within(reply, timeout=PAINT_PATIENCE if target.parent else TOP_PAINT_PATIENCE))

    return await asyncio.gather(*map(call, browser.tabs.targets(await browser.tabs.front())))


def unanswered_since(context: ToolContext, tab: Tab) -> list[float]:
    """When each request since the last action began that is still waiting for its answer."""
    requests = context.browser.requests
    return [each.began for each in requests.unanswered(requests.action) if each.tab is tab]


async def before_reading(context: ToolContext, tab: Tab) -> None:
    """A search box sends its request a moment after the typing has ended. A read gives such a one time to return."""

    def awaited_until() -> float:
        return max(unanswered_since(context, tab), default=0) + YOUNG_SECONDS

    if awaited_until() > time.monotonic():
        await context.browser.pipe.changes.until_past(awaited_until, min(YOUNG_SECONDS, context.seconds_left / 2))
        await after_painting(context)


def still_doing(context: ToolContext, tab: Tab) -> str:
    """What the page has yet to finish, in words, or nothing."""
    if tab.departing:
        return f"The page is still loading: the site has not answered yet. {NEXT_STEP}"
    if tab.parsing:
        return f"The page is still loading, so only part of it is there. {NEXT_STEP}"
    ages = (time.monotonic() - began for began in unanswered_since(context, tab))
    if count := sum(YOUNG_SECONDS < age < OLD_NEWS_SECONDS for age in ages):
        return f"The page is still waiting for {count} request{'s' if count > 1 else ''}. {NEXT_STEP}"
    return context.busy

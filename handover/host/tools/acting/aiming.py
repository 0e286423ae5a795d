"""Clicks an element where a person would: on itself, or on the label or drawing that the page shows in its place.

An element that is in plain view in the top frame is clicked straight at its point. aiming.js checks that it is enabled,
still and uncovered, and again at the press. Whatever fails those checks is left to Playwright, which waits and retries.
"""

import asyncio
import secrets
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from playwright.async_api import Locator, Position
from playwright.async_api import TimeoutError as PlaywrightTimeout

from handover.host.cdp import replies_within
from handover.host.page.probe import value_of
from handover.host.tools.acting.records import guarding_the_press
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import POLL_SECONDS, ask, call_in, confirm_record, part

Button = Literal["left", "right", "middle"]
FRAME_PATIENCE = 0.5  # A page that does not draw is left to Playwright.


class Aim(NamedTuple):
    token: str
    # "itself" or "stand_in" is what to click. "script" is a file input that has no place on the screen. "wait" is none.
    way: str
    position: Position | None = None  # in the stand-in
    spot: Position | None = None  # in the window, if it can be clicked straight away

    def for_playwright(self, element: Locator) -> tuple[Locator, Position | None]:
        return (part(element, "standIn"), self.position) if self.way == "stand_in" else (element, None)


async def aim_at(context: ToolContext, element: Locator) -> Aim:
    token = secrets.token_hex(6)
    while (aim := Aim(token, **await ask(element, "aim", token, timeout=context.timeout))).way == "wait":
        await asyncio.sleep(POLL_SECONDS)
    return aim


async def hover_over(context: ToolContext, element: Locator) -> None:
    await confirm_record(context)
    surface, position = (await aim_at(context, element)).for_playwright(element)
    await surface.hover(position=position, timeout=context.timeout)


async def click_on(
    context: ToolContext, element: Locator, *, button: Button = "left", count: int = 1, modifiers: Sequence[Any] = ()
) -> None:
    async with guarding_the_press(context):
        await aim_and_click(context, element, button, count, modifiers)


async def aim_and_click(
    context: ToolContext, element: Locator, button: Button, count: int, modifiers: Sequence[Any]
) -> None:
    aim = await aim_at(context, element)
    if aim.way == "script":
        await click_by_script(context, element)
        return
    if aim.spot and not modifiers:
        if await click_straight(context, element, aim.token, aim.spot, button, count):
            return
        aim = await aim_at(context, element)
    surface, position = aim.for_playwright(element)
    await surface.click(
        position=position, button=button, click_count=count, modifiers=modifiers or None, timeout=context.timeout
    )


async def click_by_script(context: ToolContext, element: Locator) -> None:
    context.note_action()
    # A locator's own dispatch_event would look for it in the page's world, where no secret is hidden.
    await (await element.element_handle(timeout=context.timeout)).dispatch_event("click")


async def click_straight(
    context: ToolContext, element: Locator, token: str, spot: Position, button: Button, count: int
) -> bool:
    """Returns false if the page has heard of no click."""
    browser = context.browser
    target = browser.tabs.target_by_id((await browser.tabs.front()).id)
    if not (frame := target and browser.probe.top_frame(target)):
        return False
    try:
        ready = await replies_within(call_in(context, frame, "beginClick", token), timeout=FRAME_PATIENCE)
        if value_of(*ready) is not True:
            return False
        # Playwright sends the input, so that a hold stops it, and releases a button that is left down.
        await element.page.mouse.click(spot["x"], spot["y"], button=button, click_count=count)
    finally:
        ending = call_in(context, frame, "endClick", token)
    # Chromium holds this back while the click's next page is on its way, and then refuses it.
    [was_kept] = await replies_within(ending, timeout=context.seconds_left)
    if not ending.done():
        raise PlaywrightTimeout("Timeout")
    return value_of(was_kept) is not True

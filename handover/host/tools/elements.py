"""Calls the functions of tools/elements.js on an element."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from typing import Any, NamedTuple

from playwright.async_api import Locator

from handover.host.cdp import replies_within
from handover.host.page.probe import Frame, value_of
from handover.host.playwright.engine import engine_call
from handover.host.tools.context import ToolContext
from handover.host.tools.shortcuts import SHORTCUTS
from handover.protocol.errors import Problem
from handover.protocol.host import Json

POLL_SECONDS = 0.05  # A page does not say when an element changes.
WRONG_KIND = "The target is not that kind of field."


class Description(NamedTuple):
    kind: str  # text, editor, select, combobox, checkbox, radio, radiogroup or other
    type: str  # of an input or a select
    shown: bool
    disabled: bool
    read_only: bool
    takes_text: bool
    secret: bool
    is_part: bool
    draws_in_part: bool
    pastes_late: bool


def part(element: Locator, function: str, *args: Any) -> Locator:
    """The element that the function returns. It is looked for again each time that the locator is used."""
    return engine_call(element, function, args, wants_element=True)


async def ask(element: Locator, function: str, *args: Any, timeout: float) -> Any:
    """The value that the function returns. This waits for the element to exist."""
    if (shortcut := SHORTCUTS.get(element)) and (answer := await shortcut.call(function, args, timeout / 1000)):
        return answer["value"]
    return json.loads(
        await engine_call(element, function, args, wants_element=False).text_content(timeout=timeout) or "null"
    )


def call_in(context: ToolContext, frame: Frame, function: str, *args: Any) -> asyncio.Future[Json]:
    """Call a global function of the tools' world. This needs no element, so it does not go through Playwright."""
    return context.browser.probe.evaluate_for_tools(frame, f"globalThis.{function}?.(...{json.dumps(args)})")


async def ask_frames(context: ToolContext, function: str, *args: Any, patience: float = 1) -> AsyncIterator[Any]:
    """The answers of the front tab's frames, as they come. None comes while the tab waits for its next page."""
    tab, ends_at = await context.browser.tabs.front(), time.monotonic() + patience
    waiting = {call_in(context, frame, function, *args) for frame in context.browser.probe.frames(tab)}
    while waiting:
        await context.until(lambda: tab.departing or any(r.done() for r in waiting), ends_at - time.monotonic())
        if not (answered := [reply for reply in waiting if reply.done()]):
            return
        waiting.difference_update(answered)
        for reply in answered:
            if not reply.exception():
                yield value_of(reply.result())


async def describe(element: Locator, timeout: float) -> Description:
    return Description(**await ask(element, "describe", timeout=timeout))


async def bring_into_view(element: Locator, timeout: float) -> None:
    """Playwright first waits for the element to be drawn, which a frame from another site is not while out of sight."""
    await ask(element, "scrollIntoFramesView", timeout=timeout)
    await element.scroll_into_view_if_needed(timeout=timeout)


async def confirm_record(context: ToolContext, *, scrolls: bool = True) -> None:
    """Scrolling to a row can make the page fill it with another record. So this scrolls first, and then looks."""
    if context.ref_in_item:
        frame, place = context.ref_in_item
        if scrolls:
            await replies_within(call_in(context, frame, "revealRef", *place))
        await context.memory.refs.confirm(frame, place)


async def usable_field(context: ToolContext, element: Locator) -> Description:
    """Wait until a field shows and is enabled. This changes nothing, so a failure here has done nothing."""
    while True:
        field = await describe(element, context.timeout)
        if field.shown and not field.disabled and not (field.read_only and field.kind in ("text", "editor")):
            await confirm_record(context, scrolls=field.kind != "select")
            return field
        await asyncio.sleep(POLL_SECONDS)


def require_text_field(field: Description) -> None:
    if not field.takes_text:
        advice = "Use select_option." if field.kind in ("select", "combobox") else "Choose a text field or an editor."
        raise Problem("tool_failed", f"{WRONG_KIND} {advice}")

"""Keeps input from a row that has become another record since its ref was looked up, as scrolling to it can make it."""

import contextlib
from collections.abc import AsyncIterator

from handover.host.page.probe import value_of
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import call_in
from handover.host.tools.refs import AnotherRecord, Place


@contextlib.asynccontextmanager
async def guarding_the_press(context: ToolContext) -> AsyncIterator[None]:
    """The page hears nothing of a click in this block, if the target's row is another record by then."""
    # What the first click does to the row is no reason to refuse a second in the same call.
    in_item, context.ref_in_item = context.ref_in_item, None
    if not in_item:
        yield
        return
    frame, place = in_item
    call_in(context, frame, "guardRecord", *place)
    try:
        yield
    finally:
        ending = call_in(context, frame, "endRecordGuard")
    await context.until(lambda: ending.done() or frame.tab.departing, context.seconds_left)
    if ending.done() and not ending.exception() and (item := value_of(ending.result())):
        raise AnotherRecord(frame, Place(*item), is_all_undone=not context.progress)

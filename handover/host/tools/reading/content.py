"""Tools that read a page."""

import asyncio
import json

from playwright.async_api import Error, Locator
from playwright.async_api import TimeoutError as PlaywrightTimeout

from handover.host.tools import failures
from handover.host.tools.acting.typing import select_all
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import ask, describe
from handover.host.tools.memory import KeptSnapshot
from handover.host.tools.reading import matching
from handover.host.tools.runner import implements
from handover.host.tools.snapshots.frames import hide_secrets
from handover.host.tools.snapshots.lines import View
from handover.host.tools.snapshots.taking import read_page, take_snapshot, written
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.reading import (
    Evaluate,
    Find,
    ReadText,
    Snapshot,
)

SNAPSHOT_CHARACTERS = 60_000
MAX_RESULT_CHARACTERS = 1_000_000


def in_parts(name: str, text: str, offset: int) -> Json:
    """The part of a long text that begins at this offset. It ends with a whole line, if it has one."""
    if offset > len(text):
        raise invalid("offset", f"The {name} now has {len(text)} characters. Start again from 0")
    end = offset + SNAPSHOT_CHARACTERS
    if end >= len(text):
        return {name: text[offset:]}
    end = text.rfind("\n", offset, end) + 1 or end
    return {name: text[offset:end], "next_offset": end}


@implements("snapshot")
async def snapshot(context: ToolContext, args: Snapshot) -> Json:
    """A call that reads on gets the rest of the same snapshot, unless something has been done to the page since."""
    memory, browser = context.memory, context.browser

    async def what_is_read() -> tuple[object, ...]:
        tab = await browser.tabs.front()
        return tab, tab.documents, browser.pipe.in_flight.actions, args.target, args.depth, args.interactive, args.urls

    if not (args.offset and memory.snapshot and memory.snapshot.of == await what_is_read()):
        element = await context.locate(args.target) if args.target else None
        text = await take_snapshot(context, element, View(args.interactive, args.depth, args.urls))
        memory.snapshot = KeptSnapshot(await what_is_read(), text)
    return in_parts("snapshot", memory.snapshot.text, args.offset)


@implements("find")
async def find(context: ToolContext, args: Find) -> Json:
    search, tree = matching.search_for(args.text, args.regex), await read_page(context, asks_for_listeners=True)
    found, more = await asyncio.to_thread(matching.matches_in, tree, search, context.browser.secrets.masker())
    return {"matches": [written(context, lines) for lines in found]} | ({"more_matches": more} if more else {})


@implements("read_text")
async def read_text(context: ToolContext, args: ReadText) -> Json:
    await hide_secrets(context, text=False)
    element, text = await context.locate(args.target), None
    field = await describe(element, context.timeout)
    if field.draws_in_part and not field.secret:
        with context.browser.turns.in_line() as turn:  # This takes the focus.
            await context.browser.turns.wait(turn, context.seconds_left)
            await select_all(context, element, field)
            text = await ask(element, "copy", timeout=context.timeout)
            await element.page.keyboard.press("ArrowRight")  # The next key would otherwise replace all of it.
    if text is None:
        text = await ask(element, "seenText", timeout=context.timeout)
    return in_parts("text", context.browser.secrets.in_text(text), args.offset)


@implements("evaluate")
async def evaluate(context: ToolContext, args: Evaluate) -> Json:
    subject = await context.locate(args.target) if args.target else await context.page()
    if isinstance(subject, Locator):
        await subject.wait_for(state="attached", timeout=context.timeout)
    context.note_action()
    try:
        value = await subject.evaluate(args.function)
        text = json.dumps(value, default=str)
    except PlaywrightTimeout:
        raise
    except Error as error:
        raise failures.script_error(error, context) from None
    except (ValueError, RecursionError):
        raise Problem(
            "tool_failed", "The value refers to itself, or is nested too deeply. Return plain data."
        ) from None
    if len(text) > MAX_RESULT_CHARACTERS:
        raise Problem("too_large", f"The value may have {MAX_RESULT_CHARACTERS} characters as JSON. Return less.")
    return {"result": json.loads(text, parse_constant=lambda _: None)}

"""Tools that read a page."""

import base64
import json

from playwright.async_api import Error, FloatRect
from playwright.async_api import TimeoutError as PlaywrightTimeout

from handover.host.tools import failures
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.reading import (
    TALLEST_SCREENSHOT,
    WIDEST_SCREENSHOT,
    Evaluate,
    Screenshot,
    Snapshot,
)

SNAPSHOT_CHARACTERS = 60_000
MAX_RESULT_CHARACTERS = 1_000_000


@implements("snapshot")
async def snapshot(context: ToolContext, args: Snapshot) -> Json:
    secrets, tab = context.browser.secrets, await context.browser.tabs.front()
    if secrets:
        await secrets.conceal(text=False)
    subject = await context.locate(args.target) if args.target else await context.page()
    text = secrets.in_text(await subject.aria_snapshot(mode="ai", depth=args.depth, timeout=args.timeout * 1000))
    context.keep_refs(tab, text)
    if args.offset > len(text):
        raise invalid("offset", f"The snapshot now has {len(text)} characters. Start again from 0")
    end = args.offset + SNAPSHOT_CHARACTERS
    if end >= len(text):
        return {"snapshot": text[args.offset :]}
    end = text.rfind("\n", args.offset, end) + 1 or end
    return {"snapshot": text[args.offset : end], "next_offset": end}


@implements("screenshot")
async def screenshot(context: ToolContext, args: Screenshot) -> Json:
    await context.browser.secrets.conceal(text=True)
    timeout = args.timeout * 1000
    if args.target:
        element = await context.locate(args.target)
        box = await element.bounding_box(timeout=timeout)
        if box and (box["height"] > TALLEST_SCREENSHOT or box["width"] > WIDEST_SCREENSHOT):
            raise Problem("too_large", f"A screenshot may be {WIDEST_SCREENSHOT} by {TALLEST_SCREENSHOT} pixels.")
        image = await element.screenshot(type=args.type, timeout=timeout)
    else:
        most = FloatRect(x=0, y=0, width=WIDEST_SCREENSHOT, height=TALLEST_SCREENSHOT)
        page = await context.page()
        image = await page.screenshot(type=args.type, full_page=args.full_page, clip=most, timeout=timeout)
    return {"mime_type": f"image/{args.type}", "data": base64.b64encode(image).decode()}


@implements("evaluate")
async def evaluate(context: ToolContext, args: Evaluate) -> Json:
    try:
        if args.target:
            value = await (await context.locate(args.target)).evaluate(args.function, timeout=args.timeout * 1000)
        else:
            value = await (await context.page()).evaluate(args.function)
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
        raise Problem(
            "too_large",
            f"The value may have {MAX_RESULT_CHARACTERS} characters as JSON. Return less.",
            outcome="unknown",
        )
    return {"result": json.loads(text, parse_constant=lambda _: None)}

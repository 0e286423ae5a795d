"""Tools that read a page."""

import base64
import json
from typing import Literal

from playwright.async_api import Error, FloatRect
from playwright.async_api import TimeoutError as PlaywrightTimeout
from pydantic import Field

from handover.errors import Problem, invalid
from handover.host.interface import Json
from handover.host.tools import failures
from handover.host.tools.hands import Hands
from handover.host.tools.registry import ElementArgs, OptionalTarget, Seconds, Text, tool
from handover.host.tools.results import EvaluateResult, ScreenshotResult, SnapshotResult

SNAPSHOT_CHARACTERS = 60_000
TALLEST_SCREENSHOT, WIDEST_SCREENSHOT = 10_000, 4000
MAX_RESULT_CHARACTERS = 1_000_000


class Reading(ElementArgs):
    target: OptionalTarget = None
    timeout: Seconds = 30


class Snapshot(Reading):
    depth: int | None = Field(None, ge=1, le=1000, description="How many levels of the tree to show.")
    offset: int = Field(0, ge=0, description="`next_offset` of the previous part.")


@tool(result=SnapshotResult, reads=True)
async def snapshot(hands: Hands, args: Snapshot) -> Json:
    """Read the page, or one element, as a tree with refs. It crosses frames and shadow roots."""
    secrets, tab = hands.browser.secrets, await hands.browser.tabs.front()
    if secrets:
        await secrets.conceal(text=False)
    subject = await hands.locate(args.target) if args.target else await hands.page()
    text = secrets.in_text(await subject.aria_snapshot(mode="ai", depth=args.depth, timeout=args.timeout * 1000))
    hands.keep_refs(tab, text)
    if args.offset > len(text):
        raise invalid("offset", f"The snapshot now has {len(text)} characters. Start again from 0")
    end = args.offset + SNAPSHOT_CHARACTERS
    if end >= len(text):
        return {"snapshot": text[args.offset :]}
    end = text.rfind("\n", args.offset, end) + 1 or end
    return {"snapshot": text[args.offset : end], "next_offset": end}


class Screenshot(Reading):
    type: Literal["png", "jpeg"] = "png"
    full_page: bool = Field(False, description=f"The whole page, down to {TALLEST_SCREENSHOT} pixels.")


@tool(result=ScreenshotResult, reads=True)
async def screenshot(hands: Hands, args: Screenshot) -> Json:
    """Take a picture of the page, or of one element. Secret fields show as dots."""
    await hands.browser.secrets.conceal(text=True)
    timeout = args.timeout * 1000
    if args.target:
        element = await hands.locate(args.target)
        box = await element.bounding_box(timeout=timeout)
        if box and (box["height"] > TALLEST_SCREENSHOT or box["width"] > WIDEST_SCREENSHOT):
            raise Problem("too_large", f"A screenshot may be {WIDEST_SCREENSHOT} by {TALLEST_SCREENSHOT} pixels.")
        image = await element.screenshot(type=args.type, timeout=timeout)
    else:
        most = FloatRect(x=0, y=0, width=WIDEST_SCREENSHOT, height=TALLEST_SCREENSHOT)
        page = await hands.page()
        image = await page.screenshot(type=args.type, full_page=args.full_page, clip=most, timeout=timeout)
    return {"mime_type": f"image/{args.type}", "data": base64.b64encode(image).decode()}


class Evaluate(Reading):
    function: Text = Field(min_length=1, description="() => …, or (element) => … with a target.")


@tool(result=EvaluateResult, needs="script")
async def evaluate(hands: Hands, args: Evaluate) -> Json:
    """Run JavaScript in the page, and return its value as JSON."""
    try:
        if args.target:
            value = await (await hands.locate(args.target)).evaluate(args.function, timeout=args.timeout * 1000)
        else:
            value = await (await hands.page()).evaluate(args.function)
        text = json.dumps(value, default=str)
    except PlaywrightTimeout:
        raise
    except Error as error:
        raise failures.script_error(error, hands) from None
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

"""The tool that takes a picture of a page.

It asks Chromium itself. Playwright's screenshot would wait for a frame that hangs, and would undo a phone's screen.
"""

import asyncio
import math

from handover.host.cdp import replies_within
from handover.host.page.tabs import Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import bring_into_view
from handover.host.tools.reading import fitting
from handover.host.tools.runner import implements
from handover.host.tools.snapshots.frames import hide_secrets
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.reading import TALLEST_SCREENSHOT, WIDEST_SCREENSHOT, Screenshot

FONT_PATIENCE = 1


@implements("screenshot")
async def screenshot(context: ToolContext, args: Screenshot) -> Json:
    element = await context.locate(args.target) if args.target else None
    if element:
        await bring_into_view(element, context.timeout)
    tab = await context.browser.tabs.front()
    tops = (frame for frame in context.browser.probe.frames(tab) if frame.id == tab.id)
    await replies_within(
        *(frame.evaluate("document.fonts.ready.then(() => {})") for frame in tops), timeout=FONT_PATIENCE
    )
    await hide_secrets(context, text=True)
    tab, part = await context.browser.tabs.front(), {}
    if element:
        if not (box := await element.bounding_box(timeout=context.timeout)) or not box["width"] or not box["height"]:
            raise Problem("tool_failed", "The target is not visible. Open the part of the page that holds it.")
        part = await area_of_box(tab, **box)
    elif args.full_page:
        part = await area_of_page(tab)
    more = cut(part, args) if part else {}
    data = (await tab.session.send("Page.captureScreenshot", format=args.type, **part))["data"]
    result, scale = {"mime_type": f"image/{args.type}", "data": data}, 1.0
    if args.fit:
        image = fitting.opened(data)
        scale = fitting.scale_for_part(image.width) if part else fitting.scale_for_screen(*image.size)
        if scale < 1 or len(data) > fitting.MOST_BYTES:
            result = await asyncio.to_thread(fitting.as_result, image, args.type, scale)
    if not part:
        context.memory.page_scale = scale
    return result | more


def cut(part: Json, args: Screenshot) -> Json:
    """Narrow a tall area to the part that was asked for. Scaled down whole, it could not be read."""
    clip = part["clip"]
    if args.offset >= clip["height"]:
        raise invalid("offset", f"The picture is now {clip['height']} pixels tall. Start again from 0")
    clip["y"], clip["height"] = clip["y"] + args.offset, clip["height"] - args.offset
    most = int(fitting.PART_HEIGHT / clip["scale"] / fitting.scale_for_part(clip["width"] * clip["scale"]))
    if not args.fit or clip["height"] <= most:
        return {}
    clip["height"] = most
    return {"next_offset": args.offset + most}


async def area_of_box(tab: Tab, x: float, y: float, width: float, height: float) -> Json:
    if height > TALLEST_SCREENSHOT or width > WIDEST_SCREENSHOT:
        raise Problem("too_large", f"A screenshot may be {WIDEST_SCREENSHOT} by {TALLEST_SCREENSHOT} pixels.")
    view = (await tab.session.send("Page.getLayoutMetrics"))["cssVisualViewport"]
    x, y = x + view["pageX"], y + view["pageY"]
    left, top = math.floor(x), math.floor(y)
    return area(view, left, top, math.ceil(x + width) - left, math.ceil(y + height) - top)


async def area_of_page(tab: Tab) -> Json:
    metrics = await tab.session.send("Page.getLayoutMetrics")
    size = metrics["cssContentSize"]
    width, height = min(size["width"], WIDEST_SCREENSHOT), min(size["height"], TALLEST_SCREENSHOT)
    return area(metrics["cssVisualViewport"], 0, 0, width, height)


def area(view: Json, x: int, y: int, width: int, height: int) -> Json:
    """Capturing beyond the viewport resizes the page for a moment, so that is asked for only when it is needed."""
    clip = {"x": x, "y": y, "width": width, "height": height, "scale": view["scale"]}
    return {"clip": clip, "captureBeyondViewport": width > view["clientWidth"] or height > view["clientHeight"]}

"""The tool that takes a picture of a page.

It asks Chromium itself. Playwright's screenshot would wait for a frame that hangs, and would undo a phone's screen.
"""

import math

from handover.host.cdp import replies_within
from handover.host.page.tabs import Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import bring_into_view
from handover.host.tools.runner import implements
from handover.host.tools.snapshots import hide_secrets
from handover.protocol.errors import Problem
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
    picture = await tab.session.send("Page.captureScreenshot", format=args.type, **part)
    return {"mime_type": f"image/{args.type}", "data": picture["data"]}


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

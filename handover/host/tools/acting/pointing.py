"""Tools that use the pointer: on an element, or at a point of the screenshot."""

from playwright.async_api import Mouse

from handover.host.tools.acting.aiming import click_on, hover_over
from handover.host.tools.acting.records import guarding_the_press
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import confirm_record
from handover.host.tools.runner import implements
from handover.host.tools.settling import after_painting
from handover.protocol.errors import invalid
from handover.protocol.tools.acting import Click, Drag, Hover
from handover.protocol.tools.pointing import MouseClick, MouseDrag, MouseMove

# A page tells a drag from a click, and finds what is dragged over, by the moves on the way.
DRAG_STEPS = 8


@implements("click")
async def click(context: ToolContext, args: Click) -> None:
    element = await context.locate(args.target)
    with context.tolerating_a_closing_tab():
        count = 2 if args.double_click else 1
        await click_on(context, element, button=args.button, count=count, modifiers=args.modifiers)


@implements("hover")
async def hover(context: ToolContext, args: Hover) -> None:
    await hover_over(context, await context.locate(args.target))


@implements("drag")
async def drag(context: ToolContext, args: Drag) -> None:
    # Find both first, so that a wrong one is the target that the failure is about, and no button is left down.
    start = await context.locate(args.start_target)
    await start.wait_for(timeout=context.timeout)
    await confirm_record(context)
    end = await context.locate(args.end_target)
    await end.wait_for(state="attached", timeout=context.timeout)
    await confirm_record(context)
    frames = {each.frame for target in (args.end_target, args.start_target) for each in await context.matches(target)}
    if len(frames) < 2:
        async with guarding_the_press(context):
            await start.drag_to(end, steps=DRAG_STEPS, timeout=context.timeout)
        return
    # Playwright would look for the end in the frame of the start.
    context.target = args.end_target
    await hover_over(context, end)
    context.target = args.start_target
    await hover_over(context, start)
    await start.page.mouse.down()
    try:
        x, y = context.browser.playwright.pressed.pointer
        await start.page.mouse.move(x + DRAG_STEPS, y, steps=DRAG_STEPS)
        for _ in range(2):  # Some pages notice what is under the pointer only at the move after they reach it.
            await end.hover(force=True, timeout=context.timeout)
            await after_painting(context)
    finally:
        await start.page.mouse.up()


async def mouse_for(context: ToolContext, **pixels: float) -> tuple[Mouse, list[float]]:
    """The mouse, and these coordinates of the screenshot as the page counts them. A phone may show a page smaller."""
    page, tab = await context.page(), await context.browser.tabs.front()
    size = "[innerWidth, innerHeight, visualViewport.scale]"
    frame = (target := context.browser.tabs.target_by_id(tab.id)) and context.browser.probe.top_frame(target)
    width, height, scale = (await frame.evaluate(size))["result"]["value"] if frame else await page.evaluate(size)
    scale *= context.memory.page_scale
    width, height = round(width * scale), round(height * scale)
    for name, value in pixels.items():
        if value >= (width if name.lower().endswith("x") else height):
            raise invalid(name, f"The page shows {width} by {height} pixels. Scroll, and take a new screenshot")
    return page.mouse, [value / scale for value in pixels.values()]


@implements("mouse_move_xy")
async def mouse_move_xy(context: ToolContext, args: MouseMove) -> None:
    mouse, (x, y) = await mouse_for(context, x=args.x, y=args.y)
    await mouse.move(x, y)


@implements("mouse_click_xy")
async def mouse_click_xy(context: ToolContext, args: MouseClick) -> None:
    mouse, (x, y) = await mouse_for(context, x=args.x, y=args.y)
    with context.tolerating_a_closing_tab():
        await mouse.click(x, y, button=args.button, click_count=args.click_count)


@implements("mouse_drag_xy")
async def mouse_drag_xy(context: ToolContext, args: MouseDrag) -> None:
    points = {"startX": args.start_x, "startY": args.start_y, "endX": args.end_x, "endY": args.end_y}
    mouse, (start_x, start_y, end_x, end_y) = await mouse_for(context, **points)
    await mouse.move(start_x, start_y)
    await mouse.down()
    await mouse.move(end_x, end_y, steps=DRAG_STEPS)
    await after_painting(context)
    await mouse.move(end_x, end_y)  # Some pages notice what is under the pointer only at the move after they reach it.
    await mouse.up()

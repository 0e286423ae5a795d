"""Tools for a desktop space: its screen, its pointer and keys, and commands."""

import asyncio
import base64
import io

from PIL import Image

from handover.host.desktop.input import KEYSYMS, keysym
from handover.host.input.pointer import MODIFIERS
from handover.host.picture.screen import Pixels
from handover.host.tools.acting.typing import KEY_SPELLINGS
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.protocol.tools.desktop import (
    DesktopClick,
    DesktopDrag,
    DesktopScreenshot,
    DesktopScroll,
    DesktopType,
    Exec,
    Key,
)
from handover.protocol.viewer_messages import ALT, CONTROL, META, SHIFT

SETTLE_SECONDS = 0.1  # for programs to react, so that the next screenshot shows it
MODIFIER_NAMES = {
    "shift": SHIFT,
    "ctrl": CONTROL,
    "control": CONTROL,
    "cmd": CONTROL,
    "alt": ALT,
    "super": META,
    "meta": META,
}
NAMES = {name.lower(): name for name in KEYSYMS} | KEY_SPELLINGS | {"prior": "PageUp", "next": "PageDown"}
NAMES |= {"plus": "+", "minus": "-"}
BUTTONS = {"left": 1, "middle": 2, "right": 4}
WHEEL = {"up": 8, "down": 16, "left": 32, "right": 64}


def on_screen(context: ToolContext, x: int, y: int) -> tuple[int, int]:
    width, height = context.desktop.screen.size
    if x >= width or y >= height:
        raise invalid("x" if x >= width else "y", f"The screen is {width} by {height} pixels")
    return x, y


async def settled(context: ToolContext) -> Json:
    await asyncio.sleep(SETTLE_SECONDS)
    return dict(zip(("width", "height"), context.desktop.screen.size, strict=True))


def as_png(pixels: Pixels) -> str:
    image, png = Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "BGRX"), io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return base64.b64encode(png.getvalue()).decode()


@implements("desktop_screenshot")
async def desktop_screenshot(context: ToolContext, args: DesktopScreenshot) -> Json:
    await context.browser.secrets.conceal(text=True)
    size = await settled(context)
    return size | {
        "mime_type": "image/png",
        "data": await asyncio.to_thread(as_png, await context.desktop.screen.grab()),
    }


@implements("desktop_click")
async def desktop_click(context: ToolContext, args: DesktopClick) -> Json:
    screen, at = context.desktop.screen, on_screen(context, args.x, args.y)
    screen.point(*at, 0)
    for _ in range(args.count):
        await screen.tick()
        screen.point(*at, BUTTONS[args.button])
        screen.point(*at, 0)
    return await settled(context)


@implements("desktop_type")
async def desktop_type(context: ToolContext, args: DesktopType) -> Json:
    await context.desktop.keyboard.type(args.text)
    return await settled(context)


@implements("desktop_key")
async def desktop_key(context: ToolContext, args: Key) -> Json:
    *held, last = [args.key] if len(args.key) == 1 else [part.strip() for part in args.key.split("+")]
    # With a modifier, "ctrl+C" means the key, and not Shift as well.
    name = NAMES.get(last.lower().replace("_", ""), last.lower() if held else last)
    if (symbol := keysym(name)) is None or any(each.lower() not in MODIFIER_NAMES for each in held):
        raise invalid("key", "Not a key. Write a character, or a name such as Return, Left or ctrl+c")
    context.desktop.keyboard.press_and_release(symbol, (MODIFIERS[MODIFIER_NAMES[each.lower()]] for each in held))
    return await settled(context)


@implements("desktop_scroll")
async def desktop_scroll(context: ToolContext, args: DesktopScroll) -> Json:
    for buttons in (0, *(WHEEL[args.direction], 0) * args.amount):
        context.desktop.screen.point(*on_screen(context, args.x, args.y), buttons)
        if not buttons:
            await asyncio.sleep(0.002)
    return await settled(context)


@implements("desktop_drag")
async def desktop_drag(context: ToolContext, args: DesktopDrag) -> Json:
    screen, (end_x, end_y) = context.desktop.screen, on_screen(context, args.end_x, args.end_y)
    screen.point(*(at := on_screen(context, args.start_x, args.start_y)), 0)
    try:
        for step in range(11):
            at = (
                args.start_x + (end_x - args.start_x) * step // 10,
                args.start_y + (end_y - args.start_y) * step // 10,
            )
            screen.point(*at, BUTTONS["left"])
            await asyncio.sleep(0.02)
    finally:
        screen.point(*at, 0)
    return await settled(context)


@implements("exec")
async def run_command(context: ToolContext, args: Exec) -> Json:
    return await context.desktop.commands.run(args.command, args.timeout)

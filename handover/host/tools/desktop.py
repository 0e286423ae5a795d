"""Tools for a desktop space: its screen, its pointer and keys, and commands."""

import asyncio
import base64
import io
from typing import Annotated, Any, Literal

from PIL import Image
from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from handover.errors import invalid
from handover.host.desktop.input import KEYSYMS, keysym
from handover.host.interface import Json
from handover.host.person.messages import ALT, CONTROL, META, SHIFT
from handover.host.person.pointer import MODIFIERS
from handover.host.picture.screen import Pixels
from handover.host.tools.acting import KEY_SPELLINGS
from handover.host.tools.hands import Hands
from handover.host.tools.registry import Args, Text, tool
from handover.host.tools.results import DesktopResult, DesktopScreenshotResult, ExecResult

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
Pixel = Annotated[int, Field(ge=0, le=4096)]


def spread(args: Any, **pairs: tuple[str, str]) -> Any:
    """Some models write a place as "coordinate": [x, y]."""
    for name, parts in pairs.items():
        if isinstance(args, dict) and isinstance(pair := args.get(name), list) and len(pair) == 2:
            args = {key: value for key, value in args.items() if key != name} | dict(zip(parts, pair, strict=True))
    return args


class At(Args):
    x: Pixel
    y: Pixel

    @model_validator(mode="before")
    @classmethod
    def from_pair(cls, args: Any) -> Any:
        return spread(args, coordinate=("x", "y"))


def on_screen(hands: Hands, x: int, y: int) -> tuple[int, int]:
    width, height = hands.desktop.screen.size
    if x >= width or y >= height:
        raise invalid("x" if x >= width else "y", f"The screen is {width} by {height} pixels")
    return x, y


async def settled(hands: Hands) -> Json:
    await asyncio.sleep(SETTLE_SECONDS)
    return dict(zip(("width", "height"), hands.desktop.screen.size, strict=True))


def as_png(pixels: Pixels) -> str:
    image, png = Image.frombytes("RGB", pixels.shape[::-1], pixels.tobytes(), "raw", "BGRX"), io.BytesIO()
    image.save(png, "PNG", compress_level=3)
    return base64.b64encode(png.getvalue()).decode()


@tool(result=DesktopScreenshotResult, needs="desktop", reads=True)
async def desktop_screenshot(hands: Hands, args: Args) -> Json:
    """Take a picture of the whole desktop. Its pixels are the coordinates that the other desktop tools take."""
    await hands.browser.secrets.conceal(text=True)
    size = await settled(hands)
    return size | {"mime_type": "image/png", "data": await asyncio.to_thread(as_png, await hands.desktop.screen.grab())}


class Click(At):
    button: Literal["left", "middle", "right"] = "left"
    count: int = Field(1, ge=0, le=3, description="2 for a double click. 0 only moves the pointer.")


@tool(result=DesktopResult, needs="desktop")
async def desktop_click(hands: Hands, args: Click) -> Json:
    """Click at a place on the desktop."""
    screen, at = hands.desktop.screen, on_screen(hands, args.x, args.y)
    screen.point(*at, 0)
    for _ in range(args.count):
        await screen.tick()
        screen.point(*at, BUTTONS[args.button])
        screen.point(*at, 0)
    return await settled(hands)


class Type(Args):
    text: Text = Field(max_length=10_000, description="A line break presses Enter.")
    timeout: float = Field(50, gt=0, le=50)


@tool(result=DesktopResult, needs="desktop")
async def desktop_type(hands: Hands, args: Type) -> Json:
    """Type into the window that has the focus. Click it first."""
    await hands.desktop.keyboard.type(args.text)
    return await settled(hands)


def joined(keys: Any) -> Any:
    return "+".join(map(str, keys)) if isinstance(keys, list) else keys


class Key(Args):
    key: Annotated[str, BeforeValidator(joined)] = Field(
        min_length=1,
        max_length=100,
        description="Such as Return, Escape, Page_Down or ctrl+c.",
        validation_alias=AliasChoices("key", "keys", "text"),
    )


@tool(result=DesktopResult, needs="desktop")
async def desktop_key(hands: Hands, args: Key) -> Json:
    """Press a key, or a combination, in the window that has the focus."""
    *held, last = [args.key] if len(args.key) == 1 else [part.strip() for part in args.key.split("+")]
    # With a modifier, "ctrl+C" means the key, and not Shift as well.
    name = NAMES.get(last.lower().replace("_", ""), last.lower() if held else last)
    if (symbol := keysym(name)) is None or any(each.lower() not in MODIFIER_NAMES for each in held):
        raise invalid("key", "Not a key. Write a character, or a name such as Return, Left or ctrl+c")
    hands.desktop.keyboard.strike(symbol, (MODIFIERS[MODIFIER_NAMES[each.lower()]] for each in held))
    return await settled(hands)


class Scroll(At):
    direction: Literal["up", "down", "left", "right"] = Field(
        "down", validation_alias=AliasChoices("direction", "scroll_direction")
    )
    amount: int = Field(
        3, ge=1, le=100, description="Notches of the wheel.", validation_alias=AliasChoices("amount", "scroll_amount")
    )


@tool(result=DesktopResult, needs="desktop")
async def desktop_scroll(hands: Hands, args: Scroll) -> Json:
    """Turn the wheel over a place on the desktop."""
    for buttons in (0, *(WHEEL[args.direction], 0) * args.amount):
        hands.desktop.screen.point(*on_screen(hands, args.x, args.y), buttons)
        if not buttons:
            await asyncio.sleep(0.002)
    return await settled(hands)


class Drag(Args):
    start_x: Pixel
    start_y: Pixel
    end_x: Pixel
    end_y: Pixel

    @model_validator(mode="before")
    @classmethod
    def from_pairs(cls, args: Any) -> Any:
        return spread(args, start_coordinate=("startX", "startY"), coordinate=("endX", "endY"))


@tool(result=DesktopResult, needs="desktop")
async def desktop_drag(hands: Hands, args: Drag) -> Json:
    """Press at one place, move to another, and release."""
    screen, (end_x, end_y) = hands.desktop.screen, on_screen(hands, args.end_x, args.end_y)
    screen.point(*(at := on_screen(hands, args.start_x, args.start_y)), 0)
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
    return await settled(hands)


class Exec(Args):
    command: str = Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$", description="For bash.")
    timeout: float = Field(30, gt=0, le=600, description="Seconds before it is stopped.")


@tool(name="exec", result=ExecResult, needs="desktop")
async def run_command(hands: Hands, args: Exec) -> Json:
    """Run a command in /workspace, whose files are the space's. It has no display, and nothing of it runs on after."""
    return await hands.desktop.commands.run(args.command, args.timeout)

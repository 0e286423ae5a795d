"""The tools of a desktop space: its screen, its pointer and keys, and commands."""

from functools import partial
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from handover.protocol.tools.arguments import Args, Text
from handover.protocol.tools.registry import ACTS, READS, InReplay, tool
from handover.protocol.tools.results import DesktopResult, DesktopScreenshotResult, ExecResult

Pixel = Annotated[int, Field(ge=0, le=4096)]
desktop_tool = partial(tool, needs="desktop", result=DesktopResult)


def unpack_pairs(args: Any, **pairs: tuple[str, str]) -> Any:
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
        return unpack_pairs(args, coordinate=("x", "y"))


@desktop_tool("desktop_screenshot", READS, "", InReplay("Looked at the desktop"), result=DesktopScreenshotResult)
class DesktopScreenshot(Args):
    """Take a picture of the whole desktop. Its pixels are the coordinates that the other desktop tools take."""


@desktop_tool("desktop_click", ACTS, "x y", InReplay("Clicked on the desktop"))
class DesktopClick(At):
    """Click at a place on the desktop."""

    button: Literal["left", "middle", "right"] = "left"
    count: int = Field(1, ge=0, le=3, description="2 for a double click. 0 only moves the pointer.")


@desktop_tool("desktop_type", ACTS, "text", InReplay("Typed on the desktop"))
class DesktopType(Args):
    """Type into the window that has the focus. Click it first."""

    text: Text = Field(max_length=10_000, description="A line break presses Enter.")
    timeout: float = Field(50, gt=0, le=50)


def joined(keys: Any) -> Any:
    return "+".join(map(str, keys)) if isinstance(keys, list) else keys


@desktop_tool("desktop_key", ACTS, "key", InReplay("Pressed a key on the desktop"))
class Key(Args):
    """Press a key, or a combination, in the window that has the focus."""

    key: Annotated[str, BeforeValidator(joined)] = Field(
        min_length=1,
        max_length=100,
        description="Such as Return, Escape, Page_Down or ctrl+c.",
        validation_alias=AliasChoices("key", "keys", "text"),
    )


@desktop_tool("desktop_scroll", ACTS, "x y direction amount", InReplay("Scrolled on the desktop"), harmless=True)
class DesktopScroll(At):
    """Turn the wheel over a place on the desktop."""

    direction: Literal["up", "down", "left", "right"] = Field(
        "down", validation_alias=AliasChoices("direction", "scroll_direction")
    )
    amount: int = Field(
        3, ge=1, le=100, description="Notches of the wheel.", validation_alias=AliasChoices("amount", "scroll_amount")
    )


@desktop_tool("desktop_drag", ACTS, "start_x start_y end_x end_y", InReplay("Dragged on the desktop"))
class DesktopDrag(Args):
    """Press at one place, move to another, and release."""

    start_x: Pixel
    start_y: Pixel
    end_x: Pixel
    end_y: Pixel

    @model_validator(mode="before")
    @classmethod
    def from_pairs(cls, args: Any) -> Any:
        return unpack_pairs(args, start_coordinate=("startX", "startY"), coordinate=("endX", "endY"))


@desktop_tool("exec", ACTS, "command", InReplay("Ran a command"), result=ExecResult, runs_code=True, outlasts_hold=True)
class Exec(Args):
    """Run a command in /workspace, whose files are the space's. It has no display, and nothing of it runs on after."""

    command: str = Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$", description="For bash.")
    timeout: float = Field(30, gt=0, le=600, description="Seconds before it is stopped.")

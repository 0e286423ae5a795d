"""The tools of a desktop space: its screen, its pointer and keys, and commands."""

from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BeforeValidator, Field, model_validator

from handover.protocol.tools.registry import Args, Text, define
from handover.protocol.tools.results import (
    DesktopResult,
    DesktopScreenshotResult,
    ExecResult,
)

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


define(
    "desktop_screenshot",
    Args,
    "Take a picture of the whole desktop. Its pixels are the coordinates that the other desktop tools take.",
    result=DesktopScreenshotResult,
    needs="desktop",
    reads=True,
)


class DesktopClick(At):
    button: Literal["left", "middle", "right"] = "left"
    count: int = Field(1, ge=0, le=3, description="2 for a double click. 0 only moves the pointer.")


define("desktop_click", DesktopClick, "Click at a place on the desktop.", result=DesktopResult, needs="desktop")


class DesktopType(Args):
    text: Text = Field(max_length=10_000, description="A line break presses Enter.")
    timeout: float = Field(50, gt=0, le=50)


define(
    "desktop_type",
    DesktopType,
    "Type into the window that has the focus. Click it first.",
    result=DesktopResult,
    needs="desktop",
)


def joined(keys: Any) -> Any:
    return "+".join(map(str, keys)) if isinstance(keys, list) else keys


class Key(Args):
    key: Annotated[str, BeforeValidator(joined)] = Field(
        min_length=1,
        max_length=100,
        description="Such as Return, Escape, Page_Down or ctrl+c.",
        validation_alias=AliasChoices("key", "keys", "text"),
    )


define(
    "desktop_key",
    Key,
    "Press a key, or a combination, in the window that has the focus.",
    result=DesktopResult,
    needs="desktop",
)


class DesktopScroll(At):
    direction: Literal["up", "down", "left", "right"] = Field(
        "down", validation_alias=AliasChoices("direction", "scroll_direction")
    )
    amount: int = Field(
        3, ge=1, le=100, description="Notches of the wheel.", validation_alias=AliasChoices("amount", "scroll_amount")
    )


define(
    "desktop_scroll",
    DesktopScroll,
    "Turn the wheel over a place on the desktop.",
    result=DesktopResult,
    needs="desktop",
)


class DesktopDrag(Args):
    start_x: Pixel
    start_y: Pixel
    end_x: Pixel
    end_y: Pixel

    @model_validator(mode="before")
    @classmethod
    def from_pairs(cls, args: Any) -> Any:
        return spread(args, start_coordinate=("startX", "startY"), coordinate=("endX", "endY"))


define(
    "desktop_drag",
    DesktopDrag,
    "Press at one place, move to another, and release.",
    result=DesktopResult,
    needs="desktop",
)


class Exec(Args):
    command: str = Field(min_length=1, max_length=30_000, pattern=r"^[^\x00]*$", description="For bash.")
    timeout: float = Field(30, gt=0, le=600, description="Seconds before it is stopped.")


define(
    "exec",
    Exec,
    "Run a command in /workspace, whose files are the space's. It has no display, and nothing of it runs on after.",
    result=ExecResult,
    needs="desktop",
    runs_code=True,
)

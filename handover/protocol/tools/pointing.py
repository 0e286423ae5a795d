"""The tools that point by coordinates, for canvases, maps and drawings, whose parts have no refs."""

from typing import Annotated, Literal

from pydantic import Field

from handover.protocol.tools.registry import ElementArgs, define

Pixel = Annotated[float, Field(ge=0, le=10_000)]


class MouseMove(ElementArgs):
    x: Pixel
    y: Pixel


class MouseClick(MouseMove):
    button: Literal["left", "right", "middle"] = "left"
    click_count: int = Field(1, ge=1, le=3)


class MouseDrag(ElementArgs):
    start_x: Pixel
    start_y: Pixel
    end_x: Pixel
    end_y: Pixel


define("mouse_click_xy", MouseClick, "Click a point, in the pixels of a screenshot with no target or fullPage.")
define("mouse_move_xy", MouseMove, "Move the pointer to a point of the screenshot.")
define("mouse_drag_xy", MouseDrag, "Drag from one point of the screenshot to another.")

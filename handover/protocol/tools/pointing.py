"""The tools that point by coordinates, for canvases, maps and drawings, whose parts have no refs."""

from typing import Annotated, Literal

from pydantic import Field

from handover.protocol.tools.arguments import ElementArgs
from handover.protocol.tools.registry import ACTS, MOVE, PRESS, InReplay, tool

Pixel = Annotated[float, Field(ge=0, le=10_000)]


@tool("mouse_move_xy", ACTS, "x y", InReplay("Moved the pointer", "Pointed at", MOVE), group="pointer", harmless=True)
class MouseMove(ElementArgs):
    """Move the pointer to a point of the screenshot."""

    x: Pixel
    y: Pixel


@tool("mouse_click_xy", ACTS, "x y", InReplay("Clicked", "Clicked", PRESS), group="pointer")
class MouseClick(MouseMove):
    """Click a point, in the pixels of a screenshot with no target or fullPage."""

    button: Literal["left", "right", "middle"] = "left"
    click_count: int = Field(1, ge=1, le=3)


@tool("mouse_drag_xy", ACTS, "start_x start_y end_x end_y", InReplay("Dragged", "Dragged", PRESS), group="pointer")
class MouseDrag(ElementArgs):
    """Drag from one point of the screenshot to another."""

    start_x: Pixel
    start_y: Pixel
    end_x: Pixel
    end_y: Pixel

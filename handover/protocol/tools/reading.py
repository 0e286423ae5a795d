"""The tools that read a page."""

from typing import Literal

from pydantic import Field

from handover.protocol.tools.registry import ElementArgs, OptionalTarget, Seconds, Text, define
from handover.protocol.tools.results import (
    EvaluateResult,
    ScreenshotResult,
    SnapshotResult,
)

TALLEST_SCREENSHOT, WIDEST_SCREENSHOT = 10_000, 4000


class Reading(ElementArgs):
    target: OptionalTarget = None
    timeout: Seconds = 30


class Snapshot(Reading):
    depth: int | None = Field(None, ge=1, le=1000, description="How many levels of the tree to show.")
    offset: int = Field(0, ge=0, description="`next_offset` of the previous part.")


define(
    "snapshot",
    Snapshot,
    "Read the page, or one element, as a tree with refs. It crosses frames and shadow roots.",
    result=SnapshotResult,
    reads=True,
)


class Screenshot(Reading):
    type: Literal["png", "jpeg"] = "png"
    full_page: bool = Field(False, description=f"The whole page, down to {TALLEST_SCREENSHOT} pixels.")


define(
    "screenshot",
    Screenshot,
    "Take a picture of the page, or of one element. Secret fields show as dots.",
    result=ScreenshotResult,
    reads=True,
)


class Evaluate(Reading):
    function: Text = Field(min_length=1, description="() => …, or (element) => … with a target.")


define(
    "evaluate",
    Evaluate,
    "Run JavaScript in the page, and return its value as JSON.",
    result=EvaluateResult,
    needs="script",
    runs_code=True,
)

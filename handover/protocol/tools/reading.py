"""The tools that read a page."""

from functools import partial
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from handover.protocol.tools.arguments import Args, ElementArgs, OptionalTarget, Seconds, Target, Text
from handover.protocol.tools.registry import ACTS, READS, InReplay, tool
from handover.protocol.tools.results import (
    ConsoleResult,
    EvaluateResult,
    FindResult,
    RequestsResult,
    ScreenshotResult,
    SnapshotResult,
    TextResult,
)

TALLEST_SCREENSHOT, WIDEST_SCREENSHOT = 10_000, 4000
Offset = Annotated[int, Field(ge=0, description="`next_offset` of the previous part.")]
log_tool = partial(tool, despite_dialog=True, group="debugging")


class Reading(ElementArgs):
    target: OptionalTarget = None
    timeout: Seconds = 30


@tool("snapshot", READS, "target", InReplay("Read the page", "Read"), result=SnapshotResult)
class Snapshot(Reading):
    """Read the page, or one element, as a tree with refs. It crosses frames and shadow roots."""

    interactive: bool = Field(False, description="Only what can be operated, with headings and alerts.")
    urls: bool = Field(False, description="Give every link's address.")
    depth: int | None = Field(None, ge=1, le=1000, description="How many levels of the tree to show.")
    offset: Offset = 0


@tool("find", READS, "text", InReplay("Searched the page"), result=FindResult)
class Find(Args):
    """Get only the lines of a new snapshot that match, with their refs. Far shorter than a whole snapshot."""

    text: str | None = Field(
        None, min_length=1, max_length=1000, coerce_numbers_to_str=True, description="In any letter case."
    )
    regex: str | None = Field(None, min_length=1, max_length=1000, description="A pattern. /like this/i ignores case.")
    timeout: Seconds = 30

    @model_validator(mode="after")
    def has_one_query(self) -> Self:
        if (self.text is None) == (self.regex is None):
            raise ValueError("Give either text or regex")
        return self


@tool("read_text", READS, "target", InReplay("Read part of the page", "Read"), result=TextResult)
class ReadText(ElementArgs):
    """Read an element's exact text, with its lines and spaces: code, a table, a field or an editor."""

    target: Target
    offset: Offset = 0


@log_tool("console_messages", READS, "", InReplay("Read the page’s console"), result=ConsoleResult)
class ConsoleMessages(Args):
    """List what the front tab's page has logged, and its uncaught errors."""


@log_tool("network_requests", READS, "", InReplay("Read the list of requests"), result=RequestsResult)
class NetworkRequests(Args):
    """List the front tab's requests for documents and data, with their statuses."""


@tool(
    "screenshot",
    READS,
    "target",
    InReplay("Looked at the page", "Looked at"),
    result=ScreenshotResult,
    mcp_alias="take_screenshot",
)
class Screenshot(Reading):
    """Take a picture of the page, or of one element. Secret fields show as dots."""

    type: Literal["png", "jpeg"] = "png"
    full_page: bool = Field(False, description=f"The whole page, down to {TALLEST_SCREENSHOT} pixels.")
    fit: bool = Field(False, description="Make it small enough for a model. Coordinates are then in its pixels.")
    offset: Offset = 0


@tool(
    "evaluate",
    ACTS,
    "function target",
    InReplay("Ran a script", "Ran a script on"),
    result=EvaluateResult,
    needs="script",
    runs_code=True,
)
class Evaluate(Reading):
    """Run JavaScript in the page, and return its value as JSON."""

    function: Text = Field(min_length=1, description="() => …, or (element) => … with a target.")

"""The tools that move between pages and tabs, wait, or change the window."""

from typing import Literal, Self

from pydantic import Field, model_validator

from handover.protocol.addresses import MAX_URL_LENGTH
from handover.protocol.tools.arguments import Args, OptionalTarget, Seconds, Text
from handover.protocol.tools.registry import ACTS, MOVES, WAITS, InReplay, tool
from handover.protocol.tools.results import NavigateResult, TabsResult


class Loading(Args):
    timeout: Seconds = 30


@tool(
    "navigate", MOVES, "url", InReplay("Opened {address}"), result=NavigateResult, despite_dialog=True, opens_space=True
)
class Navigate(Loading):
    """Open an http or https address in the front tab, even one that hangs or has crashed."""

    url: str = Field(min_length=1, max_length=MAX_URL_LENGTH)


@tool("navigate_back", MOVES, "", InReplay("Went back"))
class NavigateBack(Loading):
    """Go back one page. The history is empty after a person has had the controls."""


@tool("tabs", MOVES, "action index", InReplay("Used the tabs"), result=TabsResult, despite_dialog=True, settles=False)
class Tabs(Loading):
    """List, open, close or select tabs. Popups are tabs too."""

    action: Literal["list", "new", "close", "select"] = "list"
    index: int | None = Field(None, ge=0, description="For select and close. close defaults to the front tab.")
    url: str | None = Field(None, max_length=MAX_URL_LENGTH, description="For new.")


@tool("handle_dialog", ACTS, "accept prompt_text", InReplay("Answered a dialog"), despite_dialog=True)
class HandleDialog(Args):
    """Accept or dismiss the open dialog or permission request, or decline HTTP authentication."""

    accept: bool
    prompt_text: Text | None = None


@tool("wait_for", WAITS, "text", InReplay("Waited for the page", "Waited for"))
class WaitFor(Args):
    """Wait for text to appear or go, for an address, an element or a download, or for some seconds."""

    time: float | None = Field(None, ge=0, le=48, description="Seconds to wait.")
    text: Text | None = Field(None, description="Wait until this text shows, in any frame.")
    text_gone: Text | None = Field(None, description="Wait until this text no longer shows.")
    url: Text | None = Field(None, description="Wait until the address matches this. * stands for any characters.")
    target: OptionalTarget = Field(None, description="Wait until this element shows.")
    download: bool = Field(False, description="Wait until a download since your last action has ended.")
    timeout: Seconds = 30

    @model_validator(mode="after")
    def has_a_condition(self) -> Self:
        if self.time is None and not any([self.text, self.text_gone, self.url, self.target, self.download]):
            raise ValueError("Give time, text, textGone, url, target or download")
        self.timeout = max(self.timeout, self.time or 0)
        return self


@tool("resize", MOVES, "width height", InReplay("Resized the page"), settles=False)
class Resize(Args):
    """Set the size of the page, in pixels, for every tab."""

    width: int = Field(ge=500, le=2560)
    height: int = Field(ge=300, le=1600)

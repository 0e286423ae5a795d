"""The tools that move between pages and tabs, wait, or change the window."""

from typing import Literal, Self

from pydantic import Field, model_validator

from handover.protocol.addresses import MAX_URL_LENGTH
from handover.protocol.tools.registry import Args, OptionalTarget, Seconds, Text, define
from handover.protocol.tools.results import (
    NavigateResult,
    TabsResult,
)


class Loading(Args):
    timeout: Seconds = 30


class Navigate(Loading):
    url: str = Field(min_length=1, max_length=MAX_URL_LENGTH)


define(
    "navigate",
    Navigate,
    "Open an http or https address in the front tab, even one that hangs or has crashed.",
    result=NavigateResult,
    despite_dialog=True,
)


define("navigate_back", Loading, "Go back one page. The history is empty after a person has had the controls.")


class Tabs(Loading):
    action: Literal["list", "new", "close", "select"] = "list"
    index: int | None = Field(None, ge=0, description="For select and close. close defaults to the front tab.")
    url: str | None = Field(None, max_length=MAX_URL_LENGTH, description="For new.")


define("tabs", Tabs, "List, open, close or select tabs. Popups are tabs too.", result=TabsResult, despite_dialog=True)


class HandleDialog(Args):
    accept: bool
    prompt_text: Text | None = None


define(
    "handle_dialog",
    HandleDialog,
    "Accept or dismiss the open dialog or permission request, or decline HTTP authentication.",
    despite_dialog=True,
)


class WaitFor(Args):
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


define(
    "wait_for", WaitFor, "Wait for text to appear or go, for an address, an element or a download, or for some seconds."
)


class Resize(Args):
    width: int = Field(ge=500, le=2560)
    height: int = Field(ge=300, le=1600)


define("resize", Resize, "Set the size of the page, in pixels, for every tab.")

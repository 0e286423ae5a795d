"""The tools that act on a page."""

from typing import Literal

from pydantic import Field

from handover.protocol.tools.arguments import Args, ElementArgs, OptionalTarget, Shape, Target, Text
from handover.protocol.tools.registry import ACTS, MOVE, PRESS, PRESS_OR_EDIT, InReplay, tool
from handover.protocol.tools.results import FormResult, ScrollResult, ValueResult


class OnElement(ElementArgs):
    target: Target


@tool("click", ACTS, "target", InReplay("Clicked", "Clicked", PRESS))
class Click(OnElement):
    """Click an element, once it is visible, enabled and still."""

    double_click: bool = False
    button: Literal["left", "right", "middle"] = "left"
    modifiers: list[Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]] = Field([], max_length=5)


@tool("type", ACTS, "target text", InReplay("Typed", "Typed in", PRESS_OR_EDIT), result=ValueResult)
class Type(OnElement):
    """Replace the text of a field, or of a code or rich-text editor."""

    text: Text
    submit: bool = Field(False, description="Press Enter afterwards.")
    slowly: bool = Field(False, description="Press each key. In a plain field this adds to its text.")


class WithText(OnElement):
    text: Text = Field(min_length=1)


@tool("paste", ACTS, "target text", InReplay("Pasted", "Pasted in", PRESS_OR_EDIT), result=ValueResult, group="editing")
class Paste(WithText):
    """Paste text at the cursor of a field or editor, in place of any selection."""


@tool("select_text", ACTS, "target text", InReplay("Selected text", "Selected text in"), harmless=True, group="editing")
class SelectText(WithText):
    """Select the first place where this text shows in a field, editor or element."""


class FormField(Shape):
    target: Target
    value: Text | bool
    type: Literal["textbox", "checkbox", "radio", "combobox", "slider"] = Field(
        "textbox", description="Not needed: the page says what a field is."
    )
    name: Text | None = Field(None, description="Ignored.")
    element: Text | None = Field(None, description="Ignored.")


@tool(
    "fill_form",
    ACTS,
    "fields",
    InReplay("Filled in a form", "Filled in a form, starting with", PRESS_OR_EDIT),
    result=FormResult,
)
class FillForm(Args):
    """Fill several fields, in order. A checkbox or radio takes true or false; a combobox or radio group, an option."""

    fields: list[FormField] = Field(min_length=1, max_length=100)


@tool(
    "select_option", ACTS, "target values", InReplay("Chose an option", "Chose from", PRESS_OR_EDIT), result=ValueResult
)
class SelectOption(OnElement):
    """Choose from a <select>, a combobox or a listbox."""

    values: list[Text] | Text = Field(description="Each is an option's value or label.")


@tool("press_key", ACTS, "key", InReplay("Pressed a key", "Pressed a key in", PRESS_OR_EDIT))
class PressKey(Args):
    """Press a key, or a combination, in the focused element."""

    key: str = Field(min_length=1, max_length=100, description="Such as a, Enter, ArrowLeft or Control+a.")


@tool("hover", ACTS, "target", InReplay("Moved the pointer", "Pointed at", MOVE), harmless=True)
class Hover(OnElement):
    """Move the pointer over an element."""


@tool("drag", ACTS, "start_target end_target", InReplay("Dragged", "Dragged", PRESS))
class Drag(Args):
    """Drag one element onto another."""

    start_target: str = Field(min_length=1, max_length=2000)
    end_target: str = Field(min_length=1, max_length=2000)
    start_element: Text | None = None
    end_element: Text | None = None


@tool(
    "scroll",
    ACTS,
    "target",
    InReplay("Scrolled", "Scrolled to"),
    result=ScrollResult,
    command_positions="delta_y",
    harmless=True,
)
class Scroll(ElementArgs):
    """Scroll by some pixels: the main pane, or the box under `target`. With only a target, bring it into view."""

    target: OptionalTarget = None
    delta_x: float = Field(0, ge=-100_000, le=100_000, description="Pixels to the right.")
    delta_y: float = Field(0, ge=-100_000, le=100_000, description="Pixels down.")

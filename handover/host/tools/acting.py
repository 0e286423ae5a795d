"""Tools that act on a page."""

from typing import Literal

from playwright.async_api import Error
from pydantic import Field

from handover.errors import Problem, invalid
from handover.host.page.prompts import FILE, Answer
from handover.host.tools.hands import Hands
from handover.host.tools.registry import Args, ElementArgs, OptionalTarget, Shape, Target, Text, tool

KEY_NAMES = (
    *("Enter", "Tab", "Escape", "Backspace", "Delete", "Insert", "Space", "Home", "End", "PageUp", "PageDown"),
    *("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight", "Control", "Shift", "Alt", "Meta"),
)
KEY_SPELLINGS = {name.lower(): name for name in KEY_NAMES} | {
    "ctrl": "Control",
    "cmd": "ControlOrMeta",
    "return": "Enter",
    "esc": "Escape",
    "del": "Delete",
    "up": "ArrowUp",
    "down": "ArrowDown",
    "left": "ArrowLeft",
    "right": "ArrowRight",
}


class OnElement(ElementArgs):
    target: Target


class Click(OnElement):
    double_click: bool = False
    button: Literal["left", "right", "middle"] = "left"
    modifiers: list[Literal["Alt", "Control", "ControlOrMeta", "Meta", "Shift"]] = Field([], max_length=5)


@tool()
async def click(hands: Hands, args: Click) -> None:
    """Click an element, once it is visible, enabled and still."""
    element = await hands.locate(args.target)
    with hands.tolerating_a_closing_tab():
        press = element.dblclick if args.double_click else element.click
        await press(button=args.button, modifiers=args.modifiers or None, timeout=args.timeout * 1000)


class Type(OnElement):
    text: Text
    submit: bool = Field(False, description="Press Enter afterwards.")
    slowly: bool = Field(False, description="Press each key, adding to what the field holds.")


@tool(name="type")
async def type_text(hands: Hands, args: Type) -> None:
    """Replace the text of a field."""
    element, timeout = await hands.locate(args.target), args.timeout * 1000
    if args.slowly:
        await element.press_sequentially(args.text, delay=20, timeout=timeout)
    else:
        await element.fill(args.text, timeout=timeout)
    if args.submit:
        with hands.tolerating_a_closing_tab():
            await element.press("Enter", timeout=timeout)


class FormField(Shape):
    target: Target
    value: Text | bool
    type: Literal["textbox", "checkbox", "radio", "combobox", "slider"] = "textbox"
    name: Text | None = Field(None, description="The field in words. Accepted and ignored.")
    element: Text | None = Field(None, description="The same.")


class FillForm(Args):
    fields: list[FormField] = Field(min_length=1, max_length=100)


@tool()
async def fill_form(hands: Hands, args: FillForm) -> None:
    """Fill several fields, in order. A checkbox or radio takes true or false; a combobox, an option."""
    elements, timeout = [await hands.locate(field.target) for field in args.fields], args.timeout * 1000
    for number, field in enumerate(args.fields):
        if field.type in ("checkbox", "radio") and str(field.value).lower() not in ("true", "false"):
            raise invalid(f"fields.{number}.value", f"A {field.type} takes true or false")
    for number, (field, element) in enumerate(zip(args.fields, elements, strict=True)):
        try:
            if field.type in ("checkbox", "radio") or isinstance(field.value, bool):
                await element.set_checked(str(field.value).lower() == "true", timeout=timeout)
            elif field.type == "combobox":
                await element.select_option(field.value, timeout=timeout)
            else:
                await element.fill(field.value, timeout=timeout)
        except Error as error:
            error.add_note(f"At fields.{number}; the fields before it were filled.")
            raise


class SelectOption(OnElement):
    values: list[Text] | Text = Field(description="Each is an option's value or label.")


@tool()
async def select_option(hands: Hands, args: SelectOption) -> None:
    """Choose from a <select>."""
    await (await hands.locate(args.target)).select_option(args.values, timeout=args.timeout * 1000)


class PressKey(Args):
    key: str = Field(min_length=1, max_length=100, description="Such as a, Enter, ArrowLeft or Control+a.")


@tool()
async def press_key(hands: Hands, args: PressKey) -> None:
    """Press a key, or a combination, in the focused element."""
    keyboard = (await hands.page()).keyboard
    if len(args.key) == 1:
        await keyboard.type(args.key)
        return
    with hands.tolerating_a_closing_tab():
        await keyboard.press("+".join(KEY_SPELLINGS.get(k.strip().lower(), k.strip()) for k in args.key.split("+")))


@tool()
async def hover(hands: Hands, args: OnElement) -> None:
    """Move the pointer over an element."""
    await (await hands.locate(args.target)).hover(timeout=args.timeout * 1000)


class Drag(Args):
    start_target: str = Field(min_length=1, max_length=2000)
    end_target: str = Field(min_length=1, max_length=2000)
    start_element: Text | None = None
    end_element: Text | None = None


@tool()
async def drag(hands: Hands, args: Drag) -> None:
    """Drag one element onto another."""
    start, end = await hands.locate(args.start_target), await hands.locate(args.end_target)
    await start.drag_to(end, steps=5, timeout=args.timeout * 1000)


class Scroll(ElementArgs):
    target: OptionalTarget = None
    delta_x: float = Field(0, ge=-100_000, le=100_000, description="Pixels to the right.")
    delta_y: float = Field(0, ge=-100_000, le=100_000, description="Pixels down.")


@tool()
async def scroll(hands: Hands, args: Scroll) -> None:
    """Scroll by some pixels: the page, or the box under `target`. With only a target, bring it into view."""
    page, timeout = await hands.page(), args.timeout * 1000
    if not args.delta_x and not args.delta_y:
        if not args.target:
            raise invalid("deltaY", "Give deltaY, deltaX or a target")
        await (await hands.locate(args.target)).scroll_into_view_if_needed(timeout=timeout)
        return
    if args.target:
        await (await hands.locate(args.target)).hover(timeout=timeout)
    else:
        await page.mouse.move(*await page.evaluate("[innerWidth / 2, innerHeight / 2]"))
    await page.mouse.wheel(args.delta_x, args.delta_y)
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


class FileUpload(ElementArgs):
    paths: list[Text] = Field([], max_length=50, description="Ids or names of this space's files. None cancels.")
    target: OptionalTarget = Field(None, description="What to click to open the file chooser, if none is open.")


@tool()
async def file_upload(hands: Hands, args: FileUpload) -> None:
    """Give files to the open file chooser. Only this space's own files can be given."""
    prompts = hands.browser.prompts
    files = [hands.browser.files.find(path) for path in args.paths]
    if args.target:
        prompts.dismiss_all_but_blocking()
        element = await hands.locate(args.target)
        if await element.count() == 1 and not await element.is_visible():
            # Sites hide the real input behind a button of their own.
            await element.dispatch_event("click", timeout=args.timeout * 1000)
        else:
            await element.click(timeout=args.timeout * 1000)
        await hands.until(lambda: prompts.current)
    if (prompt := prompts.current) is None or prompt.kind != FILE:
        raise Problem("tool_failed", "No file chooser is open. Give the file input as target.")
    if len(files) > 1 and not prompt.details["multiple"]:
        raise invalid("paths", "This file input takes one file")
    if reply := prompts.answer(prompt, Answer(accept=True, files=files)):
        await reply

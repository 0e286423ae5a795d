"""Tools that act on a page."""

from playwright.async_api import Error

from handover.host.page.prompts import FILE, Answer
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.errors import Problem, invalid
from handover.protocol.tools.acting import (
    Click,
    Drag,
    FileUpload,
    FillForm,
    OnElement,
    PressKey,
    Scroll,
    SelectOption,
    Type,
)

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


@implements("click")
async def click(context: ToolContext, args: Click) -> None:
    element = await context.locate(args.target)
    with context.tolerating_a_closing_tab():
        press = element.dblclick if args.double_click else element.click
        await press(button=args.button, modifiers=args.modifiers or None, timeout=args.timeout * 1000)


@implements("type")
async def type_text(context: ToolContext, args: Type) -> None:
    element, timeout = await context.locate(args.target), args.timeout * 1000
    if args.slowly:
        await element.press_sequentially(args.text, delay=20, timeout=timeout)
    else:
        await element.fill(args.text, timeout=timeout)
    if args.submit:
        with context.tolerating_a_closing_tab():
            await element.press("Enter", timeout=timeout)


@implements("fill_form")
async def fill_form(context: ToolContext, args: FillForm) -> None:
    elements, timeout = [await context.locate(field.target) for field in args.fields], args.timeout * 1000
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


@implements("select_option")
async def select_option(context: ToolContext, args: SelectOption) -> None:
    await (await context.locate(args.target)).select_option(args.values, timeout=args.timeout * 1000)


@implements("press_key")
async def press_key(context: ToolContext, args: PressKey) -> None:
    keyboard = (await context.page()).keyboard
    if len(args.key) == 1:
        await keyboard.type(args.key)
        return
    with context.tolerating_a_closing_tab():
        await keyboard.press("+".join(KEY_SPELLINGS.get(k.strip().lower(), k.strip()) for k in args.key.split("+")))


@implements("hover")
async def hover(context: ToolContext, args: OnElement) -> None:
    await (await context.locate(args.target)).hover(timeout=args.timeout * 1000)


@implements("drag")
async def drag(context: ToolContext, args: Drag) -> None:
    start, end = await context.locate(args.start_target), await context.locate(args.end_target)
    await start.drag_to(end, steps=5, timeout=args.timeout * 1000)


@implements("scroll")
async def scroll(context: ToolContext, args: Scroll) -> None:
    page, timeout = await context.page(), args.timeout * 1000
    if not args.delta_x and not args.delta_y:
        if not args.target:
            raise invalid("deltaY", "Give deltaY, deltaX or a target")
        await (await context.locate(args.target)).scroll_into_view_if_needed(timeout=timeout)
        return
    if args.target:
        await (await context.locate(args.target)).hover(timeout=timeout)
    else:
        await page.mouse.move(*await page.evaluate("[innerWidth / 2, innerHeight / 2]"))
    await page.mouse.wheel(args.delta_x, args.delta_y)
    await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")


@implements("file_upload")
async def file_upload(context: ToolContext, args: FileUpload) -> None:
    prompts = context.browser.prompts
    files = [context.browser.files.find(path) for path in args.paths]
    if args.target:
        prompts.dismiss_non_blocking()
        element = await context.locate(args.target)
        if await element.count() == 1 and not await element.is_visible():
            # Sites hide the real input behind a button of their own.
            await element.dispatch_event("click", timeout=args.timeout * 1000)
        else:
            await element.click(timeout=args.timeout * 1000)
        await context.until(lambda: prompts.current)
    if (prompt := prompts.current) is None or prompt.kind != FILE:
        raise Problem("tool_failed", "No file chooser is open. Give the file input as target.")
    if len(files) > 1 and not prompt.details["multiple"]:
        raise invalid("paths", "This file input takes one file")
    if reply := prompts.answer(prompt, Answer(accept=True, files=files)):
        await reply

"""Tools that press keys, and put text into fields and editors."""

import re
import time

from playwright.async_api import Locator

from handover.host.tools.acting.values import dates
from handover.host.tools.acting.values.holding import Difference, Entry, differences, report_value, spell, watch
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import (
    Description,
    ask,
    ask_frames,
    call_in,
    confirm_record,
    describe,
    part,
    require_text_field,
    usable_field,
)
from handover.host.tools.runner import implements
from handover.host.tools.settling import after_painting
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.tools.acting import Paste, PressKey, SelectText, Type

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
NOT_SUBMITTED = "The field holds {!r} instead. Type what it takes, or send it as it is with press_key."
KEY_DELAY_MS = 20
LATE_PASTE_SECONDS = 2  # All of it is waited only if the paste changes nothing that shows.
DRAWN_SPACE = re.compile(r"[\s·→\u200c\uffeb]")  # Monaco draws the spaces of a selection as marks, a moment later.


@implements("press_key")
async def press_key(context: ToolContext, args: PressKey) -> None:
    keyboard = (await context.page()).keyboard
    if len(args.key) == 1:
        await keyboard.type(args.key)
        return
    with context.tolerating_a_closing_tab():
        await keyboard.press("+".join(KEY_SPELLINGS.get(k.strip().lower(), k.strip()) for k in args.key.split("+")))


@implements("type")
async def type_text(context: ToolContext, args: Type) -> Json:
    element, entry = await context.locate(args.target), Entry(args.text)
    field = await (describe(element, context.timeout) if args.slowly else usable_field(context, element))
    if not args.slowly or field.type in dates.FIELDS:  # The keys that a date takes depend on the browser's language.
        await set_text(context, element, field, entry)
    elif field.kind == "editor":
        await type_in_editor(context, element, await usable_field(context, element), entry)
    else:
        text = await spell(context, element, field, entry)
        await confirm_record(context)
        if field.takes_text:
            entry.before = await watch(context, element, entry)
            await ask(element, "focusAfterText", timeout=context.timeout)
        await element.press_sequentially(text, delay=KEY_DELAY_MS, timeout=context.timeout)
    if args.submit:
        return await submit(context, element, field, entry)
    report_value(context, entry)
    return {}


async def submit(context: ToolContext, element: Locator, field: Description, entry: Entry) -> Json:
    """Press Enter, unless that would send something else than the text."""
    await after_painting(context)  # A mask may rewrite the field a moment after the typing.
    found = await value_to_send(context, entry, "The text was typed, but Enter was not pressed.")
    if field.kind == "editor":
        with context.tolerating_a_closing_tab():
            await element.page.keyboard.press("Enter")
    elif await is_held_back_at_enter(context, element, entry):
        found = await value_to_send(context, entry, "The page changed the text at Enter, so its form was held back.")
        with context.tolerating_a_closing_tab():
            await element.press("Enter", timeout=context.timeout)

    async def value() -> Json:
        """A page that sends without a form cannot be held back. One that empties the field has only taken the text."""
        late = (await differences(context, [entry])).get(entry.token)
        return {"value": late.value} if late and late.value else {}

    context.afterwards = value
    return {"value": found.value} if found else {}


async def value_to_send(context: ToolContext, entry: Entry, progress: str) -> Difference | None:
    found = (await differences(context, [entry], patience=context.seconds_left / 2)).get(entry.token)
    if found and found.is_loss:
        context.target, context.progress = "", progress
        raise Problem("tool_failed", NOT_SUBMITTED.format(found.value), value=found.value)
    return found


async def is_held_back_at_enter(context: ToolContext, element: Locator, entry: Entry) -> bool:
    """Press Enter. That fires `change` before it sends the form, which is held back if the page rewrites the field."""
    frames = context.browser.probe.frames(await context.browser.tabs.front())
    try:
        for frame in frames:
            call_in(context, frame, "guardSubmit", entry.token)
        with context.tolerating_a_closing_tab():
            await element.press("Enter", timeout=context.timeout)
        async for was_held in ask_frames(context, "wasSubmitHeld", entry.token, patience=context.seconds_left / 2):
            if was_held is not None or not entry.token:
                return bool(was_held)
        return False
    finally:
        for frame in frames:
            call_in(context, frame, "endSubmitGuard")


async def set_text(context: ToolContext, element: Locator, field: Description, entry: Entry) -> None:
    require_text_field(field)
    text = await spell(context, element, field, entry)
    context.note_action()
    if field.kind != "editor":
        await replace_in_field(context, element, entry)
        return
    if not field.is_part:
        await watch(context, element, entry)
    # An editor indents what is typed, and closes its brackets. It takes what is pasted as it is.
    await select_all(context, element, field)
    if text:
        await paste_into(context, element, field, text)
    else:
        await element.page.keyboard.press("Backspace")


async def replace_in_field(context: ToolContext, element: Locator, entry: Entry) -> None:
    # `fill` would repeat the checks that the caller has made, at the cost of four more round trips.
    before = await ask(element, "selectPlainField", entry.new_token(), timeout=context.timeout)
    if not before or not entry.spelled:
        await element.fill(entry.spelled, timeout=context.timeout)
        return
    await element.page.keyboard.insert_text(entry.spelled)
    # An input mask may work out what was typed by comparing the field with its old text, and get that wrong. A field
    # that is empty now may have taken the text elsewhere, as a list of tags does, and must not get it twice.
    found = before == "filled" and (await differences(context, [entry])).get(entry.token)
    if found and found.is_loss and found.value and await element.count() == 1:
        for text in ("", entry.spelled):
            await element.fill(text, timeout=context.timeout)


async def type_in_editor(context: ToolContext, element: Locator, field: Description, entry: Entry) -> None:
    """Real keys, for the suggestions that an editor shows. Whatever the editor added to them is then put right."""
    await set_text(context, element, field, Entry(""))
    await element.page.keyboard.type(await spell(context, element, field, entry), delay=KEY_DELAY_MS)
    await after_painting(context)
    if not field.is_part and await text_of_editor(context, element) != entry.given:
        await set_text(context, element, field, entry)


async def select_all(context: ToolContext, element: Locator, field: Description) -> None:
    await ask(element, "focus", timeout=context.timeout)
    if field.is_part:
        await ask(element, "selectContents", timeout=context.timeout)
    else:
        await after_painting(context)
        await element.page.keyboard.press("ControlOrMeta+a")
    await after_painting(context)  # An editor learns of its focus and selection from events that come later.


async def paste_into(context: ToolContext, element: Locator, field: Description, text: str) -> None:
    async def shown() -> str:
        return DRAWN_SPACE.sub("", await text_of_editor(context, element))

    before = await shown() if field.pastes_late else None
    if not await ask(element, "paste", text.replace("\r\n", "\n"), timeout=context.timeout):
        await element.page.keyboard.insert_text(text)
    elif before is not None:
        gives_up_at = time.monotonic() + min(LATE_PASTE_SECONDS, context.seconds_left / 2)
        while await shown() == before and time.monotonic() < gives_up_at:
            await after_painting(context)


async def text_of_editor(context: ToolContext, element: Locator) -> str:
    return await ask(part(element, "editor"), "text", timeout=context.timeout)


@implements("paste")
async def paste(context: ToolContext, args: Paste) -> None:
    element, entry = await context.locate(args.target), Entry(args.text, is_paste=True)
    field = await usable_field(context, element)
    report_value(context, entry)
    if field.type in dates.FIELDS:  # It has no cursor.
        await set_text(context, element, field, entry)
        return
    text = await spell(context, element, field, entry)
    if field.takes_text:
        await watch(context, element, entry)
    await ask(element, "focus", timeout=context.timeout)
    await after_painting(context)
    # A grid or a canvas has no text field, but may handle the event.
    if not field.takes_text and not await ask(element, "paste", text, timeout=context.timeout):
        require_text_field(field)
    context.note_action()
    if field.takes_text:
        await paste_into(context, element, field, text)


@implements("select_text")
async def select_text(context: ToolContext, args: SelectText) -> None:
    element = await context.locate(args.target)
    if (await describe(element, context.timeout)).secret:
        raise Problem("tool_failed", "The text of a secret field cannot be selected. Replace it with type.")
    if not (found := await ask(element, "selectText", args.text, timeout=context.timeout)):
        raise Problem("tool_failed", "That text does not show in the target. See what does with read_text.")
    if found is not True:  # Monaco has a selection of its own, which only a pointer or keys can set.
        editor, (start, end) = part(element, "editor"), found
        await editor.click(position=start, timeout=context.timeout)
        await editor.click(position=end, modifiers=["Shift"], timeout=context.timeout)
    await after_painting(context)

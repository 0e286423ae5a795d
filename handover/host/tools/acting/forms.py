"""Tools that fill in a form, and choose from its lists."""

import asyncio

from playwright.async_api import Locator

from handover.host.tools.acting.typing import set_text
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import POLL_SECONDS, WRONG_KIND, Description, ask, part, usable_field
from handover.host.tools.runner import implements
from handover.host.tools.settling import after_painting, settle
from handover.protocol.errors import Problem, invalid
from handover.protocol.tools.acting import FillForm, FormField, SelectOption

TICKS = dict.fromkeys(("true", "yes", "on", "1", "checked"), True) | dict.fromkeys(
    ("false", "no", "off", "0", "unchecked"), False
)
# A call stops waiting for an option this long before its time is up, so that it can still say which there are.
LISTING_SECONDS = 0.2


@implements("fill_form")
async def fill_form(context: ToolContext, args: FillForm) -> None:
    for number, entry in enumerate(args.fields):
        await context.locate(entry.target)  # A stale ref is refused before anything is filled.
        if entry.type == "checkbox":
            as_tick(entry.value, number)
    for number, entry in enumerate(args.fields):
        context.progress = f"At fields.{number}{'; the fields before it were filled' if number else ''}."
        await fill(context, await context.locate(entry.target), entry, number)
    context.progress = ""


async def fill(context: ToolContext, element: Locator, entry: FormField, number: int) -> None:
    field, value = await usable_field(context, element), entry.value
    text = str(value).lower() if isinstance(value, bool) else value
    context.browser.secrets.note_given(text)
    # "Yes" and "No" may be the labels of two radios, so a label is looked for before they are taken for a tick.
    is_label = field.kind == "radio" and text.lower() not in ("true", "false")
    if field.kind == "radiogroup" or (is_label and (text.lower() not in TICKS or await has(context, element, text))):
        await find_option(context, element, text)
        await tick(context, part(element, "option", text), True)
    elif field.kind in ("checkbox", "radio"):
        await tick(context, element, as_tick(value, number))
    elif field.kind == "select" or (field.kind == "combobox" and (entry.type == "combobox" or not field.takes_text)):
        await choose(context, element, field, [text])
    elif field.kind == "combobox":
        await fill_combobox(context, element, field, text)
    else:
        await set_text(context, element, field, text)


def as_tick(value: str | bool, number: int) -> bool:
    if (ticked := TICKS.get(str(value).strip().lower())) is None:
        raise invalid(f"fields.{number}.value", "A checkbox or radio takes true or false")
    return ticked


async def tick(context: ToolContext, element: Locator, ticked: bool) -> None:
    """Sites often hide the real box behind a label of their own, which is then the thing to click."""
    if await element.is_checked(timeout=context.timeout) != ticked:
        await part(element, "clickable").set_checked(ticked, timeout=context.timeout)


async def fill_combobox(context: ToolContext, element: Locator, field: Description, text: str) -> None:
    """A text box with suggestions. The one that matches is chosen, and with none the text stays, as in a search box."""
    if field.read_only:
        await choose(context, element, field, [text])
        return
    await ask(element, "prepareToOpen", timeout=context.timeout)
    await set_text(context, element, field, text)
    await settle(context)
    await after_painting(context)
    if await has(context, element, text):
        await part(element, "option", text).click(timeout=context.timeout)


@implements("select_option")
async def select_option(context: ToolContext, args: SelectOption) -> None:
    element = await context.locate(args.target)
    values = [args.values] if isinstance(args.values, str) else args.values
    await choose(context, element, await usable_field(context, element), values)


async def choose(context: ToolContext, element: Locator, field: Description, values: list[str]) -> None:
    if field.kind == "select":
        indexes = [await find_option(context, element, value) for value in values]
        context.note_action()
        await element.select_option(index=indexes, timeout=context.timeout)
        return
    if field.kind != "combobox":
        raise Problem("tool_failed", f"{WRONG_KIND} Click it, and then click the option in a new snapshot.")
    for value in values:
        if not await ask(element, "prepareToOpen", timeout=context.timeout):
            await element.click(timeout=context.timeout)
            await after_painting(context)
        if not await has(context, element, value) and await ask(element, "searchIsFocused", timeout=context.timeout):
            context.browser.secrets.note_given(value)
            await element.page.keyboard.press("ControlOrMeta+a")
            await element.page.keyboard.type(value)
        await find_option(context, element, value)
        if await (option := part(element, "option", value)).get_attribute("aria-checked") != "true":
            await option.click(timeout=context.timeout)
        await after_painting(context)


async def has(context: ToolContext, element: Locator, value: str) -> bool:
    return await ask(element, "optionIndex", value, timeout=context.timeout) is not None


async def find_option(context: ToolContext, element: Locator, value: str) -> int:
    """The option's place in the list. A page may still be filling the list, so this waits for it."""
    while (index := await ask(element, "optionIndex", value, timeout=context.timeout)) is None:
        if context.seconds_left < LISTING_SECONDS:
            names = [] if context.has_read_limit else await ask(element, "optionNames", timeout=LISTING_SECONDS * 1000)
            listed = ", ".join(repr(context.browser.secrets.in_text(name)[:80]) for name in names)
            advice = f"It has {listed}." if names else "Take a snapshot to see its options."
            raise Problem("tool_failed", f"The list has no such option. {advice}")
        await asyncio.sleep(POLL_SECONDS)
    return int(index)

"""Tools that fill in a form, and choose from its lists."""

import asyncio

from playwright.async_api import Locator

from handover.host.tools.acting.aiming import click_on
from handover.host.tools.acting.typing import set_text
from handover.host.tools.acting.values.holding import Entry, differences, report_value, watch
from handover.host.tools.context import REF, ToolContext
from handover.host.tools.elements import POLL_SECONDS, WRONG_KIND, Description, ask, ask_frames, part, usable_field
from handover.host.tools.runner import implements
from handover.host.tools.settling import after_painting, settle
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.acting import FillForm, FormField, SelectOption

TICKS = dict.fromkeys(("true", "yes", "on", "1", "checked"), True) | dict.fromkeys(
    ("false", "no", "off", "0", "unchecked"), False
)
# A call stops waiting for an option this long before its time is up, so that it can still say which there are.
LISTING_SECONDS = 0.2


@implements("fill_form")
async def fill_form(context: ToolContext, args: FillForm) -> None:
    for number, field in enumerate(args.fields):
        if REF.fullmatch(field.target.strip()):
            await context.locate(field.target)  # A stale ref is refused before anything is filled.
        if field.type == "checkbox":
            as_tick(field.value, number)
    entries: dict[str, Entry] = {}
    doubts = ""
    for number, field in enumerate(args.fields):
        context.progress = f"At fields.{number}{'; the fields before it were filled' if number else ''}.{doubts}"
        text = str(field.value).lower() if isinstance(field.value, bool) else field.value
        entries[field.target] = entry = Entry(text, f"fields.{number}.value")
        await fill(context, await context.locate(field.target), field, entry, number)
        async for is_here in ask_frames(context, "leaveField", entry.token, field is args.fields[-1]):
            if is_here or not entry.token:
                break
        # A later field may fail, and then there is no result to say this.
        if any(each.is_loss for each in (await differences(context, [entry])).values()):
            doubts += f" fields.{number} does not hold what it was given."
    context.progress = ""

    async def values() -> Json:
        found = await differences(context, list(entries.values()))
        held = {target: found[each.token].value for target, each in entries.items() if each.token in found}
        return {"values": held} if held else {}

    context.afterwards = values


async def fill(context: ToolContext, element: Locator, asked: FormField, entry: Entry, number: int) -> None:
    field, text = await usable_field(context, element), entry.given
    context.browser.secrets.note_given(text)
    # "Yes" and "No" may be the labels of two radios, so a label is looked for before they are taken for a tick.
    is_label = field.kind == "radio" and text.lower() not in ("true", "false")
    if field.kind == "radiogroup" or (is_label and (text.lower() not in TICKS or await has(context, element, text))):
        await find_option(context, element, text)
        await tick(context, part(element, "option", text), entry, True)
    elif field.kind in ("checkbox", "radio"):
        await tick(context, part(element, "control"), entry, as_tick(asked.value, number))
    elif field.kind == "select" or (field.kind == "combobox" and (asked.type == "combobox" or not field.takes_text)):
        await choose(context, element, field, [text], entry)
    elif field.kind == "combobox":
        await fill_combobox(context, element, field, entry)
    else:
        await set_text(context, element, field, entry)


def as_tick(value: str | bool, number: int) -> bool:
    if (ticked := TICKS.get(str(value).strip().lower())) is None:
        raise invalid(f"fields.{number}.value", "A checkbox or radio takes true or false")
    return ticked


async def tick(context: ToolContext, box: Locator, entry: Entry, ticked: bool) -> None:
    entry.expect(str(ticked).lower())
    if (await watch(context, box, entry) == "true") == ticked:
        return
    await click_on(context, box)
    if await differences(context, [entry]):
        await settle(context)  # Some pages ask their server first.
        await after_painting(context)
        if await differences(context, [entry]):
            raise Problem("tool_failed", "Clicking the target did not change its state.")


async def fill_combobox(context: ToolContext, element: Locator, field: Description, entry: Entry) -> None:
    """A text box with suggestions. The one that matches is chosen, and with none the text stays, as in a search box."""
    if field.read_only:
        await choose(context, element, field, [entry.given], entry)
        return
    await ask(element, "prepareToOpen", timeout=context.timeout)
    await set_text(context, element, field, entry)
    await settle(context)
    await after_painting(context)
    if await has(context, element, entry.given):
        await pick(context, element, entry.given)
        entry.token = ""  # Many widgets show the choice beside their text box, and empty that.


@implements("select_option")
async def select_option(context: ToolContext, args: SelectOption) -> None:
    element, entry = await context.locate(args.target), Entry("")
    values = [args.values] if isinstance(args.values, str) else args.values
    await choose(context, element, await usable_field(context, element), values, entry)
    report_value(context, entry)


async def choose(context: ToolContext, element: Locator, field: Description, values: list[str], entry: Entry) -> None:
    if field.kind == "select":
        indexes = [await find_option(context, element, value) for value in values]
        if len(set(indexes)) > 1 and field.type != "select-multiple":
            raise invalid("values", "This list takes one option")
        entry.expect(await ask(element, "optionLabels", indexes, timeout=context.timeout))
        await watch(context, element, entry)
        context.note_action()
        await element.select_option(index=indexes, timeout=context.timeout)
        return
    if field.kind != "combobox":
        raise Problem("tool_failed", f"{WRONG_KIND} Click it, and then click the option in a new snapshot.")
    for value in values:
        if not await ask(element, "prepareToOpen", timeout=context.timeout):
            await click_on(context, element)
            await after_painting(context)
        if not await has(context, element, value) and await ask(element, "searchIsFocused", timeout=context.timeout):
            context.browser.secrets.note_given(value)
            await element.page.keyboard.press("ControlOrMeta+a")
            await element.page.keyboard.type(value)
        await find_option(context, element, value)
        await pick(context, element, value)


async def pick(context: ToolContext, element: Locator, value: str) -> None:
    """In a list that takes several options, a click on a chosen one takes it out. Not every such list says so."""
    if (before := await ask(element, "optionState", value, timeout=context.timeout)) == "chosen":
        return
    await click_on(context, option := part(element, "option", value))
    await after_painting(context)
    may_be_out = before == "marked" and await element.count() == 1
    if may_be_out and await ask(element, "optionState", value, timeout=context.timeout) == "unmarked":
        await click_on(context, option)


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

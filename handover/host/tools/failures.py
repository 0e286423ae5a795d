"""Why a tool failed, and what to do next.

The cause is looked for in the page as it is now. Playwright's own words are the last resort. They are never passed on,
because its call log quotes the page and the typed text.
"""

import asyncio
import contextlib
import re

from playwright.async_api import Error, Locator

from handover.host.cdp import CdpError
from handover.host.egress import certificates
from handover.host.page import health
from handover.host.page.secrets.masking import cut_urls
from handover.host.page.tabs import Tab
from handover.host.tools.context import REF, ToolContext
from handover.host.tools.elements import WRONG_KIND, ask, describe
from handover.host.tools.refs import AnotherRecord, Place
from handover.host.tools.snapshots.lines import shortened
from handover.host.tools.snapshots.taking import line_for, only, snapshots_of
from handover.protocol.addresses import without_query
from handover.protocol.errors import Problem, invalid

ANSWER_SECONDS = 0.4
LOOKING_SECONDS = 2
MAX_LISTED = 5
LONGEST_ROW = 600

# The first that matches explains the failure.
CAUSES = {
    r"has been closed|page has closed": "The tab closed. List the tabs to see what is left.",
    r"ERR_UNSAFE_PORT": "Chromium does not open pages on that port.",
    r"ERR_ABORTED|interrupted by another": "The page did not load, or went elsewhere. Take a snapshot.",
    r"ERR_\w+": "The page did not load ({}). Check the address, or try again later.",
    r"is not an? <|cannot be filled|Not a checkbox|not an HTMLInput": WRONG_KIND,
    r"Malformed value|Cannot type text into": "The field does not take a value in that form.",
    r"did not change its state|Cannot uncheck": "Clicking the target did not change its state.",
    r"option being selected is not enabled": "That option is disabled. Choose another.",
    r"intercepts pointer events|is inert": "Another element covers the target. Take a snapshot, and close it.",
    r"outside of the viewport": "The target is not visible. Open the part of the page that holds it.",
    r"is not stable": "The target keeps moving. Wait for it to settle, or click it with mouse_click_xy.",
    r"context was destroyed": "The page went elsewhere meanwhile. Take a snapshot.",
}
BAD_SELECTOR = re.compile(
    r"while parsing|Unknown engine|not a valid (selector|XPath)|Malformed selector|InvalidSelector"
)


async def explain(error: Exception, context: ToolContext) -> Problem:
    text = str(error)
    if BAD_SELECTOR.search(text):
        return invalid("target", "Neither a ref nor a Playwright selector. Use a ref from a snapshot")
    if "Unknown key" in text:
        return invalid("key", "Not a key. Write a character, or a name such as Enter, ArrowLeft or Control+a")
    if "crashed" in text or "closed" in text:
        await context.browser.crashes.until_replaced()
    if "net::" not in text and (cause := await state_of_page(context)):
        return Problem("tool_failed", cause)
    # Once the action has been sent, the target may be gone because the action worked.
    if context.target and (context.progress or not context.has_acted) and "has been closed" not in text:
        with contextlib.suppress(Error, CdpError, TimeoutError):
            context.seconds += LOOKING_SECONDS
            if cause := await asyncio.wait_for(state_of_target(context), LOOKING_SECONDS):
                return Problem("tool_failed", cause)
    tab, code = await context.browser.tabs.front(), re.search(r"net::(\w+)", text)
    if code and (cause := certificates.explain(code[1], tab.url)):
        return Problem("tool_failed", cause)
    for pattern, cause in CAUSES.items():
        if match := re.search(pattern, text):
            return Problem("tool_failed", cause.format(match[0]))
    if isinstance(error, TimeoutError) or "Timeout" in text:
        return Problem("tool_failed", "The page did not respond in time. Try a longer timeout, or open it again.")
    return Problem("tool_failed", "The page did not allow that. Take a snapshot to see its state.")


def crash(context: ToolContext, tab: Tab) -> str:
    url = context.browser.secrets.in_url(without_query(tab.crashed_at) or tab.crashed_at[:100])
    if tab.crash_cause:
        context.browser.allowance.take_news()  # This says the same.
        return f"{tab.crash_cause} That was {url}, and what was entered in it is lost. Go on with navigate."
    return f"The page at {url} crashed, and what was entered in it is lost. Open it again with navigate."


async def state_of_page(context: ToolContext) -> str:
    """What keeps the front page from working, if anything does."""
    browser, tab = context.browser, await context.browser.tabs.front()
    if tab.crashed_at:
        return crash(context, tab)
    if tab.departing:
        return "The page is still loading: the site has not answered. Wait with wait_for, or leave it with navigate."
    if not await health.answers(browser.tabs.target_by_id(tab.id), ANSWER_SECONDS):
        if browser.prompts.dialog_open:
            return "A dialog in another tab has stopped this page. Select that tab with tabs, and answer it."
        return (
            "The page did not respond: its script is busy, or in an endless loop. Wait with wait_for. If it stays so,"
            " navigate replaces the tab, and tabs can close it."
        )
    if tab.parsing and not context.target:
        return "The page is still loading, and nothing of it shows yet. Wait with wait_for, or leave it with navigate."
    return ""


async def state_of_target(context: ToolContext) -> str:
    found = await context.matches(context.target)
    if (count := sum(each.number for each in found)) > 1:
        first = [each.elements.nth(place) for each in found for place in range(min(each.number, MAX_LISTED))]
        return await several(context, first[:MAX_LISTED], count)
    if count == 0:
        if REF.fullmatch(context.target):
            raise Problem("stale_ref", "That element is no longer on the page.")
        if (await context.browser.tabs.front()).parsing:
            return "Nothing matches the target, and the page is still loading. Wait for the target with wait_for."
        return "Nothing matches the target. Use find or a snapshot, and use a ref."
    element = found[0].elements
    field = await describe(element, context.timeout)
    if not field.shown:
        return "The target is not visible. Open the part of the page that holds it."
    if field.disabled or (field.read_only and field.kind in ("text", "editor")):
        return "The target is disabled or read-only. Something else must be done first, or a click may open its picker."
    return await covered(context, element) if await ask(element, "cover", timeout=context.timeout) else ""


async def several(context: ToolContext, first: list[Locator], count: int) -> str:
    cause = f"The target matches several elements: {count}."
    if context.has_read_limit:
        return f"{cause} Take a snapshot and use one ref."
    places = [await ask(element, "place", timeout=context.timeout) for element in first]
    listed = [await line_for(context, Place(*place)) for place in places]
    return f"{cause} Use one of them: {'; '.join(listed)}{'; …' if count > MAX_LISTED else '.'}"


async def covered(context: ToolContext, element: Locator) -> str:
    if context.has_read_limit:
        return "Another element covers the target. Take a snapshot, and close what is in the way."
    if not (cover := await ask(element, "cover", timeout=context.timeout)):
        return ""
    label = cover["label"] and f'"{cover["label"]}"'
    name = context.browser.secrets.in_text(" ".join(filter(None, [cover["role"], f"<{cover['tag']}>", label])))[:200]
    name += " " + (await line_for(context, Place(*cover["place"]))).rpartition(" ")[2]
    buttons = [await line_for(context, Place(*place)) for place in cover["buttons"][:MAX_LISTED]]
    advice = f"Close it first. It has {'; '.join(buttons)}." if buttons else "Close it first: try Escape, or wait."
    return f"Another element covers the target: {name}. {advice}"


async def with_present_row(problem: AnotherRecord, context: ToolContext) -> Problem:
    if not context.has_read_limit:
        with contextlib.suppress(Error, CdpError, Problem, TimeoutError):
            async with asyncio.timeout(LOOKING_SECONDS):
                rows = await snapshots_of(context, problem.frame, only(problem.item))
            if lines := "; ".join(line.strip(" -") for row in rows for line in row.splitlines()):
                cause = f"{problem.cause} It has: {shortened(lines, LONGEST_ROW)}."
                return Problem(problem.code, cause, **problem.extra)
    return problem


def script_error(error: Error, context: ToolContext) -> Problem:
    text = cut_urls(error.message.partition("\n")[0].partition(": ")[2])
    return Problem("tool_failed", f"The function failed: {context.browser.secrets.in_text(text)[:1000]}")

"""Playwright's errors in our own words. Its call log quotes the page and the typed text, so it is never passed on."""

import asyncio
import contextlib
import re

from playwright.async_api import Error

from handover.host.page.masking import cut_urls
from handover.host.tools.context import REF, ToolContext
from handover.protocol.errors import Problem, invalid
from handover.protocol.tools.registry import Args

# The first that matches explains the failure.
CAUSES = {
    r"strict mode violation": "The target matches several elements. Take a snapshot and use one ref.",
    r"has been closed|page has closed": "The tab closed. List the tabs to see what is left.",
    r"crashed": "The page crashed, and its tab was closed. Open it again.",
    r"ERR_CERT_\w+|ERR_SSL_\w+": "The site's certificate or encryption is not trusted ({}). It cannot be opened.",
    r"ERR_UNSAFE_PORT": "Chromium does not open pages on that port.",
    r"ERR_ABORTED|interrupted by another": "The page did not load, or went elsewhere. Take a snapshot.",
    r"ERR_\w+": "The page did not load ({}). Check the address, or try again later.",
    r"intercepts pointer events": "Another element covers the target. Take a snapshot, and close what is in the way.",
    r"is not enabled|is not editable": "The target is disabled or read-only. Something else must be done first.",
    r"is not visible|outside of the viewport": "The target is not visible. Open the part of the page that holds it.",
    r"did not find some options": "The list has no such option. Take a snapshot to see its options.",
    r"is not an? <|cannot be filled|Not a checkbox|not an HTMLInput": "The target is not that kind of field.",
    r"Malformed value|Cannot type text into": "The field does not take a value in that form.",
    r"did not change its state|Cannot uncheck": "Clicking the target did not change its state.",
    r"is not stable": "The target keeps moving. Wait for it to settle, then try again.",
    r"context was destroyed|navigating to|scheduled navigations": "The page is still loading. Take a snapshot.",
    r"waiting for (locator|get_by)|does not match any": "Nothing matches the target. Take a snapshot and use a ref.",
}
BAD_SELECTOR = re.compile(
    r"while parsing|Unknown engine|not a valid (selector|XPath)|Malformed selector|InvalidSelector"
)


async def explain(error: Exception, context: ToolContext, args: Args) -> Problem:
    text = str(error)
    if BAD_SELECTOR.search(text):
        return invalid("target", "Neither a ref nor a Playwright selector. Use a ref from a snapshot")
    if "Unknown key" in text:
        return invalid("key", "Not a key. Write a character, or a name such as Enter, ArrowLeft or Control+a")
    if await is_gone(context, getattr(args, "target", None)):
        return Problem("stale_ref", "That element is no longer on the page.")
    for pattern, cause in CAUSES.items():
        if match := re.search(pattern, text):
            return Problem("tool_failed", " ".join([*getattr(error, "__notes__", ()), cause.format(match[0])]))
    if isinstance(error, TimeoutError) or "Timeout" in text:
        return Problem("tool_failed", f"The page did not respond within {args.timeout:g} seconds. Take a snapshot.")
    return Problem("tool_failed", "The page did not allow that. Take a snapshot to see its state.")


def script_error(error: Error, context: ToolContext) -> Problem:
    text = cut_urls(error.message.partition("\n")[0].partition(": ")[2])
    return Problem("tool_failed", f"The function failed: {context.browser.secrets.in_text(text)[:1000]}")


async def is_gone(context: ToolContext, target: str | None) -> bool:
    if not target or not REF.fullmatch(target.strip()):
        return False

    async def present() -> bool:
        with contextlib.suppress(Error, Problem):
            return bool(await (await context.locate(target)).count())
        return False

    with contextlib.suppress(TimeoutError):
        return not await asyncio.wait_for(present(), 1)
    return False

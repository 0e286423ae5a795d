"""Run one tool: watch for a dialog, put failures in a model's terms, and report what else happened."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import Any

from playwright.async_api import Error

from handover.host.cdp import CdpError, replies_within
from handover.host.page.prompts import AUTHENTICATION, FILE, Prompt
from handover.host.tools import failures
from handover.host.tools.context import ToolContext
from handover.protocol.errors import Problem
from handover.protocol.host import Call, Json
from handover.protocol.tools.registry import Args, Tool, find

GRACE = 2  # seconds past a tool's own time-out, for the steps that take none
DOWNLOAD_WAIT = 5
POPUP_WAIT = 0.5
NEXT_STEPS = {
    AUTHENTICATION: "The site wants a user name and password. Hand off, or decline with handle_dialog.",
    FILE: "The page wants a file. Give it one with file_upload.",
}


Implementation = Callable[[ToolContext, Any], Awaitable[Json | None]]
IMPLEMENTATIONS: dict[str, Implementation] = {}


def implements(name: str) -> Callable[[Implementation], Implementation]:
    """Register a function as the code of the tool with this name in `protocol/tools/`."""

    def register(function: Implementation) -> Implementation:
        IMPLEMENTATIONS[find(name).name] = function
        return function

    return register


async def run_tool(context: ToolContext, call: Call) -> Json:
    tool = find(call.tool)
    args = tool.parse(call.args)
    if tool.on_desktop:
        return await on_desktop(context, tool, args)
    # Bring the tab to the front, because a page in a minimised window does not render.
    if context.browser.runtime.has_other_windows:
        context.browser.tabs.select(await context.browser.tabs.front())
    prompt = context.browser.prompts.current
    if prompt and prompt.blocks and not tool.despite_dialog:
        dialog = describe(context, prompt, bounded=call.bounded)
        raise Problem("tool_failed", f"The page is waiting on a dialog. {dialog['next_step']}", dialog=dialog)
    try:
        result = await until_blocked(context, tool, args)
    except (Error, CdpError, TimeoutError) as error:
        raise await failures.explain(error, context, args) from None
    except Exception as error:
        if type(error) is not Exception:
            raise
        # Playwright raises a bare Exception when its process dies. The next call starts another.
        raise Problem("tool_failed", "The call was cut short, but the page is unharmed. Take a snapshot.") from None
    result = await page_state(context, bounded=call.bounded and not tool.reads) | result
    if call.bounded and not tool.reads:
        for tab in (result, *result.get("tabs", ()), *result.get("new_tabs", ())):
            tab.pop("title", None)
    return result


async def on_desktop(context: ToolContext, tool: Tool, args: Args) -> Json:
    """Run a desktop tool.

    A page's dialog does not block these. `exec` has its own time limit, which stops during a hold.
    """
    if tab := context.browser.tabs.active:
        # The desktop's keys and clicks reach the page through the display, which sends no reply.
        context.browser.pipe.in_flight.sent_without_reply(tab.id)
    try:
        async with asyncio.timeout(None if tool.name == "exec" else args.timeout + GRACE):
            return await IMPLEMENTATIONS[tool.name](context, args) or {}
    except TimeoutError:
        raise Problem("tool_failed", f"The desktop did not respond within {args.timeout:g} seconds.") from None


async def until_blocked(context: ToolContext, tool: Tool, args: Args) -> Json:
    """The tool's result; or nothing, if it opened a dialog, since Playwright would wait for that to close."""
    prompts = context.browser.prompts
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(args.timeout + GRACE) as limit:

            def give_up() -> None:
                if not limit.expired():
                    limit.reschedule(0)

            prompts.on_block.add(give_up)
            try:
                return await IMPLEMENTATIONS[tool.name](context, args) or {}
            finally:
                prompts.on_block.discard(give_up)
    if (prompt := prompts.current) and prompt.blocks:
        if tool.reads:
            raise Problem("tool_failed", "A dialog opened while the page was read. Answer it with handle_dialog.")
        return {}
    raise TimeoutError


async def page_state(context: ToolContext, *, bounded: bool) -> Json:
    browser = context.browser
    downloads = await context.take_downloads()
    await replies_within(*(download.outcome for download in downloads), timeout=DOWNLOAD_WAIT)
    new_tabs = context.take_new_tabs()
    # A popup is blank at first. Its address is what a model wants to know.
    await context.until(lambda: browser.prompts.current or all(tab.documents for tab in new_tabs), POPUP_WAIT)
    tab = await browser.tabs.front()
    with contextlib.suppress(CdpError):
        await browser.tabs.read_title(tab)
    prompt, failure = browser.prompts.current, browser.proxy.failure(tab.url)
    news = {
        "dialog": prompt and describe(context, prompt, bounded=bounded),
        "new_tabs": [context.describe(tab) for tab in new_tabs if browser.tabs.get(tab.id)],
        "downloads": [d.as_json() | {"name": browser.secrets.in_text(d.as_json()["name"])} for d in downloads],
        "problem": failure and failure.cause,
    }
    page = {"url": browser.secrets.in_url(tab.url), "title": browser.secrets.in_url(tab.title)}
    return page | {name: value for name, value in news.items() if value}


def describe(context: ToolContext, prompt: Prompt, *, bounded: bool) -> Json:
    step = NEXT_STEPS.get(prompt.kind, "Answer it with handle_dialog.")
    dialog = {"kind": prompt.kind, "origin": prompt.origin, "next_step": step}
    if not bounded and "message" in prompt.details:
        dialog["message"] = context.browser.secrets.in_text(prompt.details["message"])
    return dialog

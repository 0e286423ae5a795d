"""Tools that move between pages and tabs, or change the window."""

import asyncio
import contextlib

from playwright.async_api import Error

from handover.host.cdp import replies_within
from handover.host.page import health
from handover.host.page.prompts.prompts import AUTHENTICATION, Answer
from handover.host.page.tabs import BLANK, Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements, until
from handover.host.tools.settling import begin_action, settle
from handover.protocol.addresses import web_url
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.navigating import HandleDialog, Navigate, NavigateBack, Resize, Tabs

# A page is usable before its slowest image or tracker has come.
LOAD_WAIT = 3


@implements("navigate")
async def navigate(context: ToolContext, args: Navigate) -> Json:
    browser = context.browser
    with browser.network.reporting_refusal(args.url):
        url = BLANK if args.url.strip() == BLANK else await browser.network.proxy.dialer.checked(args.url)
    browser.secrets.note_given(f"{args.url}\n{url}", is_address=True)
    tab = await tab_to_navigate(context)
    page, documents = await context.page(), tab.documents
    try:
        response = await page.goto(url, timeout=context.timeout, wait_until="commit")
    except Error as error:
        if "Download is starting" in error.message:
            return {}
        if "ERR_ABORTED" in error.message or "net::" not in error.message:
            raise
        # Let the error page arrive, or it would interrupt the next navigation. Its address is the one that failed.
        await context.until(lambda: tab.documents > documents and not tab.loading)
        raise browser.network.proxy.failure(tab.url) or error from None
    if failure := browser.network.proxy.failure(page.url):
        raise failure
    with contextlib.suppress(Error):  # The result says so if the page is still loading.
        await page.wait_for_load_state("domcontentloaded", timeout=context.timeout)
        await page.wait_for_load_state(timeout=min(LOAD_WAIT * 1000, context.timeout))
    return {"status": response.status} if response else {}


async def tab_to_navigate(context: ToolContext) -> Tab:
    browser = context.browser
    context.is_leaving_page = True
    tab = await health.ready_to_leave(browser.tabs, browser.prompts, front := await browser.tabs.front())
    context.is_leaving_page = False
    if tab is front and not browser.playwright.knows(tab) and tab.opener and not tab.documents:
        tab = await browser.tabs.replace(tab)  # Playwright cannot drive a popup whose first page never came.
    if tab is not front:
        context.memory.new_tabs.clear()
    return tab


@implements("navigate_back")
async def navigate_back(context: ToolContext, args: NavigateBack) -> None:
    tab = await context.browser.tabs.front()
    # Read the flag after the step. If the history was being dropped, that has by now succeeded or set the flag again.
    if (await tab.session.send("Page.getNavigationHistory"))["currentIndex"] < 1 or tab.history_is_private:
        raise Problem("tool_failed", "There is no earlier page in this tab. Use navigate.")
    await (await context.page()).go_back(timeout=context.timeout, wait_until="domcontentloaded")


@implements("tabs")
async def tabs(context: ToolContext, args: Tabs) -> Json:
    all_tabs = context.browser.tabs
    if args.action == "new":
        with context.browser.network.reporting_refusal(args.url or ""):
            url = args.url and web_url(args.url)
        context.note_action()
        await all_tabs.open()
        context.memory.new_tabs.clear()
        if url:
            begin_action(context)
            # The runner's own watch for a paused request would leave the list of tabs out of the result.
            async with until(context.memory.approvals.on_pause, lambda: True) as by_rule:
                await navigate(context, Navigate(url=url))
                await settle(context)
            if by_rule.expired():
                context.busy = ""
    elif args.action != "list":
        listed = list(all_tabs)
        if (args.index is None and args.action == "select") or (args.index or 0) >= len(listed):
            raise invalid("index", f"Give a tab's index, from 0 to {len(listed) - 1}")
        tab = await all_tabs.front() if args.index is None else listed[args.index]
        context.note_action()
        await (all_tabs.select(tab) if args.action == "select" else all_tabs.close(tab))
    await asyncio.gather(*map(all_tabs.read_title, all_tabs), return_exceptions=True)
    return {"tabs": [context.describe(tab) for tab in all_tabs]}


@implements("handle_dialog")
async def handle_dialog(context: ToolContext, args: HandleDialog) -> None:
    prompts = context.browser.prompts
    if (prompt := prompts.current) is None:
        raise Problem("tool_failed", "No dialog is open. Take a snapshot.")
    if prompt.kind == AUTHENTICATION and args.accept:
        raise Problem("tool_failed", "Only a person can answer HTTP authentication. Hand off, or send accept: false.")
    text = prompt.details.get("default", "") if args.prompt_text is None else args.prompt_text
    context.browser.secrets.note_given(args.prompt_text or "")
    context.note_action()
    if reply := prompts.answer(prompt, Answer(args.accept, text)):
        await reply
    # Let the page run for one turn of its event loop, so that if it opens a second dialog, this result reports it.
    await replies_within(prompt.tab.session.send("Runtime.evaluate", expression="0"))


@implements("resize")
async def resize(context: ToolContext, args: Resize) -> None:
    context.note_action()
    await context.browser.runtime.resize(args.width, args.height)
    await context.browser.device.emulation.resize(args.width, args.height)
    tab = await context.browser.tabs.front()
    # A phone may lay a page out wider than its screen, and show it smaller.
    width, height = (
        ("screen.width", "screen.height") if context.browser.device.options.is_phone else ("innerWidth", "innerHeight")
    )
    fits = f"{width} == {args.width} && {height} == {args.height}"
    while not (await tab.session.send("Runtime.evaluate", expression=fits))["result"].get("value"):
        await asyncio.sleep(0.02)  # Only the page knows when it has been laid out anew.

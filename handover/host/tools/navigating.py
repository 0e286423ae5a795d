"""Tools that move between pages and tabs, or change the window."""

import asyncio
import contextlib

from playwright.async_api import Error

from handover.host.cdp import replies_within
from handover.host.page.prompts import AUTHENTICATION, Answer
from handover.host.page.tabs import BLANK
from handover.host.tools.context import ToolContext
from handover.host.tools.runner import implements
from handover.protocol.addresses import web_url
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools.navigating import HandleDialog, Loading, Navigate, Resize, Tabs, WaitFor

# A page is usable before its slowest image or tracker has come.
LOAD_WAIT = 3


@implements("navigate")
async def navigate(context: ToolContext, args: Navigate) -> Json:
    browser = context.browser
    url = BLANK if args.url.strip() == BLANK else await browser.proxy.dialer.checked(args.url)
    tab, page = await browser.tabs.front(), await context.page()
    documents = tab.documents
    try:
        response = await page.goto(url, timeout=args.timeout * 1000, wait_until="domcontentloaded")
    except Error as error:
        if "Download is starting" in error.message:
            return {}
        if "ERR_ABORTED" in error.message or "net::" not in error.message:
            raise
        # Let the error page arrive, or it would interrupt the next navigation. Its address is the one that failed.
        await context.until(lambda: tab.documents > documents and not tab.loading)
        raise browser.proxy.failure(tab.url) or error from None
    if failure := browser.proxy.failure(page.url):
        raise failure
    with contextlib.suppress(Error):
        await page.wait_for_load_state(timeout=min(LOAD_WAIT, args.timeout) * 1000)
    return {"status": response.status} if response else {}


@implements("navigate_back")
async def navigate_back(context: ToolContext, args: Loading) -> None:
    tab = await context.browser.tabs.front()
    # Read the flag after the step. If the history was being dropped, that has by now succeeded or set the flag again.
    if (await tab.session.send("Page.getNavigationHistory"))["currentIndex"] < 1 or tab.history_is_private:
        raise Problem("tool_failed", "There is no earlier page in this tab. Use navigate.")
    await (await context.page()).go_back(timeout=args.timeout * 1000, wait_until="domcontentloaded")


@implements("tabs")
async def tabs(context: ToolContext, args: Tabs) -> Json:
    all_tabs = context.browser.tabs
    if args.action == "new":
        url = args.url and web_url(args.url)
        await all_tabs.open()
        context.take_new_tabs()
        if url:
            await navigate(context, Navigate(url=url, timeout=args.timeout))
    elif args.action != "list":
        listed = list(all_tabs)
        if (args.index is None and args.action == "select") or (args.index or 0) >= len(listed):
            raise invalid("index", f"Give a tab's index, from 0 to {len(listed) - 1}")
        tab = await all_tabs.front() if args.index is None else listed[args.index]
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
    if reply := prompts.answer(prompt, Answer(args.accept, text)):
        await reply
    # Let the page run for one turn of its event loop, so that if it opens a second dialog, this result reports it.
    await replies_within(prompt.tab.session.send("Runtime.evaluate", expression="0"))


@implements("wait_for")
async def wait_for(context: ToolContext, args: WaitFor) -> None:
    deadline = asyncio.get_running_loop().time() + args.timeout
    await asyncio.sleep(args.time or 0)
    for text, wanted in ((args.text_gone, False), (args.text, True)):
        while text and await shows(context, text) is not wanted:
            if asyncio.get_running_loop().time() > deadline:
                what = "did not appear" if wanted else "was still there"
                raise Problem("tool_failed", f"The text {what} after {args.timeout:g} seconds. Take a snapshot.")
            await asyncio.sleep(0.05)


async def shows(context: ToolContext, text: str) -> bool | None:
    """None while the page is between documents."""
    with contextlib.suppress(Error):
        for frame in (await context.page()).frames:
            if await frame.get_by_text(text).filter(visible=True).count():
                return True
        return False
    return None


@implements("resize")
async def resize(context: ToolContext, args: Resize) -> None:
    await context.browser.runtime.resize(args.width, args.height)
    tab = await context.browser.tabs.front()
    fits = f"innerWidth == {args.width} && innerHeight == {args.height}"
    while not (await tab.session.send("Runtime.evaluate", expression=fits))["result"].get("value"):
        await asyncio.sleep(0.02)

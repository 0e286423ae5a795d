"""Tools that move between pages and tabs, or change the window."""

import asyncio
import contextlib
from typing import Literal, Self

from playwright.async_api import Error
from pydantic import Field, model_validator

from handover.errors import Problem, invalid
from handover.host.cdp import settle
from handover.host.egress.addresses import MAX_URL_LENGTH, web_url
from handover.host.interface import Json
from handover.host.page.prompts import AUTHENTICATION, Answer
from handover.host.page.tabs import BLANK
from handover.host.tools.hands import Hands
from handover.host.tools.registry import Args, Seconds, Text, tool
from handover.host.tools.results import NavigateResult, TabsResult

# A page is usable before its slowest image or tracker has come.
LOAD_WAIT = 3


class Loading(Args):
    timeout: Seconds = 30


class Navigate(Loading):
    url: str = Field(min_length=1, max_length=MAX_URL_LENGTH)


@tool(result=NavigateResult)
async def navigate(hands: Hands, args: Navigate) -> Json:
    """Open an http or https address in the front tab."""
    browser = hands.browser
    url = BLANK if args.url.strip() == BLANK else await browser.proxy.dialer.checked(args.url)
    tab, page = await browser.tabs.front(), await hands.page()
    documents = tab.documents
    try:
        response = await page.goto(url, timeout=args.timeout * 1000, wait_until="domcontentloaded")
    except Error as error:
        if "Download is starting" in error.message:
            return {}
        if "ERR_ABORTED" in error.message or "net::" not in error.message:
            raise
        # Let the error page arrive, or it would interrupt the next navigation. Its address is the one that failed.
        await hands.until(lambda: tab.documents > documents and not tab.loading)
        raise browser.proxy.failure(tab.url) or error from None
    if failure := browser.proxy.failure(page.url):
        raise failure
    with contextlib.suppress(Error):
        await page.wait_for_load_state(timeout=min(LOAD_WAIT, args.timeout) * 1000)
    return {"status": response.status} if response else {}


@tool()
async def navigate_back(hands: Hands, args: Loading) -> None:
    """Go back one page. The history is empty after a person has had the controls."""
    tab = await hands.browser.tabs.front()
    # The flag is read last: a drop that was under way has by then succeeded, or set it again.
    if (await tab.session.send("Page.getNavigationHistory"))["currentIndex"] < 1 or tab.past_is_private:
        raise Problem("tool_failed", "There is no earlier page in this tab. Use navigate.")
    await (await hands.page()).go_back(timeout=args.timeout * 1000, wait_until="domcontentloaded")


class Tabs(Loading):
    action: Literal["list", "new", "close", "select"] = "list"
    index: int | None = Field(None, ge=0, description="For select and close. close defaults to the front tab.")
    url: str | None = Field(None, max_length=MAX_URL_LENGTH, description="For new.")


@tool(result=TabsResult, despite_dialog=True)
async def tabs(hands: Hands, args: Tabs) -> Json:
    """List, open, close or select tabs. Popups are tabs too."""
    all_tabs = hands.browser.tabs
    if args.action == "new":
        url = args.url and web_url(args.url)
        await all_tabs.open()
        hands.take_new_tabs()
        if url:
            await navigate(hands, Navigate(url=url, timeout=args.timeout))
    elif args.action != "list":
        listed = list(all_tabs)
        if (args.index is None and args.action == "select") or (args.index or 0) >= len(listed):
            raise invalid("index", f"Give a tab's index, from 0 to {len(listed) - 1}")
        tab = await all_tabs.front() if args.index is None else listed[args.index]
        await (all_tabs.select(tab) if args.action == "select" else all_tabs.close(tab))
    await asyncio.gather(*map(all_tabs.read_title, all_tabs), return_exceptions=True)
    return {"tabs": [hands.describe(tab) for tab in all_tabs]}


class HandleDialog(Args):
    accept: bool
    prompt_text: Text | None = None


@tool(despite_dialog=True)
async def handle_dialog(hands: Hands, args: HandleDialog) -> None:
    """Accept or dismiss the open alert, confirm, prompt or beforeunload; or decline HTTP authentication."""
    prompts = hands.browser.prompts
    if (prompt := prompts.current) is None:
        raise Problem("tool_failed", "No dialog is open. Take a snapshot.")
    if prompt.kind == AUTHENTICATION and args.accept:
        raise Problem("tool_failed", "Only a person can answer HTTP authentication. Hand off, or send accept: false.")
    text = prompt.details.get("default", "") if args.prompt_text is None else args.prompt_text
    if reply := prompts.answer(prompt, Answer(args.accept, text)):
        await reply
    # One turn of the page, so that a second dialog is in this result.
    await settle(prompt.tab.session.send("Runtime.evaluate", expression="0"))


class WaitFor(Args):
    time: float | None = Field(None, ge=0, le=48, description="Seconds to wait.")
    text: Text | None = Field(None, description="Wait until this text shows, in any frame.")
    text_gone: Text | None = Field(None, description="Wait until this text no longer shows.")
    timeout: Seconds = 30

    @model_validator(mode="after")
    def has_a_condition(self) -> Self:
        if self.time is None and not self.text and not self.text_gone:
            raise ValueError("Give time, text or textGone")
        self.timeout = max(self.timeout, self.time or 0)
        return self


@tool()
async def wait_for(hands: Hands, args: WaitFor) -> None:
    """Wait for text to appear or go, or for some seconds."""
    deadline = asyncio.get_running_loop().time() + args.timeout
    await asyncio.sleep(args.time or 0)
    for text, wanted in ((args.text_gone, False), (args.text, True)):
        while text and await shows(hands, text) is not wanted:
            if asyncio.get_running_loop().time() > deadline:
                what = "did not appear" if wanted else "was still there"
                raise Problem("tool_failed", f"The text {what} after {args.timeout:g} seconds. Take a snapshot.")
            await asyncio.sleep(0.05)


async def shows(hands: Hands, text: str) -> bool | None:
    """None while the page is between documents."""
    with contextlib.suppress(Error):
        for frame in (await hands.page()).frames:
            if await frame.get_by_text(text).filter(visible=True).count():
                return True
        return False
    return None


class Resize(Args):
    width: int = Field(ge=500, le=2560)
    height: int = Field(ge=300, le=1600)


@tool()
async def resize(hands: Hands, args: Resize) -> None:
    """Set the size of the page, in pixels, for every tab."""
    await hands.browser.runtime.resize(args.width, args.height)
    tab = await hands.browser.tabs.front()
    fits = f"innerWidth == {args.width} && innerHeight == {args.height}"
    while not (await tab.session.send("Runtime.evaluate", expression=fits))["result"].get("value"):
        await asyncio.sleep(0.02)

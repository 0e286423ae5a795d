"""Finds out whether a browser is signed in to a site."""

import asyncio
import time
from typing import NamedTuple

from playwright.async_api import Error

from handover.host.browser import Browser
from handover.host.page.prompts.prompts import Answer
from handover.host.page.signs import shows_sign
from handover.protocol.addresses import origin
from handover.protocol.host import Json

LOAD_SECONDS = 20
LOOK_SECONDS = 0.1  # between two looks for the sign, since a page does not say when its text changes
# A page may show its own address for a moment before a script sends it to the sign-in, or be slow to show its text.
QUIET_IF_SHOWN, QUIET_IF_MISSING, LONGEST_LOOK = 0.7, 2.5, 15
IS_A_FILE = "This address downloads a file. Give that of a page which shows whether you are signed in."
NEEDS_APPROVAL = "This address, or one that it leads to, needs an approval, which a check cannot ask for. Give another."


class Verdict(NamedTuple):
    signed_in: bool | None  # None if the site gave no answer that tells
    why: str = ""


async def check(browser: Browser, url: str, sign: Json) -> Verdict:
    verdict = await look(browser, url, sign)
    # A page that was stopped or has crashed shows no sign, however good the login is.
    if why := browser.allowance.why_spent or browser.allowance.take_news():
        return Verdict(None, why)
    return Verdict(None, "The page crashed.") if (await browser.tabs.front()).crashed_at else verdict


async def look(browser: Browser, url: str, sign: Json) -> Verdict:
    page = await browser.playwright.page(await browser.tabs.front())
    # A check belongs to no space, so it has nowhere to keep a file.
    await browser.pipe.root.send("Browser.setDownloadBehavior", behavior="deny", eventsEnabled=True)
    browser.secrets.note_given(url, is_address=True)  # Or the sign could tell which guess in it was masked.
    loading = asyncio.ensure_future(page.goto(url, timeout=LOAD_SECONDS * 1000, wait_until="domcontentloaded"))
    loading.add_done_callback(lambda _: browser.pipe.changes.notify())
    try:
        while not loading.done():
            if (prompt := browser.prompts.current) and prompt.blocks:
                browser.prompts.answer(prompt, Answer(accept=False))
            await browser.pipe.changes.next()
        response = loading.result()
    except Error as error:
        if "AUTH" in error.message:
            return Verdict(False)
        if "Download is starting" in error.message:
            return Verdict(None, IS_A_FILE)
        if browser.network.gate.problem:
            return Verdict(None, NEEDS_APPROVAL)
        failure = browser.network.proxy.failure(url)
        return Verdict(None, failure.cause if failure else f"{origin(url)} did not answer.")
    finally:
        loading.cancel()
    if failure := browser.network.proxy.failure(page.url):
        return Verdict(None, failure.cause)
    if response and (response.status >= 500 or response.status == 429):
        return Verdict(None, f"{origin(page.url)} answered {response.status}.")

    deadline = time.monotonic() + LONGEST_LOOK
    while True:
        shown = await shows_sign(await browser.tabs.front(), browser.probe, browser.secrets.in_url, sign)
        # Nobody waits for a check, and a slow answer may be the one that says who is signed in.
        active_at = browser.requests.quiet_since(with_slow_requests=True)
        if time.monotonic() > min(deadline, active_at + (QUIET_IF_SHOWN if shown else QUIET_IF_MISSING)):
            return Verdict(shown)
        await asyncio.sleep(LOOK_SECONDS)

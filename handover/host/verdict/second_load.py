"""Loads an address in a second tab, so that the page in the first is still there if a person has to look at it."""

import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass

from handover.host.browser import Browser
from handover.host.cdp import CdpError, replies_within
from handover.host.page.tabs import Tab

OPENING_SECONDS = 5


@dataclass
class SecondTab:
    replaces_the_first: bool = False


@contextlib.asynccontextmanager
async def second_tab(browser: Browser, first: Tab, url: str) -> AsyncIterator[SecondTab | None]:
    """It is in front meanwhile, and one of the two is closed afterwards. Gives None if the page may not open one."""
    tabs, before, second = browser.tabs, set(browser.tabs), SecondTab()
    try:
        tops = [each for each in browser.probe.frames(first) if each.id == first.id]
        await replies_within(*(top.evaluate("probe.openBlankTab()", as_gesture=True) for top in tops))
        await browser.pipe.changes.until(lambda: set(tabs) - before, OPENING_SECONDS)
        for tab in (opened := set(tabs) - before):
            await tab.session.send("Page.enable")  # Until it has answered this, a navigation could go unreported.
            await replies_within(tab.session.send("Page.navigate", url=url), timeout=OPENING_SECONDS)
            browser.requests.note_activity()
        yield second if opened else None
    finally:
        with contextlib.suppress(CdpError):
            for tab in [first] if second.replaces_the_first else set(tabs) - before:
                await tabs.close(tab)

"""Taking a snapshot that is whole and current, or that says why it is not."""

import asyncio
import re
import time

from playwright.async_api import Locator

from handover.host.cdp import CdpError, replies_within
from handover.host.page import health
from handover.host.page.probe import Frame, value_of
from handover.host.page.tabs import Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.settling import before_reading
from handover.protocol.addresses import origin

LOAD_PATIENCE = 5  # from when the page began to load, so that one which never finishes does not slow every read
FRAME_PATIENCE = 1
NOTHING_SHOWS = "Nothing shows there. If the page is still starting, use wait_for."
LONG_DATA_URL = re.compile(r"(/baseURI: \W?data:[\w/+.-]*)\S{100,}")
HAS_CONTENT = "Boolean(document.body || document.readyState != 'loading')"
# Playwright looks into whatever calls itself an IFRAME. Only the tools' own world sees this other name.
SKIP_FRAME = """function (skip) {
    if (skip) Object.defineProperty(this, "nodeName", { value: "DIV", configurable: true });
    else delete this.nodeName;
    return this.checkVisibility() && this.offsetWidth > 1 && this.offsetHeight > 1;
}"""


async def until_loaded(context: ToolContext) -> Tab:
    tab = await context.browser.tabs.front()
    patience = min(tab.loading_since + LOAD_PATIENCE - time.monotonic(), context.seconds_left / 2)
    await context.until(lambda: not tab.incomplete, patience)
    await before_reading(context, tab)
    return await context.browser.tabs.front()


async def hide_secrets(context: ToolContext, *, text: bool) -> None:
    """Cover the secret fields, in closed shadow roots too. With `text`, also whatever else repeats a secret."""
    browser = context.browser
    await browser.closed_roots.reveal(await readable_frames(context, tab := await until_loaded(context)))
    # A frame that is left out of a text is still in a picture.
    await browser.secrets.conceal(text=text, tab=tab, skipping=() if text else context.memory.skipped_frames)


async def take_snapshot(context: ToolContext, element: Locator | None = None, depth: int | None = None) -> str:
    """The masked snapshot of the front page or of one element. Its refs are the current ones from now on."""
    browser, searched = context.browser, None
    while True:
        tab = await until_loaded(context)
        documents, frames = tab.documents, await readable_frames(context, tab)
        # Few pages have closed shadow roots, so they are looked for meanwhile, at the cost of starting again.
        searching = (
            None if searched == (tab, documents) else context.background.start(browser.closed_roots.reveal(frames))
        )
        if browser.secrets:
            await browser.secrets.conceal(text=False, tab=tab, skipping=context.memory.skipped_frames)
        subject = element or await context.page()
        text = await subject.aria_snapshot(mode="ai", depth=depth, timeout=context.timeout)
        searched = (tab, documents)
        if not (searching and await searching) and (documents == tab.documents or element):
            break
    text = browser.secrets.in_text(LONG_DATA_URL.sub(r"\1…", text))
    if not text and (element or origin(tab.url)):
        context.busy = context.busy or NOTHING_SHOWS
    context.memory.snapshot = (tab, documents, text)
    return text


async def readable_frames(context: ToolContext, tab: Tab) -> list[Frame]:
    """The frames that can be read now. The others are hidden from Playwright, which would wait for them."""
    browser, skipped = context.browser, context.memory.skipped_frames
    frames = {frame.id: frame for frame in browser.probe.frames(tab)}
    if not (parents := dict(tab.frames)):
        return list(frames.values())

    async def is_readable(id: str) -> bool:
        frame = frames.get(id)
        target = frame and browser.tabs.target(frame.session)
        if not frame or not target or (target.parent and not await health.answers(target, FRAME_PATIENCE)):
            return False
        return value_of(*await replies_within(frame.evaluate(HAS_CONTENT), timeout=FRAME_PATIENCE)) is not False

    stuck = {id for id, ok in zip(parents, await asyncio.gather(*map(is_readable, parents)), strict=True) if not ok}
    changing = [id for id in stuck | (skipped & parents.keys()) if parents[id] in frames and parents[id] not in stuck]
    shown = await asyncio.gather(*(skip(context, frames[parents[id]], id, id in stuck) for id in changing))
    context.memory.skipped_frames = (skipped - parents.keys()) | stuck
    if count := sum(is_shown for id, is_shown in zip(changing, shown, strict=True) if id in stuck):
        context.busy = f"Left out: {count} of the page's frames, which have not loaded or do not respond."
    return [frame for id, frame in frames.items() if id not in stuck]


async def skip(context: ToolContext, parent: Frame, id: str, skipping: bool) -> bool:
    """Returns whether the frame takes up room on the page."""
    send, world = parent.session.send, context.browser.probe.tool_context(parent)
    try:
        owner = (await send("DOM.getFrameOwner", frameId=id))["backendNodeId"]
        element = (await send("DOM.resolveNode", backendNodeId=owner, executionContextId=world or parent.context))[
            "object"
        ]["objectId"]
        call = {"objectId": element, "functionDeclaration": SKIP_FRAME, "arguments": [{"value": skipping}]}
        return value_of(await send("Runtime.callFunctionOn", **call)) is True
    except CdpError:
        return False

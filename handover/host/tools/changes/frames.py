"""Calling `calls.js` in the frames of a tab."""

import asyncio
import json
from typing import Any

from handover.host.cdp import replies_within
from handover.host.page import health
from handover.host.page.probe import Frame, script, value_of
from handover.host.page.tabs import Tab
from handover.host.tools.context import ToolContext
from handover.host.tools.memory import MESSAGE_BINDING
from handover.protocol.host import Json

FILES = ("copy", "messages", "watch", "unasked", "patience", "noise", "findings", "going", "calls")
SCRIPT = script(*(f"tools/changes/{name}" for name in FILES))
FRAME_PATIENCE = 0.25


def call(context: ToolContext, frame: Frame, function: str, *args: Any) -> asyncio.Future[Json]:
    """The script is sent with the first call, so a document that nobody asks about never gets it."""
    world = context.browser.probe.tool_context(frame)
    if (loaded := f"changes in {world}") not in frame.additions:
        frame.additions.add(loaded)
        for name in (name for name, id in frame.worlds.items() if id == world):
            frame.session.send("Runtime.addBinding", name=MESSAGE_BINDING, executionContextName=name)
        frame.session.send("Runtime.evaluate", expression=f"if (!globalThis.changesInPage) {SCRIPT}", contextId=world)
    expression = f"changesInPage.{function}(...{json.dumps(args)})"
    options = {"contextId": world, "returnByValue": True, "awaitPromise": True}
    return frame.session.send("Runtime.evaluate", expression=expression, **options)


def frame_by_id(context: ToolContext, tab: Tab, id: str | None) -> Frame | None:
    return next((frame for frame in context.browser.probe.frames(tab) if frame.id == id), None)


async def answering(context: ToolContext, tab: Tab) -> list[Frame]:
    """The top frame comes first. One from another site may hang while the rest of the page works."""
    tabs, probe = context.browser.tabs, context.browser.probe

    async def answers(frame: Frame) -> bool:
        target = tabs.target(frame.session)
        return bool(target and (not target.parent or await health.answers(target, FRAME_PATIENCE)))

    frames = sorted(filter(probe.tool_context, probe.frames(tab)), key=lambda frame: frame.id != tab.id)
    return [frame for frame, does in zip(frames, await asyncio.gather(*map(answers, frames)), strict=True) if does]


async def is_seen(context: ToolContext, frame: Frame) -> bool:
    """Whether a person can see this frame. Only the frames around it know."""
    if frame.id == frame.tab.id:
        return True
    parent = frame_by_id(context, frame.tab, frame.tab.frames.get(frame.id))
    if not parent or not (place := await context.memory.refs.owner_of(frame.id, parent)):
        return False
    shows = value_of(*await replies_within(call(context, parent, "showsFrame", *place)))
    return bool(shows) and await is_seen(context, parent)

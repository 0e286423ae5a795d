"""Dropping the space's files on a page, for the agent and for a person."""

from pathlib import Path

from handover.host.cdp import replies_within
from handover.host.page.probe import Probe, value_of
from handover.host.page.tabs import Tab
from handover.protocol.errors import Problem

COPY = 1


async def drop_files(probe: Probe, tab: Tab, x: float, y: float, files: list[Path]) -> None:
    event = {"x": x, "y": y, "data": {"items": [], "files": list(map(str, files)), "dragOperationsMask": COPY}}
    ending = "dragCancel"
    try:
        # The page gets its first dragover event only with the second move.
        for type in ("dragEnter", "dragOver", "dragOver"):
            await tab.session.send("Input.dispatchDragEvent", type=type, **event)
        # Where no script takes the files, a browser would open them in place of the page.
        if not any(map(value_of, await replies_within(*(frame.call("takesDrop") for frame in probe.frames(tab))))):
            raise Problem("tool_failed", "Files cannot be dropped there. Choose a drop zone, or use a file chooser.")
        ending = "drop"
    finally:
        ended = tab.session.send("Input.dispatchDragEvent", type=ending, **event)
    tab.session.pipe.in_flight.actions += 1
    await ended

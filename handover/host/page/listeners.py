"""Which elements listen for a click. No script can ask that, so Chromium lists them for snapshots/clickable.js."""

import asyncio
import contextlib
import secrets
from weakref import WeakKeyDictionary

from handover.host.cdp import CdpError, replies_within
from handover.host.page.probe import Frame, Probe

EVENTS = {"click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"}
NOTE = "function (...elements) { noteListeners(elements) }"
MAX_NEW = 1000  # for each frame and read
PATIENCE_SECONDS = 2


class Listeners:
    def __init__(self, probe: Probe) -> None:
        self._probe = probe
        self._noted: WeakKeyDictionary[Frame, set[int]] = WeakKeyDictionary()
        self._documents: WeakKeyDictionary[Frame, str] = WeakKeyDictionary()

    async def reveal(self, frames: list[Frame]) -> None:
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await asyncio.gather(*map(self._reveal_in, frames))

    async def _reveal_in(self, frame: Frame) -> None:
        if not (world := self._probe.tool_context(frame)):
            return
        send, noted = frame.session.send, self._noted.setdefault(frame, set())
        with contextlib.suppress(CdpError):
            if frame not in self._documents:
                self._documents[frame] = await document_in_pages_world(frame, world)
            # `pierce` would add the nodes of inner frames. Resolved here, they would get this frame's prototypes.
            listing = send("DOMDebugger.getEventListeners", objectId=self._documents[frame], depth=-1)
            nodes = (each.get("backendNodeId") for each in (await listing)["listeners"] if each["type"] in EVENTS)
            if not (new := [node for node in dict.fromkeys(nodes) if node and node not in noted][:MAX_NEW]):
                return
            group = secrets.token_hex(4)  # Frames share a session, and must not release each other's objects.
            options = {"executionContextId": world, "objectGroup": group}
            resolving = (send("DOM.resolveNode", backendNodeId=node, **options) for node in new)
            found = (each["object"] for each in await replies_within(*resolving, timeout=PATIENCE_SECONDS) if each)
            elements = [{"objectId": each["objectId"]} for each in found if "objectId" in each]
            send("Runtime.callFunctionOn", functionDeclaration=NOTE, executionContextId=world, arguments=elements)
            send("Runtime.releaseObjectGroup", objectGroup=group)
            noted.update(new)


async def document_in_pages_world(frame: Frame, world: int) -> str:
    """Chromium lists the listeners of the world that an object is from."""
    send = frame.session.send
    ours = (await send("Runtime.evaluate", expression="document", contextId=world))["result"]["objectId"]
    node = (await send("DOM.describeNode", objectId=ours))["node"]["backendNodeId"]
    return str((await send("DOM.resolveNode", backendNodeId=node))["object"]["objectId"])

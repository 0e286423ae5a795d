"""Closed shadow roots, which no script can find. Chromium lists them, and the host hands them to its own scripts."""

import asyncio
import contextlib
from collections.abc import Iterator

from handover.host.cdp import CdpError, replies_within
from handover.host.page.probe import Frame, Probe, value_of
from handover.host.page.tabs import Tab
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Json

MARKUP = 'shadowrootmode="closed"'
ADD = "function () { return addClosedRoot(this) }"
MAX_ROOTS = 2000
PATIENCE_SECONDS = 2


class ClosedRoots:
    def __init__(self, probe: Probe) -> None:
        self.background = BackgroundTasks()
        self._probe = probe
        self._searches: dict[Frame, asyncio.Task[bool]] = {}
        probe.on("typed_out_of_sight", lambda frame, _: self._search(frame))

    async def reveal(self, frames: list[Frame]) -> bool:
        """Returns whether any were new."""
        return any(await replies_within(*map(self._search, frames), timeout=PATIENCE_SECONDS))

    async def reveal_in(self, tab: Tab) -> bool:
        return await self.reveal(self._probe.frames(tab))

    async def finish(self) -> None:
        await replies_within(*self._searches.values())

    def _search(self, frame: Frame) -> asyncio.Task[bool]:
        if frame not in self._searches:
            self._searches[frame] = self.background.start(self._find_in(frame))
            self._searches[frame].add_done_callback(lambda _: self._searches.pop(frame))
        return self._searches[frame]

    async def _find_in(self, frame: Frame) -> bool:
        send = frame.session.send
        with contextlib.suppress(CdpError):
            found = await send("Runtime.evaluate", expression="document", contextId=frame.context)
            document = found["result"]["objectId"]
            # The markup is many times cheaper to get than the tree, and most pages have no closed root.
            markup = await send("DOM.getOuterHTML", objectId=document, includeShadowDOM=True)
            count = markup["outerHTML"].count(MARKUP)
            worlds = self._probe.contexts(frame)
            counting = (send("Runtime.evaluate", expression="countClosedRoots()", contextId=each) for each in worlds)
            if not count or all(value_of(known) == count for known in await asyncio.gather(*counting)):
                return False
            tree = (await send("DOM.describeNode", objectId=document, depth=-1, pierce=True))["node"]
            roots = list(closed_roots_in(tree))[:MAX_ROOTS]
            return any(await asyncio.gather(*(self._add(frame, root, world) for root in roots for world in worlds)))
        return False

    async def _add(self, frame: Frame, root: int, context: int) -> bool:
        with contextlib.suppress(CdpError):
            found = await frame.session.send("DOM.resolveNode", backendNodeId=root, executionContextId=context)
            id = found["object"]["objectId"]
            adding = frame.session.send("Runtime.callFunctionOn", objectId=id, functionDeclaration=ADD)
            frame.session.send("Runtime.releaseObject", objectId=id)
            return bool(value_of(await adding))
        return False


def closed_roots_in(document: Json) -> Iterator[int]:
    """Those of this document alone, and not of its frames. Outer ones come first."""
    waiting = [document]
    while waiting:
        node = waiting.pop()
        if node.get("shadowRootType") == "closed":
            yield node["backendNodeId"]
        waiting += [*node.get("children", ()), *node.get("shadowRoots", ())]

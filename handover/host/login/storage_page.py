"""A hidden page in which the host reads and writes an origin's storage. It loads nothing, and nobody else sees it.

It is a page of its own, so it works whatever the space's tabs are doing, and on origins that they have left.
"""

import asyncio
import contextlib
import json
from collections import deque
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from handover.host.cdp import CdpError, Pipe, Session
from handover.host.page.tabs import STORAGE_MARK, STORAGE_PAGE
from handover.protocol.host import Json

SCRIPT = Path(__file__).with_name("storage.js").read_text()
TIMEOUT = 20
EMPTY_PAGE = {"responseCode": 200, "responseHeaders": [{"name": "Content-Type", "value": "text/html"}], "body": ""}


class StoragePage:
    def __init__(self, pipe: Pipe) -> None:
        self._pipe = pipe
        self._sessions: deque[str | None] = deque(maxlen=100)
        pipe.on("Fetch.requestPaused", self._answer)

    async def call(self, origin: str, function: str, *args: Any) -> Any:
        """Call a function of `storage.js` on that origin. Raises CdpError or TimeoutError."""
        async with asyncio.timeout(TIMEOUT), self._opened(origin) as session:
            return await run(session, function, *args)

    async def write_local_storage(self, origin: str, items: Json) -> None:
        """Return once every page would find these items. One that is None is removed. Raises as `call` does.

        `setItem` changes only its own process's copy, and sends the change on later. So a second page, which has a
        process of its own, waits to hear of the last change. They arrive in order.
        """
        async with asyncio.timeout(TIMEOUT), self._opened(origin) as witness, self._opened(origin) as writer:
            await run(witness, "listenForWrites")
            if (last := await run(writer, "writeLocalStorage", items)) is not None:
                await run(witness, "untilWritten", last)

    async def write_records(self, origin: str, records: Json) -> None:
        """IndexedDB needs no witness, since a transaction completes only when the browser's own process has it."""
        await self.call(origin, "writeRecords", records)

    @contextlib.asynccontextmanager
    async def _opened(self, origin: str) -> AsyncIterator[Session]:
        root = self._pipe.root
        target = await root.send(
            "Target.createTarget", url=STORAGE_PAGE, background=True, hidden=True, **self._pipe.context
        )
        try:
            session = Session(
                self._pipe, (await root.send("Target.attachToTarget", **target, flatten=True))["sessionId"]
            )
            self._sessions.append(session.id)
            session.send("Network.enable")
            session.send("Network.setBypassServiceWorker", bypass=True)
            await session.send("Fetch.enable")
            await session.send("Page.navigate", url=f"{origin}/{STORAGE_MARK}")
            yield session
        finally:
            root.send("Target.closeTarget", **target)

    def _answer(self, session: Session, event: Json) -> None:
        if session.id in self._sessions:
            session.send("Fetch.fulfillRequest", requestId=event["requestId"], **EMPTY_PAGE)


async def run(session: Session, function: str, *args: Any) -> Any:
    expression = f"(() => {{ {SCRIPT}\nreturn {function}(...{json.dumps(args)}) }})()"
    reply = await session.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
    if "exceptionDetails" in reply:
        raise CdpError(f"{function} failed")
    return reply["result"].get("value")

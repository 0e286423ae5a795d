"""A browser's cookies."""

import asyncio
import contextlib
import time
from collections.abc import Coroutine
from typing import Any

from handover.host.cdp import CdpError, Pipe, replies_within
from handover.host.login.journal import Journal
from handover.protocol.host import Json
from handover.protocol.logins.entries import cookie_entry, kind_of

PATIENCE = 5


class Cookies:
    def __init__(self, pipe: Pipe, journal: Journal) -> None:
        self._root, self._journal = pipe.root, journal
        self._writes = 0

    async def restore(self, cookies: list[Json]) -> None:
        try:
            await self._root.send("Storage.setCookies", cookies=cookies)
        except CdpError:  # One that Chromium refuses makes it refuse them all.
            for cookie in cookies:
                with contextlib.suppress(CdpError):
                    await self._root.send("Storage.setCookies", cookies=[cookie])
        others = {key: value for key, value in self._journal.entries.items() if kind_of(key) != "cookie"}
        self._journal.entries = others | dict(
            map(cookie_entry, (await self._root.send("Storage.getCookies"))["cookies"])
        )

    def adopt(self, key: str, cookie: Json) -> None:
        """Take a cookie from another space, without counting it as this one's change."""
        self._journal.entries[key] = cookie
        self._writes += 1
        self._root.send("Storage.setCookies", cookies=[cookie])

    def look(self) -> Coroutine[Any, Any, bool]:
        """Record how the cookies are at this very moment. Resolves to whether they could be read."""
        return self._record(self._root.send("Storage.getCookies"), time.time(), self._writes)

    async def _record(self, asking: asyncio.Future[Json], at: float, writes: int) -> bool:
        [reply] = await replies_within(asking, timeout=PATIENCE)
        if reply is None:
            return False
        if writes != self._writes:  # This answer is from before a cookie was adopted.
            return await self.look()
        found: Json = dict(map(cookie_entry, reply["cookies"]))
        for key, old in list(self._journal.entries.items()):
            # One that has merely expired was not removed by the site.
            if old and kind_of(key) == "cookie" and key not in found and old.get("expires", at + 1) > at:
                self._journal.record(key, None, at)
        for key, cookie in found.items():
            self._journal.record(key, cookie, at)
        return True

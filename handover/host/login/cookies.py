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


def get_cookies(pipe: Pipe) -> asyncio.Future[Json]:
    return pipe.root.send("Storage.getCookies", **pipe.context)


async def set_cookies(pipe: Pipe, cookies: list[Json]) -> None:
    try:
        await pipe.root.send("Storage.setCookies", cookies=cookies, **pipe.context)
    except CdpError:  # One that Chromium refuses makes it refuse them all.
        for cookie in cookies:
            with contextlib.suppress(CdpError):
                await pipe.root.send("Storage.setCookies", cookies=[cookie], **pipe.context)


async def read_cookies(pipe: Pipe) -> Json:
    """The browser's cookies, as a login's entries."""
    return dict(map(cookie_entry, (await asyncio.shield(get_cookies(pipe)))["cookies"]))


async def change_cookies(pipe: Pipe, changes: Json) -> None:
    """Set each of these entries, or remove it if it is None."""
    there = await read_cookies(pipe)
    expired = [there[key] | {"expires": 1} for key, value in changes.items() if value is None and key in there]
    await set_cookies(pipe, [*expired, *filter(None, changes.values())])


class Cookies:
    def __init__(self, pipe: Pipe, journal: Journal) -> None:
        self._pipe, self._journal = pipe, journal
        self._writes = 0

    async def restore(self, cookies: list[Json]) -> None:
        await set_cookies(self._pipe, cookies)
        others = {key: value for key, value in self._journal.entries.items() if kind_of(key) != "cookie"}
        self._journal.entries = others | await read_cookies(self._pipe)

    def adopt(self, key: str, cookie: Json) -> None:
        """Take a cookie from another space, without counting it as this one's change."""
        self._journal.entries[key] = cookie
        self.expect_write()
        self._pipe.root.send("Storage.setCookies", cookies=[cookie], **self._pipe.context)

    def expect_write(self) -> None:
        """The host is about to set cookies, so a look that has already begun would see the old ones."""
        self._writes += 1

    def look(self) -> Coroutine[Any, Any, bool]:
        """Record how the cookies are at this very moment. Resolves to whether they could be read."""
        return self._record(get_cookies(self._pipe), time.time(), self._writes)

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

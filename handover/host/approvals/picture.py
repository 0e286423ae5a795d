"""The picture of a page that goes with a question."""

import asyncio
import base64
import contextlib

from handover.host.cdp import CdpError
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.errors import Problem

PATIENCE_SECONDS = 2
QUALITY = 70


class Camera:
    def __init__(self, tabs: Tabs, secrets: Secrets) -> None:
        self._tabs, self._secrets = tabs, secrets
        self._covered: tuple[Tab, int] | None = None

    async def cover_secrets(self) -> None:
        """No script can be sent to a tab that has begun to leave its page, so a tool calls this before it acts."""
        if (tab := self._tabs.active) and not tab.departing:
            self._covered = None
            with contextlib.suppress(Problem):
                await self._secrets.conceal(text=True, tab=tab)
                self._covered = (tab, tab.documents)

    async def picture(self) -> bytes:
        """Nothing, if the page does not answer or may show something that a person typed in secret."""
        with contextlib.suppress(CdpError, TimeoutError):
            async with asyncio.timeout(PATIENCE_SECONDS):
                await self.cover_secrets()
                tab = await self._tabs.front()
                if not self._secrets or self._covered == (tab, tab.documents):
                    taken = await tab.session.send("Page.captureScreenshot", format="jpeg", quality=QUALITY)
                    return base64.b64decode(taken["data"])
        return b""

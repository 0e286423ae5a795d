"""What the rest of the host needs from a runtime."""

import asyncio
import contextlib
import subprocess
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack
from pathlib import Path

from handover.host.cdp import CdpError, Session
from handover.host.egress.proxy import Proxy
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import Pointer
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tab, Tabs
from handover.host.picture.screen import Screen
from handover.host.runtimes.chromium import Process
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Config, Json


class Runtime(ABC):
    """One running browser, with a screen to watch and a pointer to move."""

    name: str
    # Whether menus and pickers show in the picture. If not, the viewer draws them.
    shows_menus: bool
    # Whether other windows can have the focus. If so, Playwright must not make every page believe that it has it.
    has_other_windows = False
    screen: Screen
    pointer: Pointer
    keyboard: Keyboard

    def __init__(self, folder: Path, config: Config, cleanup: AsyncExitStack) -> None:
        self.folder = folder
        self.config = config
        self.cleanup = cleanup
        self.downloads = folder / "downloads"
        self.uploads = folder / "uploads"
        self.downloads.mkdir(parents=True)
        self.uploads.mkdir()
        cleanup.push_async_callback(asyncio.to_thread, self.remove, folder)

    @staticmethod
    def remove(folder: Path) -> None:
        # Use the system's tools, because a workspace may hold unreadable folders, or nest deeper than Python can
        # recurse.
        for command in (["chmod", "-R", "u+rwX"], ["rm", "-rf"]):
            subprocess.run([*command, folder], stderr=subprocess.DEVNULL, check=False)

    def as_seen_inside(self, path: Path) -> Path:
        """The browser's name for a path in this space's folder."""
        return path

    def fit_windows(self, tabs: Tabs) -> None:
        """Make each new tab's page fill the screen."""
        background = BackgroundTasks()
        self.cleanup.push_async_callback(background.stop)
        tabs.on_open.append(lambda tab: background.start(self.fit_window(tab)))

    async def fit_window(self, tab: Tab) -> None:
        root = tab.session.pipe.root
        with contextlib.suppress(CdpError):
            await self.fit(root, (await root.send("Browser.getWindowForTarget", targetId=tab.id))["windowId"])

    @abstractmethod
    def fit(self, root: Session, window: int) -> asyncio.Future[Json]: ...

    @abstractmethod
    async def launch(self, program: str, proxy: Proxy) -> Process: ...

    @abstractmethod
    async def connect(self, tabs: Tabs, probe: Probe) -> None:
        """Set `screen`, `pointer` and `keyboard`, once the browser answers."""

    @abstractmethod
    async def resize(self, width: int, height: int) -> None: ...

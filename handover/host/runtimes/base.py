"""What the rest of the host needs from a runtime."""

import asyncio
import contextlib
import shutil
import subprocess
from abc import ABC, abstractmethod
from contextlib import AsyncExitStack
from pathlib import Path

from handover.host.cdp import CdpError, Session
from handover.host.egress.proxy import Proxy
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import Pointer
from handover.host.page.emulation import user_agent
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tab, Tabs
from handover.host.picture.screen import Screen
from handover.host.runtimes import chromium
from handover.host.runtimes.chromium import Process
from handover.host.sound import Sound
from handover.lib import child_processes
from handover.lib.background import BackgroundTasks
from handover.lib.child_processes import PATH
from handover.protocol.host import HEIGHT, SPACE_DISK_BYTES, WIDTH, Config, Json
from handover.protocol.options import PHONE_HEIGHT, PHONE_WIDTH, Options

# Chromium keeps two caches of up to this share of the disk limit. Left alone, it sizes them by the machine's free disk.
CACHE_SHARE = 8


class Runtime(ABC):
    """One running browser, with a screen to watch and a pointer to move."""

    name: str
    # Whether a sandbox surrounds all of Chromium, including the process in which it compiles a page's shaders.
    is_boxed = False
    # Whether menus and pickers show in the picture. If not, the viewer draws them.
    shows_menus: bool
    # Whether other windows can have the focus. If so, Playwright must not make every page believe that it has it.
    has_other_windows = False
    screen: Screen
    pointer: Pointer
    keyboard: Keyboard

    def __init__(self, folder: Path, config: Config, options: Options, cleanup: AsyncExitStack) -> None:
        self.folder = folder
        self.config = config
        self.options = options
        self.size = (PHONE_WIDTH, PHONE_HEIGHT) if options.is_phone else (WIDTH, HEIGHT)
        self.cleanup = cleanup
        self.processes: list[asyncio.subprocess.Process] = []  # those that the host has started for it
        self.downloads = folder / "downloads"
        self.uploads = folder / "uploads"
        self.downloads.mkdir(parents=True)
        self.uploads.mkdir()
        (folder / "run").mkdir()
        cleanup.push_async_callback(asyncio.to_thread, self.remove, folder)
        self.sound = Sound(folder / "run/sound") if config.audio and shutil.which("pulseaudio", path=PATH) else None
        if self.sound:
            cleanup.callback(self.sound.close)

    @property
    def has_own_user_agent(self) -> bool:
        """Whether the browser is started with a user agent other than its own."""
        return self.options.is_phone

    @property
    def disk_limit(self) -> int:
        return self.config.space_disk

    @property
    def roots(self) -> list[int]:
        """The ids of the processes from which all of its others descend."""
        return [process.pid for process in self.processes]

    def kill(self) -> None:
        for process in self.processes:
            child_processes.kill(process)

    async def flags(self, program: str, *, profile: Path, proxy_port: int) -> list[str]:
        webgl = self.is_boxed if self.config.webgl is None else self.config.webgl
        flags = chromium.flags(profile=profile, proxy_port=proxy_port, webgl=webgl)
        flags.append(f"--disk-cache-size={min(self.config.space_disk, SPACE_DISK_BYTES) // CACHE_SHARE}")
        if not self.sound:
            flags.append("--mute-audio")
        if self.options.locale:
            flags.append(f"--accept-lang={self.options.languages}")
        if self.has_own_user_agent:
            major = await asyncio.to_thread(chromium.major_version, program)
            flags.append(f"--user-agent={user_agent(major, phone=self.options.is_phone)}")
        return flags

    @property
    def environment(self) -> dict[str, str]:
        chosen = {"TZ": self.options.timezone, "LANGUAGE": self.options.locale.replace("-", "_")}
        return {name: value for name, value in chosen.items() if value}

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

"""A plain headless Chromium, for machines where no box can run."""

import asyncio
import functools
import re
import shutil
import subprocess
import sys
from pathlib import Path

from handover.host.cdp import Session
from handover.host.egress.proxy import Proxy
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import Pointer
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tabs
from handover.host.picture.screencast import Screencast
from handover.host.runtimes import chromium
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import LaunchError, Process
from handover.protocol.host import HEIGHT, WIDTH, Json


@functools.cache
def user_agent(program: str) -> str:
    """The user agent that this Chromium would send if it were not headless."""
    output = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=False)
    if not (version := re.search(r"(\d+)\.\d+\.\d+", output.stdout)):
        raise LaunchError(f"{program} did not tell its version: {output.stderr.strip()[-200:]}")
    system = "Macintosh; Intel Mac OS X 10_15_7" if sys.platform == "darwin" else "X11; Linux x86_64"
    return f"Mozilla/5.0 ({system}) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{version[1]}.0.0.0 Safari/537.36"


class Headless(Runtime):
    name = "headless"
    shows_menus = False
    _size = (WIDTH, HEIGHT)

    @staticmethod
    def remove(folder: Path) -> None:
        # A killed Chromium leaves the folder of its single-instance socket among the temporary files.
        link = folder / "profile/SingletonSocket"
        if link.is_symlink() and (stray := link.readlink().parent).name.lstrip(".").startswith(("org.", "com.")):
            shutil.rmtree(stray, ignore_errors=True)
        Runtime.remove(folder)

    async def launch(self, program: str, proxy: Proxy) -> Process:
        profile = self.folder / "profile"
        chromium.make_profile(profile)
        command = [
            program,
            *chromium.flags(profile=profile, proxy_port=await proxy.listen_on_loopback()),
            "--headless",
            "--screen-info={1920x1080}",
            f"--window-size={WIDTH},{HEIGHT}",
            f"--user-agent={await asyncio.to_thread(user_agent, program)}",
            "about:blank",
        ]
        return await Process.start(command, {"HOME": str(self.folder), **chromium.locale_environment()})

    async def connect(self, tabs: Tabs, probe: Probe) -> None:
        self._tabs = tabs
        self.fit_windows(tabs)
        await self.resize(*self._size)
        self.screen = Screencast(tabs)
        self.cleanup.push_async_callback(self.screen.close)
        self.pointer, self.keyboard = Pointer(tabs), Keyboard(tabs, probe)

    async def resize(self, width: int, height: int) -> None:
        self._size = (width, height)
        await asyncio.gather(*map(self.fit_window, self._tabs))

    def fit(self, root: Session, window: int) -> asyncio.Future[Json]:
        # A window's own size includes toolbars that are never drawn.
        return root.send("Browser.setContentsSize", windowId=window, width=self._size[0], height=self._size[1])

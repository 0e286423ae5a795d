"""A plain headless Chromium, for machines where no box can run."""

import asyncio
import shutil
from pathlib import Path

from handover.host.cdp import Session
from handover.host.egress.proxy import Proxy
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import Pointer
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tabs
from handover.host.picture.screencast import Screencast
from handover.host.runtimes import chromium, trust
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import Process
from handover.host.runtimes.sandbox import FILES
from handover.lib import child_processes
from handover.lib.child_processes import PATH
from handover.protocol.host import HEIGHT, WIDTH, Json


class Headless(Runtime):
    name = "headless"
    shows_menus = False
    screen: Screencast

    @property
    def has_own_user_agent(self) -> bool:
        return True  # Its own says "HeadlessChrome".

    @staticmethod
    def remove(folder: Path) -> None:
        # A killed Chromium leaves the folder of its single-instance socket among the temporary files.
        link = folder / "profile/SingletonSocket"
        if link.is_symlink() and (stray := link.readlink().parent).name.lstrip(".").startswith(("org.", "com.")):
            shutil.rmtree(stray, ignore_errors=True)
        Runtime.remove(folder)

    async def launch(self, program: str, proxy: Proxy) -> Process:
        profile = self.folder / "profile"
        # No policy can be given to one headless browser alone, but this is the preference that the policy would set.
        ca_file = self.config.ca_file
        chromium.make_profile(profile, ca_file, certificates={"ca_certificates": trust.authorities(ca_file)})
        command = [
            program,
            *await self.flags(program, profile=profile, proxy_port=await proxy.listen_on_loopback()),
            "--headless",
            "--screen-info={1920x1080}",
            f"--window-size={WIDTH},{HEIGHT}",
            "about:blank",
        ]
        environment = {"HOME": str(self.folder), "PATH": f"{FILES / 'bin'}:{PATH}"}
        if self.sound:
            environment["PULSE_SERVER"] = await self._start_sound_server()
        return await Process.start(command, environment | chromium.locale_environment() | self.environment)

    async def _start_sound_server(self) -> str:
        """Returns its address, by the short name that the script gives its folder."""
        server = await child_processes.start(
            ["/bin/sh", str(FILES / "sound.sh"), str(self.folder / "run")], {}, redirect=">/dev/null 2>&1"
        )
        self.processes.append(server)
        self.cleanup.push_async_callback(server.wait)
        self.cleanup.callback(child_processes.kill, server)
        return f"unix:/proc/{server.pid}/cwd/pulse"

    async def connect(self, tabs: Tabs, probe: Probe) -> None:
        self._tabs = tabs
        self.fit_windows(tabs)
        self.screen = Screencast(tabs)
        self.cleanup.push_async_callback(self.screen.close)
        await self.resize(*self.size)
        self.pointer, self.keyboard = Pointer(tabs), Keyboard(tabs, probe)

    async def resize(self, width: int, height: int) -> None:
        self.size = (width, height)
        await asyncio.gather(*map(self.fit_window, self._tabs))
        self.screen.follow_resize(width, height)

    def fit(self, root: Session, window: int) -> asyncio.Future[Json]:
        # A window's own size includes toolbars that are never drawn.
        return root.send("Browser.setContentsSize", windowId=window, width=self.size[0], height=self.size[1])

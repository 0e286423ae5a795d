"""A desktop: a box with ordinary windows, a terminal, a launcher and a workspace."""

import asyncio
import functools
import subprocess

from handover.host.cdp import Session
from handover.host.desktop.commands import Commands
from handover.host.desktop.input import DesktopKeyboard, DesktopPointer
from handover.host.desktop.workspace import WORKSPACE, Workspace
from handover.host.egress.proxy import Proxy
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tabs
from handover.host.runtimes import sandbox
from handover.host.runtimes.box import Box
from handover.host.runtimes.chromium import LaunchError, Process
from handover.protocol.host import Json

PROGRAMS = ("xterm", "tint2", "setxkbmap", "bash", "prlimit")
PROXY = f"http://127.0.0.1:{sandbox.PROXY_PORT}"
ENVIRONMENT = {"LANG": "C.UTF-8"} | dict.fromkeys(("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"), PROXY)
BUTTON = """
button = new
button_text = {}
button_lclick_command = {}
button_font = DejaVu Sans 9
button_font_color = #ffffff 100
button_padding = 10 3
button_background_id = 2
"""


@functools.cache
def bubblewrap_options() -> str:
    return subprocess.run(
        ["bwrap", "--help"], env={"PATH": sandbox.PATH}, capture_output=True, text=True, check=False
    ).stdout


class Desktop(Box):
    name = "desktop"
    has_other_windows = True
    window_flags = ("--window-position=0,0", "--window-size=780,686")
    keyboard: DesktopKeyboard

    @staticmethod
    def check() -> None:
        sandbox.require("a desktop", "bwrap", *PROGRAMS)
        if "--disable-userns" not in bubblewrap_options():
            raise LaunchError("a desktop needs bubblewrap 0.8 or newer")

    @property
    def disk_limit(self) -> int:
        return 2 * super().disk_limit  # It has a workspace too.

    async def launch(self, program: str, proxy: Proxy) -> Process:
        self.workspace = Workspace(self.folder)
        self.commands = Commands(
            sandbox.command(self.config, self.folder) + self._shared(),
            sandbox.PROXY_PORT,
            self.workspace,
            self.processes,
        )
        programs = {"Terminal": "sh /box/terminal.sh"} | self.config.desktop_programs
        buttons = "".join(BUTTON.format(*each) for each in programs.items())
        items = f"panel_items = {'P' * len(programs)}T\n"
        (self.folder / "panel").write_text((sandbox.FILES / "panel.conf").read_text() + items + buttons)
        return await super().launch(program, proxy)

    def sandbox(self, program: str) -> list[str]:
        panel = ["--ro-bind", str(self.folder / "panel"), str(sandbox.INSIDE / "panel")]
        return super().sandbox(program) + panel + self._shared()

    async def connect(self, tabs: Tabs, probe: Probe) -> None:
        await self.open_display(tabs)
        self._tabs = tabs
        self.pointer, self.keyboard = DesktopPointer(tabs, self.screen), DesktopKeyboard(tabs, probe, self.screen)
        self.screen.point(self.screen.size[0], self.screen.size[1], 0)  # Out of the picture.
        probe.on("shown", lambda frame, _: tabs.note_in_front(frame.tab))

    async def resize(self, width: int, height: int) -> None:
        self.size = (width, height)
        await self.fit_window(await self._tabs.front())

    def fit(self, root: Session, window: int) -> asyncio.Future[Json]:
        return root.send("Browser.setContentsSize", windowId=window, width=self.size[0], height=self.size[1])

    def _shared(self) -> list[str]:
        """The sandbox arguments that the desktop and each command have in common."""
        words = ["--bind", str(self.workspace.path), str(WORKSPACE), "--chdir", str(WORKSPACE)]
        return words + [word for pair in ENVIRONMENT.items() for word in ("--setenv", *pair)]

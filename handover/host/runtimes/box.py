"""A box: a display, a window manager and a headed Chromium in a bubblewrap sandbox."""

import asyncio
import json
import os
import socket
from pathlib import Path

from handover.host.cdp import Session
from handover.host.egress.proxy import Proxy
from handover.host.input.keyboard import Keyboard
from handover.host.input.pointer import DisplayPointer
from handover.host.page.probe import Probe
from handover.host.page.tabs import Tabs
from handover.host.picture.rfb import Display
from handover.host.runtimes import chromium, sandbox, trust
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.bubbles import BubbleHider
from handover.host.runtimes.chromium import Process
from handover.host.runtimes.sandbox import INSIDE, PROXY_PORT
from handover.protocol.host import Json

PROGRAMS = ("bwrap", "Xtigervnc", "openbox", "socat")

POLICY = {
    "AllowFileSelectionDialogs": True,
    "AutofillAddressEnabled": False,
    "AutofillCreditCardEnabled": False,
    "BrowserGuestModeEnabled": False,
    "BrowserSignin": 0,
    "IncognitoModeAvailability": 1,
    "NewTabPageLocation": "about:blank",
    "PasswordManagerEnabled": False,
    "PrintingEnabled": False,
    "SSLErrorOverrideAllowed": False,
    "URLBlocklist": ["file://*", "chrome://*", "chrome-untrusted://*", "devtools://*", "view-source:*"],
}


class Box(Runtime):
    name = "box"
    is_boxed = True
    shows_menus = True
    window_flags: tuple[str, ...] = (
        "--kiosk",
        # GTK is slow to load. Chromium needs it for a toolbar's theme and for file dialogs, and a box shows neither.
        "--ui-toolkit=fallback",
    )
    screen: Display

    def as_seen_inside(self, path: Path) -> Path:
        return INSIDE / path.relative_to(self.folder)

    async def launch(self, program: str, proxy: Proxy) -> Process:
        sandbox.require("a box", *PROGRAMS)
        chromium.make_profile(self.folder / "profile", self.config.ca_file)
        for name in ("run/x11", "net", "policy"):
            (self.folder / name).mkdir()
        policy = POLICY | {"CACertificates": trust.authorities(self.config.ca_file)}
        (self.folder / "policy/handover.json").write_text(json.dumps(policy))
        # A socket's path may have only 107 bytes, so reach this folder through a descriptor.
        descriptor = os.open(self.folder, os.O_PATH)
        self.cleanup.callback(os.close, descriptor)
        self._short_path = f"/proc/self/fd/{descriptor}"
        await proxy.listen_on_socket(f"{self._short_path}/net/proxy")
        browser = [
            program,
            *await self.flags(program, profile=INSIDE / "profile", proxy_port=PROXY_PORT),
            *self.window_flags,
        ]
        init = [
            "/bin/sh",
            "/box/init.sh",
            "{}x{}".format(*self.size),
            str(PROXY_PORT),
            self.name,
            "sound" if self.sound else "mute",
        ]
        return await Process.start([*self.sandbox(program), *init, *browser, "about:blank"], {})

    async def connect(self, tabs: Tabs, probe: Probe) -> None:
        await self.open_display(tabs)
        self.pointer, self.keyboard = DisplayPointer(tabs, self.screen), Keyboard(tabs, probe)
        self.pointer.park()
        self.fit_windows(tabs)
        self.cleanup.push_async_callback((await BubbleHider.start(f"{self._short_path}/run/x11/X1")).close)

    async def open_display(self, tabs: Tabs) -> None:
        connection = self.cleanup.enter_context(socket.socket(socket.AF_UNIX))
        connection.setblocking(False)
        await asyncio.get_running_loop().sock_connect(connection, f"{self._short_path}/run/display")
        self.screen = Display(connection)
        self.cleanup.push_async_callback(self.screen.close)
        await self.screen.open(on_failure=tabs.pipe.close)

    async def resize(self, width: int, height: int) -> None:
        self.size = (width, height)
        self.screen.request_size(width, height)

    def fit(self, root: Session, window: int) -> asyncio.Future[Json]:
        # A popup would otherwise be a small window with an address bar.
        return root.send("Browser.setWindowBounds", windowId=window, bounds={"windowState": "fullscreen"})

    def sandbox(self, program: str) -> list[str]:
        own = {"DISPLAY": ":1", "PATH": f"/box/bin:{sandbox.PATH}", "PULSE_SERVER": f"unix:{INSIDE}/run/pulse"}
        command = sandbox.command(self.config, self.folder, **own | self.environment)
        if not (installed := Path(program).resolve().parent).is_relative_to("/usr"):
            command += ["--ro-bind", str(installed), str(installed)]
            if not Path(program).is_relative_to("/usr") and Path(program).parent != installed:
                command += ["--symlink", str(Path(program).resolve()), program]
        for policies in ("/etc/chromium/policies/managed", "/etc/opt/chrome/policies/managed"):
            command += ["--ro-bind", str(self.folder / "policy"), policies]
        for name in ("profile", "run", "downloads"):
            command += ["--bind", str(self.folder / name), str(INSIDE / name)]
        command += ["--bind", str(self.folder / "run/x11"), "/tmp/.X11-unix"]
        return [*command, "--ro-bind", str(self.uploads), str(INSIDE / "uploads")]

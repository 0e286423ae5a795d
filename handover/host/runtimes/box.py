"""A box: a display, a window manager and a headed Chromium in a bubblewrap sandbox."""

import asyncio
import base64
import json
import os
import shutil
import socket
import sys
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives.serialization import Encoding

from handover.host.cdp import Session
from handover.host.egress.proxy import Proxy
from handover.host.interface import HEIGHT, WIDTH, Json
from handover.host.page.tabs import Tabs
from handover.host.person.pointer import DisplayPointer
from handover.host.picture.rfb import Display
from handover.host.runtimes import chromium
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import LaunchError, Process

FILES = Path(__file__).parent / "box_files"
PROGRAMS = ("bwrap", "Xtigervnc", "openbox", "socat")
INSIDE = Path("/space")
PROXY_PORT = 3128

SYSTEM_PATHS = (
    "/usr",
    "/etc/alternatives",
    "/etc/chromium.d",
    "/etc/fonts",
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/X11",
    "/var/cache/fontconfig",
)

POLICY = {
    "AllowFileSelectionDialogs": True,
    "AutofillAddressEnabled": False,
    "AutofillCreditCardEnabled": False,
    "BrowserGuestModeEnabled": False,
    "BrowserSignin": 0,
    "IncognitoModeAvailability": 1,
    "PasswordManagerEnabled": False,
    "PrintingEnabled": False,
    "SSLErrorOverrideAllowed": False,
    "URLBlocklist": ["file://*", "chrome://*", "chrome-untrusted://*", "devtools://*", "view-source:*"],
}


def check() -> None:
    if sys.platform != "linux":
        raise LaunchError("a box needs Linux")
    if missing := [name for name in PROGRAMS if not shutil.which(name, path="/usr/local/bin:/usr/bin:/bin")]:
        raise LaunchError(f"a box needs {', '.join(missing)}")


class Box(Runtime):
    name = "box"
    shows_menus = True
    screen: Display

    def as_seen_inside(self, path: Path) -> Path:
        return INSIDE / path.relative_to(self.folder)

    async def launch(self, program: str, proxy: Proxy) -> Process:
        check()
        chromium.make_profile(self.folder / "profile")
        for name in ("run", "policy"):
            (self.folder / name).mkdir()
        (self.folder / "policy/handover.json").write_text(json.dumps(POLICY | self._authorities()))
        # A socket's path may have only 107 bytes, so reach this folder through a descriptor.
        descriptor = os.open(self.folder / "run", os.O_PATH)
        self.cleanup.callback(os.close, descriptor)
        self._run = f"/proc/self/fd/{descriptor}"
        await proxy.listen_on_socket(f"{self._run}/proxy")
        browser = [program, *chromium.flags(profile=INSIDE / "profile", proxy_port=PROXY_PORT)]
        init = ["/bin/sh", "/box/init.sh", f"{WIDTH}x{HEIGHT}", str(PROXY_PORT)]
        return await Process.start([*self._sandbox(program), *init, *browser, "--kiosk", "about:blank"], {})

    async def connect(self, tabs: Tabs) -> None:
        connection = self.cleanup.enter_context(socket.socket(socket.AF_UNIX))
        connection.setblocking(False)
        await asyncio.get_running_loop().sock_connect(connection, f"{self._run}/display")
        self.screen = Display(connection)
        self.cleanup.push_async_callback(self.screen.close)
        await self.screen.open(on_failure=tabs.pipe.close)
        self.pointer = DisplayPointer(tabs, self.screen)
        self.pointer.park()
        self.fit_windows(tabs)

    async def resize(self, width: int, height: int) -> None:
        self.screen.request_size(width, height)

    def fit(self, root: Session, window: int) -> asyncio.Future[Json]:
        # A popup would otherwise be a small window with an address bar.
        return root.send("Browser.setWindowBounds", windowId=window, bounds={"windowState": "fullscreen"})

    def _authorities(self) -> dict[str, list[str]]:
        if not self.config.ca_file:
            return {}
        certificates = x509.load_pem_x509_certificates(Path(self.config.ca_file).read_bytes())
        return {"CACertificates": [base64.b64encode(c.public_bytes(Encoding.DER)).decode() for c in certificates]}

    def _sandbox(self, program: str) -> list[str]:
        command = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--clearenv"]
        command += ["--hostname", "space", "--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        for path in SYSTEM_PATHS:
            command += ["--ro-bind-try", path, path]
        for path in ("/bin", "/lib", "/lib64", "/sbin"):
            link = Path(path).is_symlink()
            command += ["--symlink", str(Path(path).readlink()), path] if link else ["--ro-bind-try", path, path]
        if not (installed := Path(program).resolve().parent).is_relative_to("/usr"):
            command += ["--ro-bind", str(installed), str(installed)]
            if not Path(program).is_relative_to("/usr") and Path(program).parent != installed:
                command += ["--symlink", str(Path(program).resolve()), program]
        command += ["--ro-bind", str(FILES), "/box"]
        for policies in ("/etc/chromium/policies/managed", "/etc/opt/chrome/policies/managed"):
            command += ["--ro-bind", str(self.folder / "policy"), policies]
        for name in ("profile", "run", "downloads"):
            command += ["--bind", str(self.folder / name), str(INSIDE / name)]
        command += ["--ro-bind", str(self.uploads), str(INSIDE / "uploads")]
        environment = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp/home", "DISPLAY": ":1"}
        for name, value in (environment | chromium.locale_environment()).items():
            command += ["--setenv", name, value]
        return command

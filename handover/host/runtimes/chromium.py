"""Finding Chromium, and starting it on a debugging pipe."""

import asyncio
import functools
import json
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

from handover.host.cdp import Pipe
from handover.host.runtimes import diagnosis, trust
from handover.lib import child_processes

CANDIDATES = (
    "chromium",
    "google-chrome",
    "chromium-browser",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)

QUIET_FEATURES = (
    "AimEnabled",
    "AutofillServerCommunication",
    "HttpsFirstBalancedModeAutoEnable",
    "HttpsUpgrades",
    "LensOverlay",
    "MediaRouter",
    "NetworkTimeServiceQuerying",
    "OptimizationHints",
    "PreconnectToSearch",
    "Translate",
)

COSTLY_FEATURES = (
    # With this, a site's every page gets a new frame in the same process, which adds a fifth to loading a small one.
    "RenderDocument",
    # With these, each window loads its address bar's menus as web pages, which triples the time of the browser's start.
    "WebUIOmniboxAimPopup",
    "WebUIOmniboxPopup",
)

# Together these stop Chromium's own requests.
QUIET_FLAGS = (
    "--disable-background-networking",
    "--disable-breakpad",
    "--disable-component-update",
    "--disable-default-apps",
    "--disable-domain-reliability",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--component-updater=url-source=about:blank",
    "--gaia-url=http://127.0.0.1:1",
    f"--disable-features={','.join(QUIET_FEATURES + COSTLY_FEATURES)}",
)

RENDERING_FLAGS = (
    "--disable-gpu",
    # Grey text compresses several times better than text with coloured edges.
    "--disable-lcd-text",
    "--disable-smooth-scrolling",
    "--force-color-profile=srgb",
    "--force-device-scale-factor=1",
)

# With the first alone, a headless browser still gives WebGL to an OffscreenCanvas.
NO_WEBGL_FLAGS = ("--disable-3d-apis", "--disable-software-rasterizer")

BEHAVIOUR_FLAGS = (
    # A page in this cache would come back with what a person typed in it.
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-backgrounding-occluded-windows",
    "--disable-blink-features=AutomationControlled",
    "--disable-component-extensions-with-background-pages",
    "--disable-extensions",
    "--disable-hang-monitor",
    "--disable-popup-blocking",
    "--disable-renderer-backgrounding",
    "--deny-permission-prompts",  # page/prompts/permissions.py asks instead.
    # A site that is allowed a camera or microphone must never get those of the machine that runs the host.
    "--use-fake-device-for-media-stream=device-count=0",
    # Keep running when a page closes the last window.
    "--keep-alive-for-test",
    "--no-default-browser-check",
    "--password-store=basic",
    "--use-mock-keychain",
    "--test-type",
)

PREFERENCES = {
    "autofill": {"credit_card_enabled": False, "profile_enabled": False},
    "browser": {"enable_spellchecking": False},
    "credentials_enable_service": False,
    "download_bubble": {"partial_view_enabled": False},
    # A page's speculative prefetch would pass by the approval rules.
    "net": {"network_prediction_options": 2},
    "plugins": {"always_open_pdf_externally": True},
    "printing": {"enabled": False},
    "profile": {"password_manager_leak_detection": False},
    "safebrowsing": {"enabled": False},
    "translate": {"enabled": False},
    "webrtc": {"ip_handling_policy": "disable_non_proxied_udp"},
}


class LaunchError(Exception):
    """A browser cannot start here. The text says why."""


def find(setting: str = "") -> str:
    if found := list(filter(None, map(shutil.which, [setting] if setting else CANDIDATES))):
        return min(found, key=diagnosis.is_snap)
    if setting:
        raise LaunchError(f"HANDOVER_CHROMIUM is {setting!r}, which is not a program")
    raise LaunchError("Chromium was not found: install it, or set HANDOVER_CHROMIUM")


@functools.cache
def major_version(program: str) -> str:
    output = subprocess.run([program, "--version"], capture_output=True, text=True, timeout=30, check=False)
    if not (version := re.search(r"(\d+)\.\d+\.\d+", output.stdout)):
        raise LaunchError(f"{program} did not tell its version: {output.stderr.strip()[-200:]}")
    return version[1]


def flags(*, profile: Path, proxy_port: int, webgl: bool) -> list[str]:
    return [
        # There is no graphics card, so WebGL is drawn by SwiftShader. docs/security.md says what that costs.
        *(["--enable-unsafe-swiftshader"] if webgl else NO_WEBGL_FLAGS),
        *QUIET_FLAGS,
        *RENDERING_FLAGS,
        *BEHAVIOUR_FLAGS,
        # Chromium refuses to run its sandbox as root.
        *(["--no-sandbox"] if os.geteuid() == 0 else []),
        "--remote-debugging-pipe",
        f"--user-data-dir={profile}",
        f"--proxy-server=http://127.0.0.1:{proxy_port}",
        # Without this, loopback addresses go around the proxy.
        "--proxy-bypass-list=<-loopback>",
    ]


def make_profile(folder: Path, ca_file: str, **preferences: object) -> None:
    (folder / "Default").mkdir(parents=True)
    (folder / "Default/Preferences").write_text(json.dumps(PREFERENCES | preferences))
    trust.add_servers(folder, ca_file)


def locale_environment() -> dict[str, str]:
    """All that a browser inherits from the server's environment."""
    return {name: os.environ[name] for name in ("LANG", "LANGUAGE", "TZ") if name in os.environ}


class Process:
    """Start a command that runs Chromium, perhaps inside a sandbox, with the debugging pipe attached."""

    def __init__(self, process: asyncio.subprocess.Process, pipe: Pipe) -> None:
        self.pipe = pipe
        self.child = process
        self._stderr_tail = b""
        self._listening = asyncio.create_task(self._listen())

    @classmethod
    async def start(cls, command: list[str], environment: dict[str, str]) -> "Process":
        ours, theirs = socket.socketpair()
        with theirs:
            # Chromium reads descriptor 3 and writes descriptor 4.
            process = await child_processes.start(
                command, environment, stdout=theirs.fileno(), redirect="3<&1 4>&1 >/dev/null"
            )
        _, pipe = await asyncio.get_running_loop().create_unix_connection(Pipe, sock=ours)
        return cls(process, pipe)

    @property
    def stderr_tail(self) -> str:
        return " ".join(self._stderr_tail.decode(errors="replace").strip().splitlines()[-3:])

    async def stop(self) -> None:
        child_processes.kill(self.child)
        self.pipe.close()
        await asyncio.wait([self._listening], timeout=5)

    async def _listen(self) -> None:
        assert self.child.stderr
        while chunk := await self.child.stderr.read(4096):
            self._stderr_tail = (self._stderr_tail + chunk)[-2000:]
        await self.child.wait()

"""The contenders of the picture benchmark. Each shows `url` at 1280 by 720, and yields the address of its viewer."""

import contextlib
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.common import serving
from handover.host.runtimes import chromium, sandbox
from tests.support.cast import Cast, Person, ok
from tests.support.engines import listening
from tests.support.server import ROOT, free_port
from tests.support.site import Site
from tests.support.waiting import eventually

AGENT_BROWSER = "agent-browser@0.41.2"
NOVNC = Path("/usr/share/novnc")
# The same for every contender.
FLAGS = [
    *chromium.QUIET_FLAGS,
    *chromium.RENDERING_FLAGS,
    "--test-type",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]

STREAM_VIEWER = """<body style=margin:0><canvas width=1280 height=720></canvas><script>
const socket = new WebSocket(`ws://127.0.0.1:${location.hash.slice(1)}`), context = document.querySelector("canvas").getContext("2d");
let queue = Promise.resolve();
socket.onmessage = ({data}) => {
  const message = JSON.parse(data);
  if (message.type != "frame") return;
  const image = createImageBitmap(new Blob([Uint8Array.fromBase64(message.data)], {type: "image/jpeg"}));
  queue = queue.then(() => image).then((bitmap) => { context.drawImage(bitmap, 0, 0); bitmap.close() });
};
onkeydown = onkeyup = ({type, key, code, keyCode}) => socket.send(JSON.stringify({
  type: "input_keyboard", eventType: type == "keydown" ? "keyDown" : "keyUp", key, code, windowsVirtualKeyCode: keyCode,
  text: type == "keydown" && key.length == 1 ? key : "",
}));
</script>"""
VNC_VIEWER = """<body style=margin:0><div style=width:1280px;height:720px></div><script type=module>
import RFB from "./core/rfb.js";
new RFB(document.querySelector("div"), `ws://127.0.0.1:${location.hash.slice(1)}`).addEventListener("connect", (event) => document.querySelector("canvas").focus());
</script>"""


@dataclass
class View:
    port: int  # what the viewer's pictures come from
    address: str  # of the viewer, with {port} in place of that
    person: Person | None = None


@contextlib.contextmanager
def handover(site: Site, url: str, runtime: str) -> Iterator[View]:
    with serving(site, runtime) as server, Cast(server) as cast:
        space = cast.open_space()
        space.visit(url)
        ok(cast.owner.claim(space.hand_off()))
        yield View(server.port, space.url.replace(str(server.port), "{port}", 1), cast.owner)


@contextlib.contextmanager
def agent_browser(site: Site, url: str) -> Iterator[View]:
    home = ROOT / ".peers"
    if not (program := home / "node_modules/.bin/agent-browser").exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, AGENT_BROWSER], check=True)
    with tempfile.TemporaryDirectory() as folder:
        launcher, port = Path(folder) / "chromium", free_port()
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(chromium.find())} "$@" {shlex.join(FLAGS)}\n')
        launcher.chmod(0o755)
        settings = {
            "HOME": folder,
            "AGENT_BROWSER_EXECUTABLE_PATH": str(launcher),
            "AGENT_BROWSER_STREAM_PORT": str(port),
        }

        def call(*args: str) -> None:
            subprocess.run(
                [program, *args], env=os.environ | settings, check=True, stdout=subprocess.DEVNULL, timeout=60
            )

        try:
            call("open", url)
            call("set", "viewport", "1280", "720")
            yield View(port, site.serve(STREAM_VIEWER) + "#{port}")
        finally:
            call("close")


@contextlib.contextmanager
def novnc(site: Site, url: str, *options: str) -> Iterator[View]:
    if not (NOVNC.exists() and shutil.which("websockify")):
        sys.exit("This benchmark needs Debian's novnc and websockify packages.")
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))

        def start(*command: object, **environment: str) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(
                list(map(str, command)), env=os.environ | environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            stack.callback(process.wait)
            stack.callback(process.terminate)
            return process

        vnc_port, port = free_port(), free_port()
        display = start(
            "Xtigervnc",
            "-displayfd",
            1,
            "-geometry",
            "1280x720",
            "-depth",
            24,
            "-SecurityTypes",
            "None",
            "-localhost",
            "-rfbport",
            vnc_port,
            *options,
        )
        screen = {"DISPLAY": f":{int(display.stdout.readline())}"}
        start("openbox", "--config-file", sandbox.FILES / "box.xml", "--startup", "echo", **screen).stdout.readline()
        start(chromium.find(), *FLAGS, "--kiosk", f"--user-data-dir={folder / 'profile'}", url, **screen)
        shutil.copytree(NOVNC, folder / "web")
        (folder / "web/bench.html").write_text(VNC_VIEWER)
        start("websockify", "--web", folder / "web", f"127.0.0.1:{port}", f"127.0.0.1:{vnc_port}")
        eventually(lambda: listening(port))
        site.loaded(url)
        yield View(port, f"http://127.0.0.1:{port}/bench.html#{{port}}")

"""The contenders of the picture benchmark. Each shows `url` at 1280 by 720, and yields the address of its viewer."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.support.common import serving
from handover.host.runtimes import chromium, sandbox
from tests.support.cast import Cast, Person, ok
from tests.support.servers.engines import listening
from tests.support.servers.server import ROOT, free_port
from tests.support.sites.site import Site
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


def installed(package: str, program: str) -> Path:
    """A program from npm, in a folder for that version of its package."""
    home = ROOT / ".peers" / package.replace("/", "-")
    if not (path := home / "node_modules/.bin" / program).exists():
        subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, package], check=True)
    return path


@contextlib.contextmanager
def agent_browser_command(**settings: str) -> Iterator[Callable[..., str]]:
    """Yields a function that runs the command with its arguments, in a session of its own, and returns what it prints."""
    program = installed(AGENT_BROWSER, "agent-browser")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        launcher = Path(folder) / "chromium"
        launcher.write_text(f'#!/bin/sh\nexec {shlex.quote(chromium.find())} "$@" {shlex.join(FLAGS)}\n')
        launcher.chmod(0o755)
        environment = os.environ | settings | {"HOME": folder, "AGENT_BROWSER_EXECUTABLE_PATH": str(launcher)}

        def call(*args: str, input: str = "") -> str:
            done = subprocess.run(
                [program, *args], input=input, env=environment, cwd=folder, capture_output=True, text=True, timeout=90
            )
            assert done.returncode == 0, f"{args} {input}\n{done.stdout}{done.stderr}"
            return done.stdout + done.stderr

        try:
            call("open", "about:blank")
            call("set", "viewport", "1280", "720")
            yield call
        finally:
            call("close")


@contextlib.contextmanager
def agent_browser(site: Site, url: str) -> Iterator[View]:
    with agent_browser_command(AGENT_BROWSER_STREAM_PORT=str(port := free_port())) as call:
        call("open", url)
        yield View(port, site.serve(STREAM_VIEWER) + "#{port}")


@contextlib.contextmanager
def running(*command: object, **environment: str) -> Iterator[Any]:
    """Yields the program's output."""
    words, quiet = list(map(str, command)), subprocess.DEVNULL
    with subprocess.Popen(words, env=os.environ | environment, stdout=subprocess.PIPE, stderr=quiet) as process:
        try:
            yield process.stdout
        finally:
            process.terminate()


@contextlib.contextmanager
def display(*options: str) -> Iterator[tuple[dict[str, str], int]]:
    """TigerVNC with a window manager: the environment for its programs, and its port."""
    shape = [
        "-geometry",
        "1280x720",
        "-depth",
        24,
        "-SecurityTypes",
        "None",
        "-localhost",
        "-rfbport",
        port := free_port(),
    ]
    with running("Xtigervnc", "-displayfd", 1, *shape, *options) as number:
        screen = {"DISPLAY": f":{int(number.readline())}"}
        with running("openbox", "--config-file", sandbox.FILES / "box.xml", "--startup", "echo", **screen) as ready:
            ready.readline()
            yield screen, port


@contextlib.contextmanager
def novnc_of(program: Callable[[Path], list[object]], *options: str) -> Iterator[View]:
    """`program` makes the command to show, given a folder of its own."""
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        display(*options) as (screen, vnc_port),
        running(*program(Path(folder)), **screen),
    ):
        web, port = shutil.copytree(NOVNC, Path(folder) / "web"), free_port()
        (web / "bench.html").write_text(VNC_VIEWER)
        with running("websockify", "--web", web, f"127.0.0.1:{port}", f"127.0.0.1:{vnc_port}"):
            eventually(lambda: listening(port))
            yield View(port, f"http://127.0.0.1:{port}/bench.html#{{port}}")


@contextlib.contextmanager
def novnc(site: Site, url: str, *options: str) -> Iterator[View]:
    with novnc_of(
        lambda folder: [chromium.find(), *FLAGS, "--kiosk", f"--user-data-dir={folder}/profile", url], *options
    ) as view:
        site.loaded(url)
        yield view

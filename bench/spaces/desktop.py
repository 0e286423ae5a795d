"""A desktop space: typing in its terminal beside noVNC, a command beside a bare sandbox, and its memory."""

import subprocess
import time

from playwright.sync_api import Browser, sync_playwright

from bench.spaces.picture import Figures, measure_typing, watching
from bench.spaces.spaces import memory
from bench.support import peers
from bench.support.common import median, p95, serving, table, target, targets, until_quiet
from bench.tools.tools import compare, poster
from tests.support.cast import Cast, ok
from tests.support.clients.desk import launch
from tests.support.sites.site import Site

# Dark on light, with no cursor, since the meter counts dark pixels.
PLAIN = r"printf '\e]10;#000\a\e]11;#fff\a\e[?25l'; clear; exec cat"
FIELD = (800, 24, 400, 40)
BARE = ["bwrap", "--unshare-all", "--ro-bind", "/", "/", "true"]


def typing(browser: Browser, view: peers.View) -> list[float]:
    with watching(browser, view, view.port, FIELD) as desk:
        desk.mouse.click(1000, 300)
        measure_typing(desk, figures := Figures())
    return figures.key_ms


def run() -> None:
    with Site.running() as site, sync_playwright() as playwright:
        browser = launch(playwright)
        with serving(site) as server, Cast(server, ["desktop"]) as cast:
            sizes = []
            for number in range(4):
                space = cast.open_space(str(number), kind="desktop")
                time.sleep(1)
                until_quiet()
                sizes.append(memory(server))
            post = poster(space)
            commands = compare(
                lambda: post("tools/exec", {"command": "true"}), lambda: subprocess.run(BARE, check=True), 60
            )
            space.tool("desktop_click", x=1000, y=300)
            space.tool("desktop_type", text=f"{PLAIN}\n")
            ok(cast.owner.claim(space.hand_off()))
            ours = typing(browser, peers.View(server.port, space.url, cast.owner))
        terminal = [
            "xterm",
            "-fa",
            "DejaVu Sans Mono",
            "-fs",
            10,
            "-geometry",
            "60x38+794+24",
            "-e",
            "bash",
            "-c",
            PLAIN,
        ]
        with peers.novnc_of(lambda _: terminal) as view:
            theirs = typing(browser, view)
    rows = [["Handover", median(ours), p95(ours)], ["TigerVNC and noVNC", median(theirs), p95(theirs)]]
    table("Key to painted picture, in a terminal", ["", "Median ms", "95th ms"], rows)
    table(
        "A desktop",
        ["exec true, ms", "bwrap true, ms", "Ratio", "MiB for each"],
        [[*commands, commands[0] / commands[1], (sizes[-1] - sizes[0]) / 3]],
    )
    targets(
        target("Key, median / noVNC", median(ours) / median(theirs), 1),
        target("Key, 95th / noVNC", p95(ours) / p95(theirs), 1),
    )

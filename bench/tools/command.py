"""What `handover-browser` adds to a call, beside the same call over a connection that is already open."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from bench.support import pages
from bench.support.common import median, milliseconds, serving, table, target, targets, until_quiet
from bench.tools.tools import CALLS, USUAL_ROWS, poster
from tests.support.cast import Cast
from tests.support.servers.server import ROOT
from tests.support.sites.site import Site

ROUNDS = 30


def installed(folder: Path) -> Path:
    """The command, as pip would leave it."""
    uv = Path(sys.executable).with_name("uv")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    options = ["--quiet", "--compile-bytecode", "--python", folder]
    subprocess.run([uv, "pip", "install", *options, ROOT / "client"], check=True)
    return folder / "bin/handover-browser"


def run() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder, Site.running() as site, serving(site) as server, Cast(server) as cast:
        command, space = installed(Path(folder)), cast.open_space()
        space.visit(site.page(pages.invoices(USUAL_ROWS)))
        environment = os.environ | {"HANDOVER_URL": server.url, "HANDOVER_TOKEN": cast.agent.token}
        until_quiet()
        for name, args in CALLS.items():
            words = [command, name, *(f"--{option}={value}" for option, value in args.items())]
            by_command = partial(subprocess.run, words, env=environment, stdout=subprocess.DEVNULL, check=True)
            ways = (partial(poster(space), f"tools/{name}", args), by_command)
            rounds = [[milliseconds(way) for way in ways] for _ in range(ROUNDS)]
            rest, own = (median(each) for each in zip(*rounds, strict=True))
            rows.append([name, rest, own, own / rest, own - rest])
    table("Median milliseconds a call", ["Tool", "REST", "The command", "Ratio", "Added"], rows)
    targets(*(target(f"{row[0]}: milliseconds added", row[4], 100) for row in rows))

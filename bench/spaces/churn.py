"""Forty open spaces; then 500 opened and closed, after which everything should be as it was."""

import subprocess
import time

import psutil

from bench.spaces.spaces import memory
from bench.support import pages
from bench.support.common import serving, table, until_quiet
from tests.support.cast import Cast, ok
from tests.support.servers.server import Server
from tests.support.sites.site import Site

AT_ONCE, CYCLES = 40, 500


def state(server: Server) -> list[float]:
    time.sleep(3)
    until_quiet()
    process = psutil.Process(server.process.pid)
    # The spare browser deletes files as they are counted, which du passes over.
    usage = subprocess.run(["du", "-sb", server.folder / "spaces"], capture_output=True, check=False)
    on_disk = int(usage.stdout.split()[0]) / 2**20
    # Each database thread connects when it is first needed, and stays connected.
    database = sum(".sqlite3" in file.path for file in process.open_files())
    both = (process, server.host)
    resident, descriptors = sum(each.memory_info().rss for each in both), sum(each.num_fds() for each in both)
    own = [resident / 2**20, descriptors - database, database]
    return [memory(server), *own, len(server.descendants()), on_disk]


def run() -> None:
    settings = {"HANDOVER_MAX_SPACES": AT_ONCE, "HANDOVER_MAX_SPARES": 1}  # Further spares would look like a leak.
    with Site.running() as site, serving(site, **settings) as server, Cast(server) as cast:
        url, rows = site.page(pages.login()), []

        def opened(name: str):
            (space := cast.agent.open_space(name)).visit(url)
            return space

        ok(opened("first").post("complete"))
        rows.append(["After the first space", *state(server)])
        spaces = [opened(str(number)) for number in range(AT_ONCE)]
        rows.append([f"{AT_ONCE} open", *state(server)])
        for space in spaces:
            ok(space.post("complete"))
        rows.append(["Those closed", *state(server)])
        for number in range(AT_ONCE + 1, CYCLES + 1):
            ok(opened("again").post("complete"))
            if number in (CYCLES // 2, CYCLES):
                rows.append([f"{number} opened and closed", *state(server)])
    own = ["The server, MiB", "Its descriptors", "And for SQLite"]
    table("Many spaces", ["", "All processes, MiB", *own, "Processes", "Disk, MiB"], rows)
    print(f"\nEach of {AT_ONCE} open spaces takes {(rows[1][1] - rows[0][1]) / AT_ONCE:.0f} MiB.")

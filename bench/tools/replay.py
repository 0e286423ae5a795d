"""What recording costs a tool, what a step takes to store, and how soon a long replay opens."""

import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from bench.support import pages
from bench.support.common import median, milliseconds, serving, table, target, targets, until_quiet
from bench.tools.tools import CALLS, USUAL_ROWS, poster
from tests.support.cast import Cast
from tests.support.clients.desk import Desk, launch
from tests.support.replays import add_steps, record
from tests.support.servers.server import ROOT
from tests.support.sites.site import Site

BLOCKS, BLOCK_SECONDS, THINKING_SECONDS = 4, 2, 0.3


def tool_times(site: Site, cast: Cast, pause: float) -> list[list]:
    """The two spaces take turns. Means, because a median would hide the few calls that meet a picture."""
    record(recording := cast.add_agent(f"recording-{pause}"))
    spaces = [cast.open_space(f"plain-{pause}"), cast.open_space(agent=recording)]
    for space in spaces:
        space.visit(site.page(pages.invoices(USUAL_ROWS)))
    until_quiet()
    rows = []
    for name, args in CALLS.items():
        samples: list[list[float]] = [[], []]
        for block in range(2 * BLOCKS):
            post, ends = poster(spaces[block % 2]), time.monotonic() + BLOCK_SECONDS
            while time.monotonic() < ends:
                # A new text each time, so that no picture is the same as the last.
                changed = args | ({"text": str(time.time())} if "text" in args else {})
                samples[block % 2].append(milliseconds(lambda p=post, n=name, a=changed: p(f"tools/{n}", a)))
                time.sleep(pause)
            time.sleep(0.5)
        plain, recorded = (sum(each) / len(each) for each in samples)
        rows.append([f"{name}, {f'{pause} s apart' if pause else 'back to back'}", plain, recorded, recorded / plain])
    for space in spaces:
        space.post("complete")
    return rows


def opening_times(cast: Cast) -> list[float]:
    """From the request until the middle step's picture shows."""
    urls = []
    for count in (20, 2000):
        add_steps(space := cast.open_space(f"steps-{count}", agent=cast.add_agent(f"steps-{count}")), count)
        space.post("complete")
        urls.append(f"{cast.server.url}/tasks/{space.task['id']}/replay?step={count // 2}")
    with sync_playwright() as playwright:
        page = Desk(launch(playwright), cast.owner).page

        def open_replay(url: str) -> None:
            page.goto(url, wait_until="commit")
            page.wait_for_function("() => document.querySelector('.mark')?.hidden === false")

        until_quiet()
        rounds = [[milliseconds(lambda u=url: open_replay(u)) for url in urls] for _ in range(21)]
    return [median(each) for each in zip(*rounds, strict=True)]


def sizes_in_applications() -> list[list]:
    """The jobs of `tests/apps` record a replay, and write its size to this file."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "sizes")
        environment = {name: value for name, value in os.environ.items() if not re.match("DJANGO_|HANDOVER_DATA", name)}
        subprocess.run([ROOT / "scripts/test", "--apps", "-q"], env=environment | {"REPLAY_SIZES": report}, check=True)
        rows = [line.split() for line in sorted(report.read_text().splitlines())]
    return [[name, steps, pictured, int(size) / 1000 / int(steps)] for name, steps, pictured, size in rows]


def run() -> None:
    with Site.running() as site, serving(site) as server, Cast(server) as cast:
        calls = tool_times(site, cast, 0) + tool_times(site, cast, THINKING_SECONDS)
        short, long = opening_times(cast)
    table("Mean milliseconds a call", ["Tool", "Not recorded", "Recorded", "Ratio"], calls)
    table("Opening a replay", ["Steps", "Median ms"], [["20", short], ["2,000", long]])
    table("The jobs", ["Application", "Steps", "With a picture", "KB a step"], sizes := sizes_in_applications())
    targets(
        *(target(f"{row[0]}: recorded / not", row[3], 1.1) for row in calls),
        target("2,000 steps / 20", long / short, 1.1),
        *(target(f"{row[0]}: KB a step", row[3], 25) for row in sizes),
    )

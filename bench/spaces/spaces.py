"""Opening a space from the warm spare, beside a cold Playwright launch; its memory and CPU; and an idle server."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil
from playwright.sync_api import Page, sync_playwright

from bench.support import pages
from bench.support.common import median, serving, table, target, targets, until_quiet
from handover.host.runtimes import chromium
from tests.support.cast import Cast, Space
from tests.support.servers.server import Server, read_each
from tests.support.sites.site import Site

ROUNDS, AT_ONCE, IDLE_SECONDS = 6, 5, 30


def memory(server: Server) -> float:
    """Proportional set size, in MiB, so that pages shared between browsers count once."""
    return sum(p.memory_full_info().pss for p in (psutil.Process(server.process.pid), *server.descendants())) / 2**20


def cpu_seconds(server: Server) -> float:
    """User and system time so far, of the server and its descendants, with those that have ended."""
    times = read_each(psutil.Process.cpu_times, [psutil.Process(server.process.pid), *server.descendants()])
    return sum(each.user + each.system + each.children_user + each.children_system for each in times.values())


def with_playwright(url: str) -> tuple[float, float]:
    """A cold launch to its first page; and the page alone, in a browser whose tab is ready, which nothing can beat."""
    cold, ready = [], []
    with sync_playwright() as playwright:

        def new_tab() -> Page:
            return playwright.chromium.launch(
                executable_path=chromium.find(), args=list(chromium.QUIET_FLAGS)
            ).new_page()

        for _ in range(ROUNDS):
            for samples in (cold, ready):
                tab = new_tab() if samples is ready else None
                until_quiet()
                start = time.perf_counter()
                (tab := tab or new_tab()).goto(url)
                samples.append((time.perf_counter() - start) * 1000)
                tab.context.browser.close()
    return median(cold), median(ready)


def warm_open(site: Site, url: str, runtime: str) -> tuple[list[float], list[float]]:
    """A further space's time and memory. Then the CPU of the server's start, and of a space with the next spare."""
    samples, sizes, spent = [], [], []
    with serving(site, runtime) as server, Cast(server) as cast:
        until_quiet()
        starting = cpu_seconds(server)
        for number in range(ROUNDS + 1):
            until_quiet()
            start = time.perf_counter()
            cast.agent.open_space(f"space-{number}").visit(url)
            samples.append((time.perf_counter() - start) * 1000)
            if number in (0, ROUNDS):
                time.sleep(1)
                until_quiet()
                sizes.append(memory(server))
                spent.append(cpu_seconds(server))
    return [median(samples), (sizes[1] - sizes[0]) / ROUNDS], [starting, (spent[1] - spent[0]) / ROUNDS]


def crowd_and_idle(site: Site, url: str) -> tuple[list[float], list[float]]:
    """Each time until five at once have their pages. Then, with ten open, the per cent of a core that each process takes."""

    def open_one(name: str) -> Space:
        (space := cast.agent.open_space(name)).visit(url)
        return space

    # The other parts have left teams behind, for which a fifth of the spaces is held back.
    with serving(site, HANDOVER_MAX_SPACES=13) as server, Cast(server) as cast, ThreadPoolExecutor(AT_ONCE) as pool:
        samples, spaces = [], []
        for turn in range(4):
            for space in spaces if turn < 3 else ():
                space.post("complete")
            time.sleep(2)
            until_quiet()
            start = time.perf_counter()
            spaces = list(pool.map(open_one, [f"space-{turn}-{number}" for number in range(AT_ONCE)]))
            samples.append((time.perf_counter() - start) * 1000)
        time.sleep(IDLE_SECONDS)
        driver = next(each for each in server.host.children() if "run-driver" in each.cmdline())
        ours = [psutil.Process(server.process.pid), server.host, driver]
        for each in ours:
            each.cpu_percent()
        time.sleep(IDLE_SECONDS)
        return samples, [each.cpu_percent() for each in ours]


def run() -> None:
    with Site.running() as site:
        url = site.page(pages.login())
        cold, ready = with_playwright(url)
        with serving(site):  # The first start makes the database and compiles the source.
            pass
        (box, box_cpu), (headless, headless_cpu) = warm_open(site, url, "box"), warm_open(site, url, "headless")
        (first_five, *later_fives), idle = crowd_and_idle(site, url)
    rows = [["Playwright, cold", cold, ""], ["Box, from the spare", *box], ["Headless, from the spare", *headless]]
    rows += [["Playwright, in a tab that is ready", ready, ""], ["Five boxes at once, the first time", first_five, ""]]
    rows.append(["Five boxes at once, from then on", median(later_fives), ""])
    table("A new browser to its first page", ["", "Median ms", "MiB for each further space"], rows)
    head = ["", "A server's start, with its first spare", "Each further space, to its first page"]
    table("CPU-seconds", head, [["Box", *box_cpu], ["Headless", *headless_cpu]])
    table("Idle with ten spaces, per cent of a core", ["Web process", "Host", "Playwright's driver"], [idle])
    targets(
        target("box / cold Playwright", box[0] / cold, 0.15),
        target("five at once, the first time / five cold launches", first_five / (AT_ONCE * cold), 0.5),
        target("five at once, from then on / five cold launches", median(later_fives) / (AT_ONCE * cold), 0.5),
        target("idle, per cent of a core", sum(idle), 1),
    )

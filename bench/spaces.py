"""Opening a space from the warm spare, beside a cold Playwright launch; and the memory of a space."""

import time

import psutil
from playwright.sync_api import sync_playwright

from bench import pages
from bench.common import median, serving, table, target, targets, until_quiet
from handover.host.runtimes import chromium
from tests.support.cast import Cast
from tests.support.server import Server
from tests.support.site import Site

ROUNDS = 6


def memory(server: Server) -> float:
    """Proportional set size, in MiB, so that pages shared between browsers count once."""
    return sum(p.memory_full_info().pss for p in (psutil.Process(server.process.pid), *server.descendants())) / 2**20


def cold_launch(url: str) -> float:
    samples = []
    with sync_playwright() as playwright:
        for _ in range(ROUNDS):
            until_quiet()
            start = time.perf_counter()
            browser = playwright.chromium.launch(executable_path=chromium.find(), args=list(chromium.QUIET_FLAGS))
            browser.new_page().goto(url)
            samples.append((time.perf_counter() - start) * 1000)
            browser.close()
    return median(samples)


def warm_open(site: Site, url: str, runtime: str) -> tuple[float, float]:
    samples, sizes = [], []
    with serving(site, runtime) as server, Cast(server) as cast:
        for number in range(ROUNDS + 1):
            until_quiet()
            start = time.perf_counter()
            cast.agent.open_space(f"space-{number}").visit(url)
            samples.append((time.perf_counter() - start) * 1000)
            if number in (0, ROUNDS):
                time.sleep(1)
                until_quiet()
                sizes.append(memory(server))
    return median(samples), (sizes[1] - sizes[0]) / ROUNDS


def run() -> None:
    with Site.running() as site:
        url = site.page(pages.login())
        cold, box, headless = cold_launch(url), warm_open(site, url, "box"), warm_open(site, url, "headless")
    rows = [["Playwright, cold", cold, ""], ["Box, from the spare", *box], ["Headless, from the spare", *headless]]
    table("A new browser to its first page", ["", "Median ms", "MiB for each further space"], rows)
    targets(target("box / cold Playwright", box[0] / cold, 0.3))

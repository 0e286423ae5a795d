"""Tools over REST, beside the same calls made directly with Playwright."""

from collections.abc import Callable
from typing import Any

import psutil
from playwright.sync_api import Page, sync_playwright

from bench.support import pages
from bench.support.common import median, milliseconds, plain_client, serving, table, target, targets, until_quiet
from handover.host.runtimes import chromium
from tests.support.cast import Cast, Space
from tests.support.sites.site import Site

ROUNDS, BATCH, USUAL_ROWS = 40, 10, 50
CALLS = {"click": {"target": "#go"}, "type": {"target": "#search", "text": "invoice"}, "snapshot": {}}
COUNTER = "<p id=found></p><script>let hits = 0; go.onclick = () => found.textContent = `Found ${++hits}`</script>"


def direct(page: Page) -> dict[str, Callable[[], object]]:
    return {
        "click": page.locator("#go").click,
        "type": lambda: page.locator("#search").fill("invoice"),
        "snapshot": lambda: page.aria_snapshot(mode="ai"),
    }


def poster(space: Space) -> Callable[[str, Any], Any]:
    call = plain_client(space.agent)
    return lambda route, body: call(f"{space.path}/{route}", body)


def compare(ours: Callable[[], object], theirs: Callable[[], object], rounds: int) -> tuple[float, float]:
    """Medians of back-to-back calls, in blocks that take turns so that both meet the same machine."""
    samples: tuple[list[float], list[float]] = ([], [])
    for _ in range(4):
        for work, taken in zip((ours, theirs), samples, strict=True):
            work()
            taken += [milliseconds(work) for _ in range(rounds // 4)]
    return median(samples[0]), median(samples[1])


def memory(processes: list[psutil.Process]) -> float:
    return sum(process.memory_full_info().pss for process in processes) / 1e6


def reading_in_parts(post: Callable[[str, Any], Any]) -> list[Any]:
    """The number of a snapshot's parts, the time of the first, and the time of all."""
    parts: list[Any] = [{"next_offset": 0}]
    times = []
    while "next_offset" in parts[-1]:
        times.append(milliseconds(lambda: parts.append(post("tools/snapshot", {"offset": parts[-1]["next_offset"]}))))
    return [len(times), times[0], sum(times)]


def growth_of_changes(space: Space, site: Site) -> float:
    """How many times as long a click takes, with `changes`, to make the same small change on a tenfold page."""
    post, samples = poster(space), {1: list[float](), 10: list[float]()}

    def click() -> None:
        result = post("tools/click", {"target": "#go", "changes": True})
        assert "Found" in result["changes"], result

    for times in [*samples] * 4:
        space.visit(site.page(pages.invoices(USUAL_ROWS * times) + COUNTER))
        click()  # A document's first call makes its copy.
        samples[times] += [milliseconds(click) for _ in range(ROUNDS // 4)]
    return median(samples[10]) / median(samples[1])


def run() -> None:
    rows, ratios, sizes = [], [], []
    with Site.running() as site, serving(site) as server, Cast(server) as cast, sync_playwright() as playwright:
        space = cast.open_space()
        post = poster(space)
        flags = [*chromium.QUIET_FLAGS, *chromium.RENDERING_FLAGS]
        page = playwright.chromium.launch(executable_path=chromium.find(), args=flags).new_page()
        page.goto(url := site.page(pages.invoices(USUAL_ROWS)))
        space.visit(url)
        until_quiet()
        for name, args in CALLS.items():
            call, batch = direct(page)[name], {"calls": [{"tool": name, "args": args}] * BATCH}
            ours, theirs = compare(lambda n=name, a=args: post(f"tools/{n}", a), call, ROUNDS)
            batched, many = compare(lambda b=batch: post("batch", b), lambda c=call: [c() for _ in range(BATCH)], 12)
            rows.append([name, theirs, ours, many / BATCH, batched / BATCH])
            if name != "type":
                ratios.append(target(f"{name} / direct", ours / theirs, 1.3))
            ratios.append(target(f"{name} in a batch / direct", batched / many, 1.0))

        ratios.append(target("changes, tenfold page / usual", growth_of_changes(space, site), 1.5))

        everything = [psutil.Process(server.process.pid), *server.descendants()]
        space.visit(site.page(pages.invoices(0)))
        post("tools/snapshot", {})
        empty = memory([process for process in everything if process.is_running()])
        for times in (1, 10, 100):
            space.visit(site.page(pages.invoices(USUAL_ROWS * times)))
            taken = [
                median([milliseconds(lambda n=n: post(f"tools/{n}", CALLS[n])) for _ in range(12)])
                for n in ("snapshot", "click")
            ]
            now = memory([psutil.Process(server.process.pid), *server.descendants()])
            sizes.append([f"{USUAL_ROWS * times} rows", *taken, now - empty])
        whole = reading_in_parts(post)

    table(
        "Milliseconds a call",
        ["Tool", "Playwright", "REST", f"Playwright, {BATCH} in a row", f"Batch of {BATCH}"],
        rows,
    )
    table("Larger pages", ["Page", "snapshot ms", "click ms", "MB over an empty page"], sizes)
    table("The whole snapshot of the largest", ["Parts", "The first, ms", "All, ms"], [whole])
    ratios.append(target("all parts / the first", whole[2] / whole[1], 1.5))
    growth = [
        target(f"{name}, tenfold page / usual", sizes[1][n] / sizes[0][n], 10)
        for n, name in enumerate(["snapshot", "click"], 1)
    ]
    # The usual page adds less memory than the noise, so this ratio begins one size up.
    growth.append(target("memory, hundredfold page / tenfold", sizes[2][3] / sizes[1][3], 10))
    targets(*ratios, *growth)

"""The live view in a real viewer page, beside a CDP screencast and VNC."""

import contextlib
import os
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from bench.support import pages, peers
from bench.support.common import median, p95, table, target, targets, until_quiet
from tests.support.clients.desk import Desk, launch
from tests.support.servers.relay import Relay
from tests.support.sites.site import Site

KEYS, SCROLL_SECONDS, SLOW_ROUNDS, VIDEO_KEYS = 96, 4, 4, 8
SLOW_LINK = {"bits_a_second": 2_000_000, "round_trip": 0.1}
GIVE_UP_MS = 8000
BOX, HEADLESS, SCREENCAST = "Handover, box", "Handover, headless", "agent-browser"
VNC, QUICK_VNC = "TigerVNC and noVNC", "The same at our frame rate"
CONTENDERS: dict[str, Callable[[Site, str], contextlib.AbstractContextManager[peers.View]]] = {
    BOX: partial(peers.handover, runtime="box"),
    HEADLESS: partial(peers.handover, runtime="headless"),
    SCREENCAST: peers.agent_browser,
    VNC: peers.novnc,
    QUICK_VNC: lambda site, url: peers.novnc(site, url, "-FrameRate", "1000"),
}


@dataclass
class Figures:
    key_ms: list[float] = field(default_factory=list)
    key_bytes: list[float] = field(default_factory=list)
    still_bytes: int = 0
    scroll_mbits: float = 0
    scroll_fps: float = 0
    slow_ms: list[float] = field(default_factory=list)
    video_fps: float = 0
    video_ms: list[float] = field(default_factory=list)


@contextlib.contextmanager
def watching(browser: Browser, view: peers.View, port: int, field: tuple[int, ...] = pages.FIELD) -> Iterator[Desk]:
    desk = Desk(browser, view.person, viewport={"width": 1280, "height": 860 if view.person else 720})
    desk.page.add_init_script(f"{(Path(__file__).parent / 'meter.js').read_text()}; meter.field = {list(field)}")
    desk.page.goto(view.address.format(port=port))
    if view.person:
        desk.ready()
        desk.button("Expand").click()
        desk.viewer.locator(".keys").focus()
    time.sleep(3)
    until_quiet()
    yield desk
    desk.context.close()


def counters(desk: Desk) -> tuple[int, int, float]:
    return desk.page.evaluate("[meter.bytes, meter.paints, performance.now()]")


def press(desk: Desk, key: str) -> float:
    desk.page.evaluate("meter.arm()")
    desk.keyboard.down(key)
    time.sleep(0.08)  # As long as a finger stays down. It also keeps this process off the two cores.
    desk.keyboard.up(key)
    deadline = time.monotonic() + GIVE_UP_MS / 1000
    while (latency := desk.page.evaluate("meter.latency")) is None and time.monotonic() < deadline:
        time.sleep(0.1)
    return float(latency or GIVE_UP_MS)


def measure_typing(desk: Desk, figures: Figures) -> None:
    chance = random.Random(4)
    for number in range(KEYS):
        if number % 24 == 0:
            for _ in range(24):
                desk.keyboard.press("Backspace")
            time.sleep(0.6)
        before = counters(desk)[0]
        figures.key_ms.append(press(desk, chance.choice("abdeghkmnopqsuw")))
        time.sleep(chance.uniform(0.04, 0.09))
        figures.key_bytes.append(float(counters(desk)[0] - before))
    time.sleep(1)
    before = counters(desk)[0]
    time.sleep(3)
    figures.still_bytes = counters(desk)[0] - before


def measure_scrolling(desk: Desk, figures: Figures) -> None:
    desk.keyboard.press("Enter")
    time.sleep(1)
    before = counters(desk)
    time.sleep(SCROLL_SECONDS)
    size, paints, elapsed = (now - then for now, then in zip(counters(desk), before, strict=True))
    desk.keyboard.press("Escape")
    figures.scroll_mbits, figures.scroll_fps = size * 8 / elapsed / 1000, paints / elapsed * 1000


def measure_slow_link(desk: Desk, figures: Figures) -> None:
    while len(figures.slow_ms) < SLOW_ROUNDS and GIVE_UP_MS not in figures.slow_ms:
        desk.keyboard.press("Enter")
        time.sleep(4)
        figures.slow_ms.append(press(desk, "m"))
        time.sleep(1)


def measure_video(desk: Desk, figures: Figures) -> None:
    """Only whole screenfuls count, so that sending a picture in many parts gains nothing."""
    desk.keyboard.press("Enter")
    time.sleep(3)
    screens = "[meter.screens, performance.now() / 1000]"
    before = desk.page.evaluate(screens)
    time.sleep(SCROLL_SECONDS)
    painted, elapsed = (now - then for now, then in zip(desk.page.evaluate(screens), before, strict=True))
    figures.video_fps = painted / elapsed
    while len(figures.video_ms) < VIDEO_KEYS and GIVE_UP_MS not in figures.video_ms:
        figures.video_ms.append(press(desk, "m"))
        time.sleep(0.6)


def measure(browser: Browser, site: Site, name: str) -> Figures:
    figures = Figures()
    with CONTENDERS[name](site, site.page(pages.login())) as view, watching(browser, view, view.port) as desk:
        measure_typing(desk, figures)
    with CONTENDERS[name](site, site.page(pages.article())) as view:
        with watching(browser, view, view.port) as desk:
            measure_scrolling(desk, figures)
        with Relay(view.port, **SLOW_LINK) as relay, watching(browser, view, relay.port) as desk:
            measure_slow_link(desk, figures)
    with (
        CONTENDERS[name](site, site.page(pages.video())) as view,
        Relay(view.port, **SLOW_LINK) as relay,
        watching(browser, view, relay.port) as desk,
    ):
        measure_video(desk, figures)
    return figures


def run() -> None:
    names = [name for name in CONTENDERS if os.environ.get("ONLY", "").lower() in name.lower()]
    with Site.running() as site, sync_playwright() as playwright:
        browser = launch(playwright)
        results = {name: measure(browser, site, name) for name in names}
    head = [
        "",
        "Key ms, median",
        "Key ms, 95th",
        "Bytes a key",
        "Bytes, 3 s still",
        "Scroll Mbit/s",
        "Scroll frames/s",
        "Slow link ms, median",
        "Slow link ms, worst",
        "Video there, frames/s",
        "Its key ms, median",
        "Its key ms, worst",
    ]
    rows = [
        [
            name,
            median(f.key_ms),
            p95(f.key_ms),
            median(f.key_bytes),
            f.still_bytes,
            f.scroll_mbits,
            f.scroll_fps,
            median(f.slow_ms),
            max(f.slow_ms),
            f.video_fps,
            median(f.video_ms),
            max(f.video_ms),
        ]
        for name, f in results.items()
    ]
    table(f"The live view ({GIVE_UP_MS:,} ms means that the letter had not come by then)", head, rows)
    if len(results) < len(CONTENDERS):
        return
    ours, cast, vnc = results[BOX], results[SCREENCAST], results[VNC]
    targets(
        target("Key, median / screencast", median(ours.key_ms) / median(cast.key_ms), 0.6),
        target("Key, 95th / screencast", p95(ours.key_ms) / p95(cast.key_ms), 0.6),
        target("Key, median / noVNC", median(ours.key_ms) / median(vnc.key_ms), 1),
        target("Key, 95th / noVNC", p95(ours.key_ms) / p95(vnc.key_ms), 1),
        target("Key, median / noVNC at our frame rate", median(ours.key_ms) / median(results[QUICK_VNC].key_ms), 1),
        target("Headless key, median / screencast", median(results[HEADLESS].key_ms) / median(cast.key_ms), 1),
        target("Bytes a key / screencast", median(ours.key_bytes) / median(cast.key_bytes), 1 / 50),
        target("Scrolling bytes / screencast", ours.scroll_mbits / cast.scroll_mbits, 0.05),
        target("Scrolling bytes / noVNC", ours.scroll_mbits / vnc.scroll_mbits, 0.1),
        target("Scrolling frames / screencast", ours.scroll_fps / cast.scroll_fps, 2.2, at_least=True),
        target("Slow link, worst / round trip", max(ours.slow_ms) / 100, 2),
        target("Video on the slow link, frames a second", ours.video_fps, 15, at_least=True),
        target("Its worst key / round trip", max(ours.video_ms) / 100, 3),
    )

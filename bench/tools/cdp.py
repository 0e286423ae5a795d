"""A Playwright script through the CDP gateway, beside the same script connected directly."""

import tempfile
from functools import partial

from playwright.sync_api import Page, sync_playwright

from bench.support import pages, peers
from bench.support.common import serving, table, target, targets, until_quiet
from bench.tools.tools import compare
from handover.host.runtimes import chromium
from tests.support.cast import Cast, ok
from tests.support.servers.engines import listening
from tests.support.servers.server import free_port
from tests.support.sites.site import Site
from tests.support.waiting import eventually


def script(page: Page, url: str) -> None:
    page.goto(url)
    for word in ("invoice", "receipt", "order"):
        page.locator("#search").fill(word)
        page.locator("#go").click()
        page.locator("tr").nth(7).inner_text()
    page.aria_snapshot()
    page.screenshot()


def run() -> None:
    with (
        Site.running() as site,
        serving(site) as server,
        Cast(server, ["script"]) as cast,
        peers.display() as (screen, _),
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
        sync_playwright() as playwright,
    ):
        flags = [
            *peers.FLAGS,
            "--kiosk",
            f"--user-data-dir={profile}",
            f"--remote-debugging-port={(port := free_port())}",
        ]
        with peers.running(chromium.find(), *flags, "about:blank", **screen):
            eventually(lambda: listening(port))
            addresses = (ok(cast.open_space().post("cdp"))["url"], f"http://127.0.0.1:{port}")
            ours, direct = (playwright.chromium.connect_over_cdp(each).contexts[0].pages[0] for each in addresses)
            url = site.page(pages.invoices(50))
            until_quiet()
            whole = compare(partial(script, ours, url), partial(script, direct, url), 24)
            one = compare(partial(ours.evaluate, "1"), partial(direct.evaluate, "1"), 400)
    rows = [["Load, 3 fills, 3 clicks, 4 reads, a screenshot", *whole], ["One evaluate", *one]]
    table("Playwright over CDP", ["", "Through the gateway, ms", "Direct, ms"], rows)
    targets(target("script through the gateway / direct", whole[0] / whole[1], 1.25))

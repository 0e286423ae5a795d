"""A space's viewers, and its holder's input, follow whichever browser it shows."""

import asyncio
import contextlib
import os

from handover.host.agent.browser import AgentsBrowser
from handover.host.browser import launch
from handover.host.egress.dialer import Dialer
from handover.host.playwright.driver import Driver
from handover.host.runtimes.box import Box
from handover.host.runtimes.headless import Headless
from handover.host.viewer.audience import Audience
from handover.protocol.host import Config, Lease, Policy
from handover.protocol.viewer_messages import Text
from tests.hosts.conftest import Unobserved
from tests.support.pictures import Canvas

RED, BLUE = (255, 0, 0), (0, 0, 255)


async def test_a_viewer_goes_over_to_a_second_browser_and_back(runtime, site, tmp_path):
    config = Config(tmp_path, os.environ.get("HANDOVER_CHROMIUM", ""), allow_private=site.allow_private.split(","))
    async with contextlib.AsyncExitStack() as cleanup:
        await (driver := Driver(set())).start()
        cleanup.push_async_callback(driver.stop)
        views = {}
        for colour, name in {RED: "first", BLUE: "second"}.items():
            browser = await launch(Box if runtime == "box" else Headless, config, driver)
            cleanup.push_async_callback(browser.close)
            browser.network.proxy.use(Dialer.under(config, Policy()))
            page = await browser.playwright.page(await browser.tabs.front())
            await page.goto(url := site.page(f"<body style='background:rgb{colour}'><input id={name}>"))
            await page.focus("input")
            views[name] = (AgentsBrowser(browser, None, Unobserved(), lambda: Lease("spc_1")).view, colour, url)

        audience, sent, canvas = Audience(views["first"][0]), asyncio.Queue(), Canvas()
        cleanup.push_async_callback(audience.close)
        audience.give_controls(7)
        connection = audience.join(7, sent.put)
        for name, typed in [("first", "a"), ("second", "b"), ("first", "ac")]:
            view, colour, url = views[name]
            if typed != "a":
                await audience.show(view)
            shown_url = shown_colour = None
            while (shown_url, shown_colour) != (url, colour):
                if isinstance(message := await asyncio.wait_for(sent.get(), 15), bytes):
                    connection.acknowledge(canvas.paint(message))
                    shown_colour = tuple(255 * round(value / 255) for value in canvas.pixels[400, 400])
                elif message["type"] == "page":
                    shown_url = message["url"]
            audience.receive(connection, Text(type="text", text=typed[-1]))
            await asyncio.to_thread(site.expect, name, typed)
    assert (site.heard("first"), site.heard("second")) == (["a", "ac"], ["b"])

"""One running Chromium, with only the parts that every browser has, since a spare starts before its use is known.

`agent/browser.py`, `sealed/browser.py` and `login/checking.py` each take one, and build what they need around it.
"""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack

from playwright.async_api import Error

from handover.host.approvals.gate import Gate
from handover.host.cdp import CdpError, Pipe
from handover.host.egress.dialer import Dialer
from handover.host.egress.proxy import Proxy
from handover.host.input.turns import Turns
from handover.host.network import Network
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.device import Device
from handover.host.page.health import Crashes
from handover.host.page.probe import Probe
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import Tabs
from handover.host.page.traffic.requests import Requests
from handover.host.picture.rfb import DisplayError
from handover.host.playwright.driver import Driver
from handover.host.playwright.relay import PlaywrightRelay
from handover.host.runtimes import chromium, diagnosis
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import LaunchError
from handover.host.usage.allowance import Allowance
from handover.host.usage.watch import WATCH
from handover.protocol.host import Config, Policy
from handover.protocol.options import Options

LAUNCH_TIMEOUT = 45
NO_NETWORK = Policy(allow=("invalid",))
NO_OPTIONS = Options()


class Browser:
    def __init__(self, runtime: Runtime, pipe: Pipe, proxy: Proxy, driver: Driver) -> None:
        self.runtime, self.pipe = runtime, pipe
        self.tabs = tabs = Tabs(pipe)
        self.prompts, self.probe, self.requests = Prompts(tabs), Probe(tabs), Requests(tabs)
        self.closed_roots, self.crashes = ClosedRoots(self.probe), Crashes(tabs)
        self.turns = Turns(tabs, self.prompts)
        self.secrets = Secrets(self.probe, self.prompts, self.closed_roots)
        self.device = Device(tabs, self.probe, self.prompts, runtime.options, own_user_agent=runtime.has_own_user_agent)
        self.network = Network(proxy, Gate(pipe, tabs.changed), self.requests)
        self.playwright = PlaywrightRelay(tabs, self.probe, driver, real_focus=runtime.has_other_windows)
        self.allowance = Allowance(runtime)
        self.allowance.on_stop.append(self.crashes.expect)
        for tasks in (self.closed_roots.background, self.crashes.replacing, self.device.passkeys.background):
            self.on_close(tasks.stop)
        self.on_close(self.playwright.close)

    async def front_url(self) -> str:
        """Where the front tab is, or is going if that waits for HTTP authentication."""
        tab, prompt = await self.tabs.front(), self.prompts.current
        return (prompt and prompt.url) or tab.url

    def on_close(self, close: Callable[[], Awaitable[object]]) -> None:
        """These are called before Chromium is stopped, the latest first."""
        self.runtime.cleanup.push_async_callback(close)

    async def close(self) -> None:
        await self.runtime.cleanup.aclose()


async def launch(kind: type[Runtime], config: Config, driver: Driver, options: Options = NO_OPTIONS) -> Browser:
    async with AsyncExitStack() as owner:
        cleanup = await owner.enter_async_context(AsyncExitStack())
        runtime = kind(config.folder / secrets.token_hex(6), config, options, cleanup)
        proxy = Proxy(Dialer.under(config, NO_NETWORK), config.own_ports)
        cleanup.push_async_callback(proxy.close)
        process = await runtime.launch(program := chromium.find(config.chromium), proxy)
        cleanup.push_async_callback(process.stop)
        runtime.processes.append(process.child)
        browser = Browser(runtime, process.pipe, proxy, driver)
        await cleanup.enter_async_context(WATCH.over(browser.allowance))
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                await browser.tabs.start()
                await runtime.connect(browser.tabs, browser.probe)
                await browser.playwright.page(await browser.tabs.front())
                await browser.device.use(options)
        except (CdpError, DisplayError, Error, OSError) as error:
            await process.stop()
            failure = diagnosis.explained(process.stderr_tail or repr(error), program)
            raise LaunchError(f"the browser did not start: {failure}") from error
        owner.pop_all()
    return browser

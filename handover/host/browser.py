"""One running Chromium, with everything that the host attaches to it. A space has one, and one more is kept spare."""

import asyncio
import secrets
from contextlib import AsyncExitStack
from dataclasses import dataclass

from playwright.async_api import Error

from handover.host.cdp import CdpError, Pipe
from handover.host.egress.dialer import Dialer
from handover.host.egress.proxy import Proxy
from handover.host.page.files import Files
from handover.host.page.probe import Probe
from handover.host.page.prompts import Prompts
from handover.host.page.secrets import Secrets
from handover.host.page.tabs import Tabs
from handover.host.picture.rfb import DisplayError
from handover.host.playwright.driver import Driver
from handover.host.playwright.relay import PlaywrightRelay
from handover.host.runtimes import chromium
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import LaunchError
from handover.protocol.host import Config, Policy

LAUNCH_TIMEOUT = 45
NO_NETWORK = Policy(allow=("invalid",))


@dataclass
class Browser:
    runtime: Runtime
    pipe: Pipe
    proxy: Proxy
    tabs: Tabs
    prompts: Prompts
    probe: Probe
    secrets: Secrets
    files: Files
    playwright: PlaywrightRelay
    cleanup: AsyncExitStack

    async def close(self) -> None:
        await self.cleanup.aclose()


async def launch(kind: type[Runtime], config: Config, driver: Driver) -> Browser:
    async with AsyncExitStack() as owner:
        cleanup = await owner.enter_async_context(AsyncExitStack())
        runtime = kind(config.folder / secrets.token_hex(6), config, cleanup)
        proxy = Proxy(Dialer.under(config, NO_NETWORK), config.own_ports)
        cleanup.push_async_callback(proxy.close)
        process = await runtime.launch(chromium.find(config.chromium), proxy)
        cleanup.push_async_callback(process.stop)
        tabs = Tabs(process.pipe)
        prompts, probe, files = Prompts(tabs), Probe(tabs), Files(process.pipe, runtime)
        cleanup.push_async_callback(files.close)
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                await tabs.start()
                await files.start()
                await probe.allow_clipboard()
                await runtime.connect(tabs, probe)
                playwright = PlaywrightRelay(tabs, driver, real_focus=runtime.has_other_windows)
                cleanup.push_async_callback(playwright.close)
                await playwright.page(await tabs.front())
        except (CdpError, DisplayError, Error, OSError) as error:
            await process.stop()
            raise LaunchError(f"the browser did not start: {process.stderr_tail or repr(error)}") from error
        owner.pop_all()
    return Browser(
        runtime, process.pipe, proxy, tabs, prompts, probe, Secrets(probe, prompts), files, playwright, cleanup
    )

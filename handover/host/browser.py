"""One running Chromium, with everything that the host attaches to it. A space has one, and others are kept spare."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from playwright.async_api import Error

from handover.host.approvals.gate import Gate
from handover.host.cdp import CdpError, Pipe
from handover.host.egress.dialer import Dialer
from handover.host.egress.proxy import Proxy
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.console import Console
from handover.host.page.emulation import Emulation
from handover.host.page.files.choosers import Choosers
from handover.host.page.files.files import Files
from handover.host.page.files.pdfs import Pdfs
from handover.host.page.health import Crashes
from handover.host.page.probe import Probe
from handover.host.page.prompts.passkeys import Passkeys
from handover.host.page.prompts.permissions import Permissions
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.requests import Requests
from handover.host.page.secrets.secrets import Secrets
from handover.host.page.tabs import Tab, Tabs
from handover.host.picture.rfb import DisplayError
from handover.host.playwright.driver import Driver
from handover.host.playwright.relay import PlaywrightRelay
from handover.host.runtimes import chromium, diagnosis
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.chromium import LaunchError
from handover.host.usage.allowance import Allowance
from handover.host.usage.watch import WATCH
from handover.protocol.errors import Problem
from handover.protocol.host import Config, Policy
from handover.protocol.options import Options

LAUNCH_TIMEOUT = 45
NO_NETWORK = Policy(allow=("invalid",))
NO_OPTIONS = Options()


@dataclass
class Browser:
    runtime: Runtime
    pipe: Pipe
    proxy: Proxy
    gate: Gate
    tabs: Tabs
    prompts: Prompts
    probe: Probe
    secrets: Secrets
    files: Files
    playwright: PlaywrightRelay
    requests: Requests
    console: Console
    closed_roots: ClosedRoots
    crashes: Crashes
    pdfs: Pdfs
    permissions: Permissions
    passkeys: Passkeys
    emulation: Emulation
    allowance: Allowance
    cleanup: AsyncExitStack
    options: Options
    on_persons_input: list[Callable[[], object]] = field(default_factory=list)  # a click or a key
    on_refusal: list[Callable[[str, Problem], object]] = field(default_factory=list)

    @contextlib.contextmanager
    def reporting_refusal(self, address: str) -> Iterator[None]:
        """For the check of an address that keeps a navigation from starting, and so leaves no trace in a tab."""
        try:
            yield
        except Problem as problem:
            for listener in self.on_refusal if problem.code == "address_blocked" else ():
                listener(address, problem)
            raise

    async def use(self, options: Options) -> None:
        """Apply the options that do not need the browser to be started with them."""
        self.options = options
        await self.emulation.use(options, own_user_agent=self.runtime.has_own_user_agent)
        await self.permissions.grant_everywhere(options.permissions)

    async def front_url(self) -> str:
        """Where the front tab is, or is going if that waits for HTTP authentication."""
        tab, prompt = await self.tabs.front(), self.prompts.current
        return (prompt and prompt.url) or tab.url

    def problem_of(self, tab: Tab) -> str:
        """Why the tab's page could not be loaded, or what it could not do."""
        if failure := self.proxy.failure(tab.url):
            return failure.cause
        if scheme := self.requests.app_link:
            return f"The page tried to open an app ({scheme[:30]}:). A space has none: look for a way in the browser."
        return self.gate.problem

    def forget_problems(self) -> None:
        """Whoever drives has been told of them."""
        self.requests.app_link = self.gate.problem = ""

    async def close(self) -> None:
        await self.cleanup.aclose()


async def launch(kind: type[Runtime], config: Config, driver: Driver, options: Options = NO_OPTIONS) -> Browser:
    async with AsyncExitStack() as owner:
        cleanup = await owner.enter_async_context(AsyncExitStack())
        runtime = kind(config.folder / secrets.token_hex(6), config, options, cleanup)
        proxy = Proxy(Dialer.under(config, NO_NETWORK), config.own_ports)
        cleanup.push_async_callback(proxy.close)
        process = await runtime.launch(program := chromium.find(config.chromium), proxy)
        cleanup.push_async_callback(process.stop)
        runtime.processes.append(process.child)
        browser = attach(runtime, process.pipe, proxy, driver, cleanup)
        await cleanup.enter_async_context(WATCH.over(browser.allowance))
        try:
            async with asyncio.timeout(LAUNCH_TIMEOUT):
                await browser.tabs.start()
                await browser.files.start()
                await runtime.connect(browser.tabs, browser.probe)
                await browser.playwright.page(await browser.tabs.front())
                await browser.use(options)
        except (CdpError, DisplayError, Error, OSError) as error:
            await process.stop()
            failure = diagnosis.explained(process.stderr_tail or repr(error), program)
            raise LaunchError(f"the browser did not start: {failure}") from error
        owner.pop_all()
    return browser


def attach(runtime: Runtime, pipe: Pipe, proxy: Proxy, driver: Driver, cleanup: AsyncExitStack) -> Browser:
    tabs = Tabs(pipe)
    prompts, probe, files = Prompts(tabs), Probe(tabs), Files(pipe, runtime)
    closed_roots, crashes, choosers = ClosedRoots(probe), Crashes(tabs), Choosers(tabs, prompts, files)
    typed, passkeys = Secrets(probe, prompts, closed_roots), Passkeys(tabs, probe)
    playwright = PlaywrightRelay(tabs, probe, driver, real_focus=runtime.has_other_windows)
    allowance = Allowance(runtime)
    allowance.on_stop.append(crashes.expect)
    for close in (files.close, closed_roots.background.stop, crashes.replacing.stop, choosers.background.stop):
        cleanup.push_async_callback(close)
    cleanup.push_async_callback(passkeys.background.stop)
    cleanup.push_async_callback(playwright.close)
    return Browser(
        runtime=runtime,
        pipe=pipe,
        proxy=proxy,
        gate=Gate(pipe, tabs.changed),
        tabs=tabs,
        prompts=prompts,
        probe=probe,
        secrets=typed,
        files=files,
        playwright=playwright,
        requests=Requests(tabs),
        console=Console(tabs),
        closed_roots=closed_roots,
        crashes=crashes,
        pdfs=Pdfs(tabs, probe, files, typed, closed_roots),
        permissions=Permissions(tabs, probe, prompts),
        passkeys=passkeys,
        emulation=Emulation(tabs),
        allowance=allowance,
        cleanup=cleanup,
        options=runtime.options,
    )

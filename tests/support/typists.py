"""The real typist in one sealed browser, at one form after another. No form is sent: a script notes what would be."""

import asyncio
import contextlib
import os
import tempfile
from dataclasses import dataclass
from pathlib import Path

from handover.host.browser import launch
from handover.host.egress.dialer import Dialer
from handover.host.playwright.driver import Driver
from handover.host.runtimes.headless import Headless
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.typist import Typist
from handover.host.verdict.observed import Observed, Page
from handover.protocol.host import Config, Lease, Policy
from handover.protocol.sealing import Typing
from tests.hosts.conftest import Unobserved

NAME, PASSWORD = "ada@example.com", "Hunter2!zq"
LOADS_NOTHING = "default-src 'none'; style-src 'unsafe-inline'; script-src 'nonce-own'; form-action 'none'"
NOTING = """<!doctype html><meta charset="utf-8"><script nonce="own">{
const typedIn = new Set(), pressed = [];
const about = (element) => ({
  name: element.getAttribute("name") ?? element.id, type: element.type ?? "", value: element.value,
  label: element.getAttribute("data-manual-scoring"), is_submit: !!element.closest("[data-manual-submit]"),
});
let send, isSent = false;
window.sending = new Promise((resolve) => send = () => { isSent = true; setTimeout(resolve) });
window.noted = () => ({
  typed: [...typedIn].map(about), pressed, is_sent: isSent,
  has_marked_submit: !!document.querySelector("[data-manual-submit]"),
  // What is left for a later step does not count.
  untouched: [...(([...typedIn].at(-1)?.form ?? document).querySelectorAll("input[data-manual-scoring]"))].filter((each) =>
    !typedIn.has(each) && each.checkVisibility() && !each.disabled && !each.readOnly && each.tabIndex >= 0 &&
    !each.closest("[aria-hidden=true]")).map(about),
});
addEventListener("input", (event) => {
  typedIn.add(event.composedPath()[0]);
  // The site's own script would do this.
  for (const button of document.querySelectorAll("button:disabled, [type=submit]:disabled, [type=button]:disabled")) button.disabled = false;
}, true);
addEventListener("click", (event) => {
  event.preventDefault();
  pressed.push(about(event.composedPath()[0]));
  if (typedIn.size) send();
}, true);
addEventListener("submit", (event) => { event.preventDefault(); send() }, true);
addEventListener("keydown", (event) => event.key === "Enter" && send(), true);
}</script>"""


@dataclass
class Attempt:
    typed: list
    pressed: list
    untouched: list
    is_sent: bool
    has_marked_submit: bool
    outcome: str
    why: str


class Desk:
    def __init__(self, sealed, site):
        self.sealed, self.site = sealed, site

    async def show(self, html):
        tab = await self.sealed.browser.tabs.front()
        url = self.site.serve(NOTING + html, Content_Security_Policy=LOADS_NOTHING)
        await self.sealed.visit(url)
        async with asyncio.timeout(30):
            while tab.url != url or await self._evaluate("document.readyState") != "complete":
                await asyncio.sleep(0.01)

    async def attempt(self, html, **credential):
        """Until the typist has sent a form, or has given up."""
        await self.show(html)
        self.sealed.witness._seen = Observed(Page())  # What it saw at the last form is no part of this sign-in.
        typist = Typist(self.sealed)
        typing = asyncio.create_task(typist.go_on(Typing([self.site.origin], NAME, PASSWORD, **credential)))
        sending = asyncio.create_task(self._evaluate("sending"))
        done, waiting = await asyncio.wait([typing, sending], return_when=asyncio.FIRST_COMPLETED)
        for task in waiting:
            task.cancel()
        outcome, why = typing.result()[:2] if typing in done else ("", "")
        return Attempt(**await self._evaluate("noted()"), outcome=outcome, why=why)

    async def _evaluate(self, expression):
        session = (await self.sealed.browser.tabs.front()).session
        reply = await session.send("Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True)
        return reply["result"].get("value")


@contextlib.asynccontextmanager
async def typists_desk(site):
    async with contextlib.AsyncExitStack() as cleanup:
        folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)))
        allowed = tuple(site.allow_private.split(","))
        config = Config(folder, chromium=os.environ.get("HANDOVER_CHROMIUM", ""), allow_private=allowed)
        await (driver := Driver(config.own_ports)).start()
        cleanup.push_async_callback(driver.stop)
        browser = await launch(Headless, config, driver)
        cleanup.push_async_callback(browser.close)
        browser.network.proxy.use(Dialer.under(config, Policy()))
        lease = Lease("forms", agent_drives=False)
        sealed = SealedBrowser(browser, lease, Unobserved(), lambda: lease)
        await sealed.start(browser, None, "about:blank")  # It stands in for the agent's browser too.
        sealed.follow(lease)
        yield Desk(sealed, site)

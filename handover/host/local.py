"""The host itself: it runs this machine's browsers. `protocol.host.Host` describes what each method promises."""

import asyncio
import contextlib
import dataclasses
import functools
import logging
import time
from collections.abc import Awaitable
from typing import IO

from playwright.async_api import Error

from handover.host.browser import Browser, launch
from handover.host.cdp import CdpError
from handover.host.egress.dialer import Dialer
from handover.host.login import checking
from handover.host.login.live import LiveLogin
from handover.host.login.renewals import Renewals
from handover.host.places import Places
from handover.host.playwright.driver import Driver
from handover.host.runtimes.base import Runtime
from handover.host.runtimes.box import Box
from handover.host.runtimes.chromium import LaunchError
from handover.host.runtimes.desktop import Desktop
from handover.host.runtimes.headless import Headless
from handover.host.space import LiveSpace
from handover.host.spares import Spares
from handover.lib.background import BackgroundTasks
from handover.protocol import viewer_messages
from handover.protocol.addresses import origin, web_url
from handover.protocol.capacity import LONE_AGENT, Opener
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import (
    BROWSER_DIED,
    Call,
    CheckResult,
    Config,
    HostStatus,
    Inbox,
    Json,
    Lease,
    Observer,
    Policy,
    Seed,
    Send,
    SignInResult,
    SpaceStatus,
)
from handover.protocol.options import Options
from handover.protocol.sealing import Found, Outcome, Typing
from handover.version import VERSION

logger = logging.getLogger(__name__)

MAX_VIEWERS = 20
MAX_CHECKS_WAITING = 10
# The next spare starts a moment after one is taken, so that it does not slow that space's first page.
# After a seal it waits longer, because a person's viewer or the typist is only just starting.
SPARE_DELAY, SPARE_DELAY_AFTER_SEAL = 0.5, 2


class LocalHost:
    runtime: type[Runtime] = Box

    def __init__(self, config: Config, observer: Observer) -> None:
        self.config = config
        self.why_no_box = ""
        self._observer = observer
        self._driver = Driver(config.own_ports)
        self._spaces: dict[str, LiveSpace] = {}
        self._opening: dict[str, asyncio.Task[None]] = {}
        self._opened_at: dict[str, float] = {}
        self._closing: dict[str, asyncio.Task[None]] = {}
        self._background = BackgroundTasks()
        self._places = Places(config)
        self._spares = Spares(self._launch, self._places.room_for_spares)
        self._renewals = Renewals()
        self._checking, self._checks_waiting = asyncio.Lock(), 0

    async def start(self) -> None:
        """Choose the runtime by trying it. Raises LaunchError if no browser can run."""
        for leftover in self.config.folder.glob("*"):
            Headless.remove(leftover)
        await self._driver.start()
        if self.config.runtime == "headless":
            self.runtime, self.why_no_box = Headless, "HANDOVER_RUNTIME is headless"
        try:
            first = await self._launch()
        except LaunchError as error:
            if self.config.runtime != "auto":
                raise
            self.runtime, self.why_no_box = Headless, str(error)
            first = await self._launch()
        self._spares.start(first)

    async def stop(self) -> None:
        await self._background.stop()
        await asyncio.gather(*map(self.close, self.spaces() | self._closing.keys()))
        await self._spares.stop()
        await self._driver.stop()

    @functools.cached_property
    def why_no_desktop(self) -> str:
        try:
            Desktop.check()
        except LaunchError as error:
            return self.why_no_box or str(error)
        return self.why_no_box

    def spaces(self) -> set[str]:
        return self._spaces.keys() | self._opening.keys()

    async def status(self) -> HostStatus:
        def about(id: str) -> SpaceStatus:
            live = self._spaces.get(id)
            return {
                "epoch": live.lease.epoch if live else 0,
                "rules": live.policy.version if live else 0,
                "age": time.monotonic() - self._opened_at[id],
                "paused": list(live.agents.approvals.waiting) if live else [],
                "dead": live.why_lost if live else "",
                "login": live.login.revision if live and live.login else 0,
            }

        self._opened_at = {id: self._opened_at[id] for id in self.spaces()}
        spaces = {id: about(id) for id in self.spaces()}
        return {
            "why_no_box": self.why_no_box,
            "why_no_desktop": self.why_no_desktop,
            "version": VERSION,
            "capacity": self.config.max_spaces,
            "own_ports": [*self.config.own_ports],
            "spaces": spaces,
        }

    async def open(
        self,
        lease: Lease,
        policy: Policy,
        login: Json | None,
        kind: str,
        options: Json | None = None,
        opener: Opener = LONE_AGENT,
    ) -> None:
        if lease.space in self.spaces():  # Asked again, because the first answer was lost.
            await self._find(lease.space)
            return
        chosen = self._known(options)
        self._opened_at[lease.space] = time.monotonic()

        async def open_in_a_place() -> None:
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(self._places.leave, lease.space)
                await self._places.take_for_space(lease.space, opener)
                await self._open(lease, policy, login, kind, chosen)
                on_failure.pop_all()

        opening = self._opening[lease.space] = asyncio.create_task(open_in_a_place())
        opening.add_done_callback(lambda _: self._opening.pop(lease.space))
        await asyncio.shield(opening)

    async def move(self, lease: Lease) -> None:
        try:
            live = await self._find(lease.space)
        except Problem:
            return  # It has closed, or the reconciler is about to find it missing. Nobody can drive it.
        await live.move(lease)

    async def call(self, lease: Lease, call: Call) -> Json:
        return await (await self._find(lease.space)).call(lease, call)

    async def visit(self, space: str, url: str) -> None:
        live = await self._find(space)
        if live.seal.is_on:
            await live.seal.visit(web_url(url))
        else:
            (await live.browser.tabs.front()).session.send("Page.navigate", url=web_url(url))

    async def front_origin(self, space: str) -> str:
        return origin(await (await self._find(space)).browser.front_url())

    async def give_file(
        self, space: str, id: str, name: str, content: IO[bytes], seal_epoch: int = 0, charset: str = ""
    ) -> None:
        live = await self._find(space)
        if not seal_epoch:
            await live.agents.files.give(id, name, content, charset)
        elif (sealed := live.seal.current) and sealed.lease.hold.seal_epoch == seal_epoch:
            await sealed.files.give(id, name, content, charset)

    async def sign_in(self, lease: Lease, typing: Typing) -> SignInResult:
        live = await self._find(lease.space)
        await live.move(lease)
        if lease.epoch != live.lease.epoch or not live.seal.is_on:
            return {"outcome": Outcome.INTERRUPTED, "why": ""}
        outcome, why = await live.seal.attempt.type(typing)
        return {"outcome": outcome, "why": why}

    async def leave_message(self, lease: Lease, found: Found) -> None:
        if sealed := (await self._find(lease.space)).seal.current:
            sealed.letterbox.leave(found)

    async def take_messages(self, lease: Lease) -> list[Json]:
        if not (sealed := (await self._find(lease.space)).seal.current):
            raise Problem("question_closed", "The sealed browser stopped.")
        return [dataclasses.asdict(found) for found in await sealed.letterbox.take()]

    async def give_code(self, lease: Lease, secret: str) -> SignInResult:
        live = await self._find(lease.space)
        await live.move(lease)
        if lease.epoch != live.lease.epoch:
            raise Problem("question_closed", "The page has changed hands meanwhile, so it was not typed. Try again.")
        outcome, why = await live.seal.attempt.type_given(secret)
        return {"outcome": outcome, "why": why}

    async def carry_over(self, lease: Lease, login: Json | None = None) -> bool:
        live = await self._find(lease.space)
        await live.move(lease)
        return await live.seal.carry_over(lease, login)

    async def read_login(self, space: str, thorough: bool) -> Json | None:
        with contextlib.suppress(Problem):
            return await (await self._find(space)).read_login(thorough=thorough)
        return None

    async def read_login_part(self, space: str, digest: str) -> bytes | None:
        login = (await self._find(space)).login
        return login.part(digest) if login else None

    async def check_login(self, policy: Policy, login: Json, options: Json, url: str, sign: Json) -> CheckResult:
        """One runs at a time, in a browser beyond `max_spaces` that is not a spare, so no agent waits for it."""
        if self._checks_waiting >= MAX_CHECKS_WAITING:
            raise Problem("rate_limited", f"{MAX_CHECKS_WAITING} checks of saved logins are waiting already.")
        self._checks_waiting += 1
        try:
            async with self._checking, contextlib.AsyncExitStack() as cleanup:
                chosen = self._known(options)
                browser = await self._started(launch(self.runtime, self.config, self._driver, chosen), policy)
                cleanup.push_async_callback(browser.close)
                live = await self._restore("check", browser, Seed(**login))
                signed_in, why = await checking.check(browser, url, sign)
                last_origin, run = origin((await browser.tabs.front()).url), await live.read(thorough=True)
                return {"signed_in": signed_in, "why": why, "origin": last_origin, "run": run, "parts": live.parts}
        finally:
            self._checks_waiting -= 1

    async def set_policy(self, space: str, policy: Policy) -> None:
        with contextlib.suppress(Problem):
            if policy.version > (live := await self._find(space)).policy.version:
                live.policy = policy
                live.agents.recorder.want(policy.replay)
                for browser in (live.browser, live.shown):
                    self._put_under(policy, browser)

    async def decide(self, space: str, question: str, approved: bool) -> None:
        if live := self._spaces.get(space):
            await live.agents.approvals.decide(question, approved=approved)

    async def picture(self, lease: Lease) -> bytes:
        return await (await self._find(lease.space)).picture(lease)

    async def end(self, space: str) -> None:
        with contextlib.suppress(Problem):
            (await self._find(space)).end(Problem("space_closed", "This space is closed."))

    async def close(self, space: str) -> None:
        await self.end(space)
        if live := self._spaces.pop(space, None):
            self._places.leave(space)
            closing = self._closing[space] = asyncio.create_task(live.close())
            closing.add_done_callback(lambda _: self._closing.pop(space))
        if space in self._closing:
            await asyncio.shield(self._closing[space])

    async def watch(self, lease: Lease, person: int, send: Send, inbox: Inbox) -> None:
        live = await self._find(lease.space)
        live.begin_move(lease)
        if len(live.audience) >= MAX_VIEWERS:
            raise Problem("rate_limited", f"A space may have {MAX_VIEWERS} viewers.")
        connection = live.audience.join(person, send, is_guest=bool(lease.hold.guest_of) and lease.holder == person)
        try:
            await live.move(lease)  # The viewer has joined first, so that it can be told why this takes a while.
            while True:
                live.audience.receive(connection, viewer_messages.ADAPTER.validate_python(await inbox.get()))
        finally:
            await live.audience.leave(connection)

    async def attach(self, lease: Lease, send: Send, inbox: Inbox) -> None:
        async with (await self._find(lease.space)).attach(lease) as client:
            await client.serve(send, inbox)

    async def _find(self, space: str) -> LiveSpace:
        if opening := self._opening.get(space):
            await asyncio.wait([opening])
        if space not in self._spaces:
            raise Problem("space_lost", "This space's browser is not running.")
        return self._spaces[space]

    def _known(self, options: Json | None) -> Options:
        if (chosen := Options(**options or {})).proxy and chosen.proxy not in self.config.proxies:
            known = ", ".join(self.config.proxies) or "none"
            raise invalid("options.proxy", f"No proxy is called {chosen.proxy!r}. HANDOVER_PROXIES has: {known}")
        return chosen

    async def _open(self, lease: Lease, policy: Policy, login: Json | None, kind: str, options: Options) -> None:
        browser = await self._started(self._browser_for(kind, options), policy)
        async with contextlib.AsyncExitStack() as on_failure:
            on_failure.push_async_callback(browser.close)
            live_login = await self._restore(lease.space, browser, Seed(**login)) if login else None
            on_failure.pop_all()

        async def open_another(policy: Policy) -> Browser:
            return await self._started(self._browser_for("browser", options, SPARE_DELAY_AFTER_SEAL), policy)

        self._spaces[lease.space] = LiveSpace(
            browser, lease, self._observer, live_login, policy, open_another, self._places
        )
        self._background.start(self._report_crash(lease.space, browser))

    async def _started(self, starting: Awaitable[Browser], policy: Policy) -> Browser:
        try:
            browser = await starting
        except Problem:
            raise
        except Exception as error:  # Playwright raises a bare Exception once its process has died.
            logger.error("A space could not open: %s", error)
            raise Problem("host_unavailable", "The browser did not start.") from None
        self._put_under(policy, browser)
        return browser

    def _put_under(self, policy: Policy, browser: Browser) -> None:
        browser.network.proxy.use(Dialer.under(self.config, policy, browser.device.options.proxy))
        browser.network.gate.use(policy.approvals)

    async def _restore(self, space: str, browser: Browser, seed: Seed) -> LiveLogin:
        login = LiveLogin(space, browser, seed, self._renewals)
        try:
            await login.restore(seed.parts)
        except (Error, CdpError, OSError):
            raise Problem("host_unavailable", "The browser did not take the saved login.") from None
        return login

    async def _browser_for(self, kind: str, options: Options, spare_delay: float = SPARE_DELAY) -> Browser:
        if kind == "desktop" or options.needs_own_launch:
            return await launch(Desktop if kind == "desktop" else self.runtime, self.config, self._driver, options)
        browser = await self._spares.take(next_after=spare_delay)
        if options != browser.device.options:
            async with contextlib.AsyncExitStack() as on_failure:
                on_failure.push_async_callback(browser.close)
                await browser.device.use(options)
                on_failure.pop_all()
        return browser

    async def _report_crash(self, space: str, browser: Browser) -> None:
        await browser.pipe.closed.wait()
        if live := self._spaces.get(space):
            live.lose(BROWSER_DIED)

    async def _launch(self) -> Browser:
        return await launch(self.runtime, self.config, self._driver)

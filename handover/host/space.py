"""A live space: its browser, its viewers, and the fence that keeps its agent and a person from driving at once.

How a change of hands works
---------------------------

The database decides who drives. Each decision raises the space's epoch, and reaches the host as a `Lease`: with
`move`, or with the next tool call or viewer, whichever comes first. A lease that is not newer is ignored, so they
may arrive twice, late, or with some missing in between.

1. Stop both sides at once, before anything is awaited (`begin_move`). The agent's calls are cancelled, and
   Playwright and the CDP clients are locked. The last holder's input is refused. If a person is about to drive,
   the picture is hidden from everybody else, and requests that wait for an approval are failed.
2. Wait for the previous change of hands to finish, for the cancelled calls to end, and for a replay's last pictures.
3. Undo what the agent left behind: keys and buttons that are down, running commands, and whatever a CDP client
   turned on that could hear the page or hold it up.
4. If a person is about to drive, wait for what the agent had already sent to the pages (`page/quiet.py`).
5. If a person has stopped driving, release their keys, take back the logins that they have not lent
   (`lending/`), and cover the secrets that they typed. If they gave up instead of pressing Done, empty those fields.
6. Prepare for whoever is next. Open or end a sealed sign-in (`sealed/seal.py`). For a person, start noting what is
   typed. For the agent, drop the history and the refs, and bring its CDP clients up to date.
7. Let them drive, unless a newer lease has arrived in the meantime.

Nobody drives from step 1 to step 7. If a step fails, step 7 is never reached: the space ends as lost, and both
sides are told so.
"""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable
from functools import partial

from handover.host.agent.browser import AgentsBrowser
from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.cdp_gateway.client import CdpClient
from handover.host.login.live import LiveLogin
from handover.host.page.quiet import finish_agents_commands
from handover.host.page.signs import shows_sign
from handover.host.places import Places
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.seal import Seal
from handover.host.viewer.audience import Audience
from handover.host.visits import Visits
from handover.lib.background import BackgroundTasks, keeps_running
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import BROWSER_DIED, Call, Json, Lease, Observer, Policy

logger = logging.getLogger(__name__)

SIGN_SECONDS = 0.3  # between two looks for a sign, since a page does not say when its text changes
SEAL_FAILED = "This space's sealed browser kept stopping, so the space was closed."


def locked(outcome: str) -> Problem:
    return Problem("user_in_control", "A person has this space.", outcome=outcome)


class LiveSpace:
    def __init__(
        self,
        browser: Browser,
        lease: Lease,
        observer: Observer,
        login: LiveLogin | None,
        policy: Policy,
        open_browser: Callable[[Policy], Awaitable[Browser]],
        places: Places,
    ) -> None:
        """`open_browser` gives a fresh browser with this one's options, for a sealed sign-in."""
        self.browser, self.login, self.lease, self.policy = browser, login, lease, policy
        self._observer, self._open_browser = observer, open_browser
        self.agents = AgentsBrowser(browser, login, observer, lambda: self.lease)
        self.agents.recorder.want(policy.replay)
        self.audience = Audience(self.agents.view)
        on_failure = partial(self.lose, SEAL_FAILED)
        self.seal = Seal(
            browser, login, self.audience, observer, places, self._open_sealed, on_failure, self._sealed_opened_late
        )
        self._visits = Visits(browser.tabs, browser.network, browser.secrets, observer, lambda: self.lease)
        self._background, self._periodic = BackgroundTasks(), BackgroundTasks()
        self._moving: asyncio.Task[None] | None = None
        self._ended: Problem | None = None
        self._periodic.start(self._lose_once_spent())
        browser.allowance.on_stop.append(self._report_over_limit)

    @property
    def shown(self) -> Browser:
        """The browser that people see."""
        return self.seal.current.browser if self.seal.current else self.browser

    @property
    def why_lost(self) -> str:
        if self._ended and self._ended.code == "space_lost":
            return self._ended.cause
        return BROWSER_DIED if self.browser.pipe.closed.is_set() else ""

    def begin_move(self, lease: Lease) -> None:
        """Start a change of hands if this lease is newer than the current one. This is step 1."""
        if lease.epoch > self.lease.epoch and not self._ended:
            old, self.lease = self.lease, lease
            self.agents.work.lock()
            self.seal.attempt.interrupt()
            if (lease.holder, lease.hold.seal_epoch) != (old.holder, old.hold.seal_epoch):
                self.browser.network.gate.is_open = self.shown.network.gate.is_open = False
            if lease.holder is not None:
                self.agents.approvals.drop_all()
            if self.login:
                self.login.follow(lease)
            if lease.hold.done_when:
                self._periodic.start(self._watch_for_sign(lease, lease.hold.done_when))
            self.audience.suspend(lease.holder)
            if lease.hold.seal_epoch != old.hold.seal_epoch:
                self.audience.expect_another_browser()
            self._moving = self._background.start(self._change_hands_or_end(old, lease, after=self._moving))

    async def move(self, lease: Lease) -> None:
        """Return once the browser is safe for whoever drives now. Raises `space_lost` if it never will be."""
        self.begin_move(lease)
        while self._moving and not self._moving.done():
            await asyncio.wait([self._moving])
        if self._ended and self._ended.code == "space_lost":
            raise Problem(self._ended.code, self._ended.cause)

    async def call(self, lease: Lease, call: Call) -> Json:
        await self.move(lease)
        if self._ended:
            raise Problem(self._ended.code, self._ended.cause)
        if lease.epoch != self.lease.epoch or not lease.agent_drives:
            raise locked("not_started")
        running = await self.agents.work.run(call)
        if self.agents.work.is_command(call) and not self._ended:
            return running.result()
        failed = running.cancelled() or running.exception()
        if failed and self.browser.pipe.closed.is_set() and not self._ended:
            raise Problem("space_lost", "The browser died during this call.", outcome="unknown")
        # Even a call that finished is discarded, if control moved on in the meantime.
        if self._ended or lease.epoch != self.lease.epoch:
            raise Problem(self._ended.code, self._ended.cause, outcome="unknown") if self._ended else locked("unknown")
        return running.result()

    async def read_login(self, *, thorough: bool) -> Json | None:
        if self.login and self._ended:
            # Done and the space's end can arrive as one. If there was no Done, the web side saves none of the hold.
            with contextlib.suppress(CdpError, TimeoutError):
                await self.agents.lending.settle(is_handed_back=True)
        return await self.login.read(thorough=thorough) if self.login else None

    async def picture(self, lease: Lease) -> bytes:
        await self.move(lease)
        picture = await self.agents.approvals.camera.picture() if self.lease.holder is None else b""
        if lease.epoch != self.lease.epoch or not lease.agent_drives:
            raise locked("not_started")
        return picture

    def attach(self, lease: Lease) -> contextlib.AbstractAsyncContextManager[CdpClient]:
        async def agent_drives() -> bool:
            await self.move(lease)
            if self._ended:
                raise Problem(self._ended.code, self._ended.cause)
            return self.lease.agent_drives

        return self.agents.work.attach(agent_drives)

    def end(self, why: Problem) -> None:
        """Refuse every call and all input from now on.

        The browser runs until `close`, so that its login can still be read.
        """
        self._ended = self._ended or why
        self.agents.work.end()
        self.seal.attempt.interrupt()
        self.agents.approvals.end()
        self.audience.suspend(None)

    def lose(self, why: str) -> None:
        """End the space because it cannot go on, and have both sides told why."""
        if not self._ended:
            self.end(Problem("space_lost", why))
            self._periodic.start(self._observer.lost(self.lease.space, why))

    async def close(self) -> None:
        await self.agents.recorder.close()
        await self.agents.approvals.close()
        await self.seal.close()
        await self.audience.close()
        await self._periodic.stop()
        await self.agents.work.close()
        await self.browser.close()
        await self._background.finish()
        await self._visits.reports.finish()

    async def _change_hands_or_end(self, old: Lease, new: Lease, after: asyncio.Task[None] | None) -> None:
        try:
            await self._change_hands(old, new, after)
        except Exception:
            if not self._ended and not self.browser.pipe.closed.is_set():
                logger.exception("Space %s could not change hands", new.space)
            self.lose("This space's browser could not be handed over safely, so it was closed.")

    async def _change_hands(self, old: Lease, new: Lease, after: asyncio.Task[None] | None) -> None:
        """Steps 2 to 7 at the top of this file."""
        browser, agents = self.browser, self.agents
        person_left = old.holder is not None and (old.holder, old.hold.seal_epoch) != (new.holder, new.hold.seal_epoch)

        # 2. Wait for the previous change, the cancelled calls, and the replay's last pictures.
        if after:
            await asyncio.wait([after])
        await agents.work.finish()

        # 3. Undo what the agent left behind.
        await agents.work.undo()

        # 4. Wait for what it had already sent.
        notice = ""
        if new.holder is not None and not new.hold.seal_epoch:
            notice = await finish_agents_commands(browser.tabs, browser.prompts, self.audience.say_waiting)

        # 5. Clear up after the person.
        if person_left:
            await self.audience.controls.stop()
            agents.exposure.forget_answer()
        if (lent := await agents.lending.follow(new)) and (lent.withheld or lent.ticked):
            self._background.start(self._observer.lent(old, lent))
        dropping_history = None
        if new.agent_drives:
            browser.secrets.guard_history()
            # This belongs to step 6. It starts early so that the browser does it while the pages cover their secrets.
            dropping_history = self._background.start(browser.tabs.drop_history())
        if person_left:
            await self.shown.secrets.end_hold()
        if (new.hold.abandoned_epoch > old.epoch and new.holder is None) or (
            person_left and new.hold.seal_epoch > old.hold.seal_epoch
        ):
            await browser.secrets.wipe()

        # 6. Prepare for whoever is next.
        await self.seal.follow(new, may_open=new.hold.seal_epoch == self.lease.hold.seal_epoch and not self._ended)
        if new.holder is not None and not new.hold.seal_epoch:
            await agents.lending.begin(new)
            browser.secrets.begin_hold(new)
            browser.device.set_again()
        if dropping_history:
            await dropping_history
            await agents.work.bring_up_to_date()

        # 7. Let them drive.
        if new is self.lease and not self._ended:
            self._give_controls()
            if notice:
                self.audience.tell_holder({"type": "notice", "text": notice})
            if new.agent_drives:
                agents.work.unlock()

    def _give_controls(self) -> None:
        lease = self.lease
        if lease.holder is not None and self.seal.is_on and not self.seal.current:
            self.audience.expect_another_browser(waits_for_room=True)  # No key may reach the agent's browser meanwhile.
        else:
            self.shown.network.gate.is_open = lease.holder is not None and lease.hold.guest_of != "agent"
            self.audience.give_controls(lease.holder, is_guest=bool(lease.hold.guest_of))

    def _sealed_opened_late(self) -> None:
        if self._moving and self._moving.done() and not self._ended:  # A change under way gives the controls itself.
            self._give_controls()

    @keeps_running
    async def _watch_for_sign(self, lease: Lease, sign: Json) -> None:
        was_shown = False
        while True:
            await asyncio.sleep(SIGN_SECONDS)
            browser, sealed = self.shown, self.seal.current
            mask = sealed.secrets.clean_url if sealed else browser.secrets.in_url
            shown = await shows_sign(await browser.tabs.front(), browser.probe, mask, sign)
            # The agent chooses the sign, and a hold that ended at an identity provider would lend it that login.
            shown = shown and not (sealed.lending if sealed else self.agents.lending).may_be_at_a_provider
            if lease is not self.lease or self._ended:
                return
            if shown != was_shown:
                with ignoring_outages():
                    await self._observer.sign_changed(lease, shown)
                    was_shown = shown

    async def _open_sealed(self, lease: Lease, url: str) -> SealedBrowser:
        async with contextlib.AsyncExitStack() as on_failure:
            browser = await self._open_browser(self.policy)
            on_failure.push_async_callback(browser.close)
            self._visits.watch_sealed(browser.tabs, browser.network)
            browser.allowance.on_stop.append(self._report_over_limit)
            sealed = SealedBrowser(browser, lease, self._observer, lambda: self.lease)
            await sealed.start(self.browser, await self.agents.lending.start(), url)
            on_failure.pop_all()
        return sealed

    async def _lose_once_spent(self) -> None:
        await self.browser.allowance.spent.wait()
        self.lose(self.browser.allowance.why_spent)

    def _report_over_limit(self, why: str) -> None:
        self._periodic.start(self._observer.over_limit(self.lease.space, why))

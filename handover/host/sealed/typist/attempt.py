"""A seal's one use of a stored credential. Its result is kept, so that asking again types nothing."""

import asyncio
import dataclasses
from collections.abc import Awaitable, Callable

from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.refilling import Refiller
from handover.host.sealed.typist.typist import Result, Typist, needs_person
from handover.host.sealed.typist.unattended import sign_in
from handover.lib.background import BackgroundTasks
from handover.protocol.errors import Problem
from handover.protocol.sealing import AWAITED, Awaited, Outcome, Typing

BROWSER_STOPPED = "The sealed browser stopped."


def result_of(work: asyncio.Task[Result]) -> Result:
    return Result(Outcome.INTERRUPTED) if work.cancelled() else work.result()


class Attempt:
    def __init__(
        self,
        background: BackgroundTasks,
        wait_for_browser: Callable[[], Awaitable[SealedBrowser | None]],
    ) -> None:
        """`wait_for_browser` gives None if the host stays too full for one."""
        self.popups_url = ""  # where the agent's popup was when the sign-in was asked for
        self._background, self._wait_for_browser = background, wait_for_browser
        self._typist: Typist | None = None
        self._refiller: Refiller | None = None
        self._work: asyncio.Task[Result] | None = None
        self._typed_in: SealedBrowser | None = None
        self._credential: Typing | None = None

    @property
    def is_running(self) -> bool:
        return self._work is not None and not self._work.done()

    def use_browser(self, sealed: SealedBrowser | None) -> None:
        self._typist, self._refiller = Typist(sealed) if sealed else None, None

    def interrupt(self) -> None:
        if self._work:
            self._work.cancel()

    async def type(self, typing: Typing) -> Result:
        if not self._work or (self._work.done() and result_of(self._work).outcome == Outcome.NEEDS_CODE):
            self._work = self._background.start(self._type(typing))
        await asyncio.wait([work := self._work])
        return result_of(work)

    async def type_given(self, secret: str) -> Result:
        """Go on with the code or the link that the attempt has stopped for."""
        if not self._work or not self._typist or not self._credential:
            return needs_person(BROWSER_STOPPED)
        if self.is_running:
            raise Problem(
                "question_pending",
                "Yours was not sent, since another was being tried. If that fails, send yours again.",
            )
        if not (awaited := AWAITED.get((last := result_of(self._work)).outcome)):
            return last
        if why := self._typist.sent_secrets.take(secret):
            return Result(Outcome.NEEDS_ANOTHER_CODE if awaited is Awaited.CODE else last.outcome, why)
        code, link = (secret, "") if awaited is Awaited.CODE else ("", secret)
        self._work = None
        return await self.type(dataclasses.replace(self._credential, code=code, link=link, is_code_given=True))

    async def refill_if_due(self) -> None:
        if self._refiller:
            await self._refiller.refill_if_due()

    async def _type(self, typing: Typing) -> Result:
        if not (sealed := await self._wait_for_browser()) or not (typist := self._typist):
            return needs_person("The server was too full for a sealed browser.")
        if self._typed_in not in (None, sealed):  # Its successor would be given the password a second time.
            return needs_person(BROWSER_STOPPED)
        self._typed_in, self._credential = sealed, typing
        popups_url, self.popups_url = self.popups_url, ""
        result = await sign_in(sealed, typist, typing, popups_url)
        if result.outcome in (Outcome.NEEDS_PERSON, Outcome.UNCONFIRMED):
            self._refiller = Refiller(sealed, typist, typing)
            await self._refiller.begin()
        return result

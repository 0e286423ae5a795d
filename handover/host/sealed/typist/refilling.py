"""Keeps a sign-in form filled in for a person who helps with it, since they may not know the password.

A site empties its form after a wrong CAPTCHA, or asks for the password only after a right one. This sends nothing.
"""

import contextlib

from handover.host.cdp import CdpError
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.typist import Typist
from handover.host.verdict.witness import Sight
from handover.protocol.addresses import origin
from handover.protocol.sealing import Typing

MOST_REFILLS = 5
# With these, it is the credential's own form that a person has to complete.
OBSTACLES = ("captcha", "other_field")


class Refiller:
    def __init__(self, sealed: SealedBrowser, typist: Typist, typing: Typing) -> None:
        self._witness, self._browser, self._typist, self._typing = sealed.witness, sealed.browser, typist, typing
        self._refills_left = 0

    async def begin(self) -> None:
        """The typist has stopped."""
        with contextlib.suppress(CdpError):
            if (await self._witness.look()).page.obstacle in OBSTACLES:
                self._refills_left = MOST_REFILLS
        await self.refill_if_due()

    async def refill_if_due(self) -> None:
        tab = self._browser.tabs.active
        if self._refills_left and tab and not tab.incomplete and not self._browser.prompts.blocks(tab):
            with contextlib.suppress(CdpError):
                await self._refill(await self._witness.look())

    async def _refill(self, sight: Sight) -> None:
        """Any other kind of page ends this for good. So no later form, such as one to change the password, gets it."""
        page, frame = sight.page, sight.form.frame
        is_the_form = page.asks_for and "code" not in page.asks_for and page.obstacle in ("", *OBSTACLES)
        is_its_own = {origin(page.address), page.form_origin} <= set(self._typing.origins)
        is_past_it = not (is_the_form or page.is_empty or page.obstacle in OBSTACLES or page.offers_sign_in)
        if is_past_it or self._witness.has_gained_sign_out(page) or self._witness.has_persons_password:
            self._refills_left = 0
        elif frame and is_the_form and is_its_own and page.lacks_password and self._witness.answers.has_sent:
            self._refills_left -= 1
            await self._typist.fill(sight, frame, self._typing)

"""From just before a stored secret is typed until there is a verdict, the web side knows that it is in doubt.

So however a sign-in is cut short, a secret that the site may have refused is not sent again unattended.
"""

from collections.abc import Callable

from handover.host.verdict.witness import Witness
from handover.protocol.errors import ignoring_outages
from handover.protocol.host import Lease, Observer
from handover.protocol.sealing import Outcome


class Doubt:
    def __init__(self, witness: Witness, observer: Observer, lease: Callable[[], Lease]) -> None:
        self.is_open = False
        self._witness, self._observer, self._lease = witness, observer, lease

    async def begin(self) -> None:
        self.is_open = True
        await self._observer.secret_going(self._lease())

    def note(self, outcome: Outcome) -> None:
        """The typist has stopped, and its caller tells the web side."""
        self.is_open = outcome is Outcome.UNCONFIRMED

    async def report_at_done(self) -> None:
        """A person has looked, and may have got past what was in the way. A password of their own proves nothing."""
        if self.is_open and not self._witness.has_persons_password:
            sight = await self._witness.look()
            is_signed_in = self._witness.judge(sight).outcome is Outcome.SIGNED_IN
            with ignoring_outages():
                await self._observer.looked_at(self._lease(), is_signed_in, self._witness.look_of(sight))

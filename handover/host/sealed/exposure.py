"""In a page where the agent has run code, a person is stopped before a secret, and is offered a sealed browser."""

from handover.host.page.prompts.prompts import Answer
from handover.host.page.tabs import Tab
from handover.host.viewer.secret_guard import SecretGuard
from handover.protocol.addresses import origin

ANYWAY = "anyway"  # The text of the answer that goes on in this page. Any other yes is for the seal.


class Exposure(SecretGuard):
    kind = "exposed"
    _is_accepted = False

    def forget_answer(self) -> None:
        """Each holder answers for themselves."""
        self._is_accepted = False

    def _unconfirmed(self, tab: Tab, frame_origin: str) -> list[str]:
        is_asked = self._lease().hold.is_exposed and not self._is_accepted
        return [origin(frame_origin) or origin(tab.url) or "This page"] if is_asked else []

    def _answered(self, place: str, answer: Answer) -> None:
        self._is_accepted = answer.accept and answer.text == ANYWAY
        if answer.accept and not self._is_accepted:
            self.background.start(self._observer.seal_wanted(self._lease()))

"""What has been typed in a sealed browser. It is held in memory only, and goes when the browser does."""

from handover.host.page.probe import Frame
from handover.protocol.host import Json

MAX_SECRETS = 2000


class Typed:
    def __init__(self) -> None:
        self.origins: list[str] = []  # that were given a secret
        self._attempts: dict[object, list[str]] = {}  # for each secret field, all that it has held
        self._count = 0

    @property
    def secrets(self) -> set[str]:
        return {value for attempts in self._attempts.values() for value in attempts}

    @property
    def is_complete(self) -> bool:
        return self._count <= MAX_SECRETS

    def add_secret(self, field: object, value: str, place: str) -> None:
        """A mistyped password is nearly the right one, so what a field held before it was changed counts too."""
        attempts = self._attempts.setdefault(field, [])
        if place not in self.origins:
            self.origins.append(place)
        if attempts and value.startswith(attempts[-1]):
            attempts[-1] = value
        elif not any(attempt.startswith(value) for attempt in attempts):
            self._count += 1
            if self.is_complete:
                attempts.append(value)

    def note(self, frame: Frame, report: Json) -> None:
        if report["role"] != "plain":
            field = (frame.session.id, frame.context, frame.tab.documents, report["field"])
            self.add_secret(field, report["value"], frame.origin)

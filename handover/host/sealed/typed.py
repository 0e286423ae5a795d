"""What has been typed in a sealed browser. It is held in memory only, and goes when the browser does."""

from handover.host.page.probe import Frame
from handover.protocol.addresses import origin
from handover.protocol.host import Json

MAX_SECRETS = 2000


class Typed:
    def __init__(self) -> None:
        self.origins: list[str] = []  # that were given a secret
        self._attempts: dict[object, list[str]] = {}  # for each secret field, all that it has held
        self._count = 0
        self._username = ""
        self.credential: Json | None = None  # the last password, and the user name before it, as fields of `Typing`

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
        value, places = report["value"], {frame.origin, origin(frame.tab.url)}
        if report["role"] == "plain":
            self._username = value
            return
        self.add_secret((frame.session.id, frame.context, frame.tab.documents, report["field"]), value, frame.origin)
        if report["role"] == "password" and value:
            # Only the origins that got the password are its own. A page that merely led there could be the agent's.
            self.credential = {"origins": sorted(places), "username": self._username.strip(), "password": value}

"""What has been observed of a sign-in, as plain values."""

from dataclasses import dataclass
from enum import StrEnum, auto

NO_ANSWER = -1  # in place of a status


class Complaint(StrEnum):
    """What a page says has gone wrong. Where it says several things, the first of these counts."""

    LOCKED = auto()  # the account, perhaps after too many attempts
    WRONG = auto()  # the name, the password or the code
    EXPIRED = auto()  # the password
    OUTAGE = auto()  # or some other trouble of the site's own
    ERROR = auto()


@dataclass(frozen=True)
class Page:
    address: str = ""
    status: int = 200
    # Its document came by a plain GET, after the last thing was sent. So it is not just the answer to a form.
    is_loaded_anew: bool = False
    answers_a_form: bool = False
    is_empty: bool = False

    asks_for: frozenset[str] = frozenset()
    form_origin: str = ""
    obstacle: str = ""
    password_fields: tuple[tuple[str, str], ...] = ()  # the name and the label of each that is in sight
    lacks_password: bool = False  # One of those is empty.

    offers_sign_in: bool = False
    offers_sign_out: bool = False
    # Its address is that of an error, or of a further step such as a second factor.
    is_on_the_way: bool = False
    complaint: Complaint | None = None  # that the pages before it did not have
    shows_sign: bool = False
    looks_as_confirmed: bool = False

    @property
    def asks_for_a_login(self) -> bool:
        return bool(self.asks_for) or self.offers_sign_in


@dataclass(frozen=True)
class Observed:
    page: Page  # as it is now
    form: Page | None = None  # in which the password was typed, or else whatever was typed last
    # The origin that got each of "username", "password" and "code", in the order in which they were last typed.
    sent: tuple[tuple[str, str], ...] = ()
    is_code_stored: bool = False  # The code came from the credential's own authenticator.
    left_a_field_empty: bool = False  # of the password's form
    has_left_the_page: bool = True  # A request has followed the last thing that was typed.
    answer: int = 0  # the status of the request that took it to the site, or 0 if that is not known
    has_failed_request: bool = False  # of any kind, since the last step
    needs_sign: bool = False  # Whoever asked for the sign-in has said what page it ends at.
    asking_address: str = ""  # that asked for a login

    # These cost a request each, so they are None until a verdict asks for them.
    turns_strangers_away: bool | None = None  # The page's address asks for a login, if it is sent no cookies.
    second_load: Page | None = None  # what the address that asked for a login shows now

    @property
    def last_secret(self) -> str:
        return next((role for role, _ in reversed(self.sent) if role in ("password", "code")), "")

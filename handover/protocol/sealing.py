"""What passes between the web side and a host about a sealed sign-in. docs/security.md says what one promises."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Typing:
    """A stored credential, for the host to type. The authenticator's key stays on the web side."""

    origins: list[str]
    username: str
    password: str = field(repr=False)
    code: str = field(default="", repr=False)  # It is sent only once the host has asked for one.


class Outcome(StrEnum):
    """How far the host got with a stored credential."""

    SIGNED_IN = auto()
    NEEDS_CODE = auto()
    REFUSED = auto()  # The site asked for the password again.
    NEEDS_PERSON = auto()
    INTERRUPTED = auto()  # A newer lease came.


@dataclass(frozen=True)
class Carried:
    """What became of a sealed browser's login. None of this is for the agent."""

    arrived: bool  # False if the agent's page asks for a sign-in although the sealed one did not.
    left_out: list[str]  # in words
    origins: list[str]  # that were given a secret
    login: Json  # the cleaned login, which another space that waits for the same credential can be given
    # Only if the person chose to have it remembered: the fields of `Typing`.
    typed: Json | None = field(default=None, repr=False)

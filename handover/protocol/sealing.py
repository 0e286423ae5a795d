"""What passes between the web side and a host about a sealed sign-in. docs/security.md says what one promises."""

from dataclasses import dataclass, field
from enum import StrEnum, auto
from typing import Any

from handover.protocol.addresses import site_of_url

Json = dict[str, Any]


@dataclass(frozen=True)
class Typing:
    """A stored credential, for the host to type. The authenticator's key stays on the web side."""

    origins: list[str]
    username: str
    password: str = field(repr=False)
    code: str = field(default="", repr=False)  # It is sent only once the host has asked for one.
    is_code_given: bool = False  # It is from a message or a person, and not from the stored authenticator.
    link: str = field(default="", repr=False)  # that the site has sent, and that is to be opened
    lent_sites: list[str] = field(default_factory=list)
    confirmed_looks: list[Json] = field(default_factory=list)  # of pages that people have said were signed in
    check_sign: Json | None = None  # of the saved login's check that has asked for this sign-in
    fields: dict[str, str] = field(default_factory=dict, repr=False)  # further values, by the labels of their fields
    has_authenticator: bool = False

    def lends(self, usual: set[str], *, first_site: str, password_site: str) -> set[str]:
        """The sites whose logins the agent gets: those that it names, or else the `usual` ones of the sign-in.

        An agent could send it straight to its identity provider. So unless the site that got the password is the first
        that it lists, that site is lent only if the sign-in began at another of its sites.
        """
        if self.lent_sites:
            return set(self.lent_sites)
        own = [site_of_url(each) for each in self.origins]
        return usual if password_site == own[0] or first_site in set(own) - {password_site} else usual - {password_site}


@dataclass(frozen=True)
class Lent:
    """Which of the sites that people or a credential met were given to the agent."""

    sites: list[str]
    withheld: list[str]
    ticked: list[str]  # those of `sites` that a person added


class Outcome(StrEnum):
    """How far the host got with a stored credential."""

    SIGNED_IN = auto()
    NEEDS_CODE = auto()
    NEEDS_SENT_CODE = auto()  # The site says that it has sent one.
    NEEDS_ANOTHER_CODE = auto()  # It did not accept the one that it sent, or that a person gave.
    NEEDS_LINK = auto()
    REFUSED = auto()  # The site went back, or said no, after it got a secret.
    UNCONFIRMED = auto()  # The site got a secret, and nothing shows what it made of that.
    NEEDS_PERSON = auto()  # Nothing is held against the credential.
    INTERRUPTED = auto()  # A newer lease came.


class Awaited(StrEnum):
    """What a sign-in needs from a message."""

    CODE = auto()
    LINK = auto()


# The outcomes at which a sign-in can go on, and what it then needs.
AWAITED = {
    Outcome.NEEDS_CODE: Awaited.CODE,
    Outcome.NEEDS_SENT_CODE: Awaited.CODE,
    Outcome.NEEDS_ANOTHER_CODE: Awaited.CODE,
    Outcome.NEEDS_LINK: Awaited.LINK,
}


@dataclass(frozen=True)
class Found:
    """What could be a message's code or its link. More than one of either means that a person has to choose."""

    codes: list[str] = field(default_factory=list, repr=False)
    links: list[str] = field(default_factory=list, repr=False)
    is_from_a_stranger: bool = False  # The credential does not list its sender, so it was not read.


@dataclass(frozen=True)
class Remembered:
    """What a site was sent in a person's sign-in, and has accepted."""

    site: str
    origins: list[str]
    username: str
    password: str = field(repr=False)  # It is empty if it was a stored credential's.
    fields: dict[str, str] = field(repr=False)
    lent_sites: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Carried:
    """What became of a sealed browser's login. None of this is for the agent."""

    arrived: bool  # False if the agent's page asks for a sign-in although the sealed one did not.
    left_out: list[str]  # in words
    origins: list[str]  # that were given a secret
    login: Json  # the cleaned login, which another space that waits for the same credential can be given
    # One of these two, if the person chose to have the password remembered
    remembered: Remembered | None = None
    why_not_remembered: str = ""

"""Puts together the credential that a sign-in's forms sent, one after another. This module does no I/O."""

import re
from dataclasses import dataclass, field

from handover.protocol.addresses import site_of_url

LIKE_A_CODE = re.compile(r"\d{3,4}[ -]?\d{3,4}")
PAGES_OWN_DOTS = re.compile("[•●]{2}")
MAY_BE_A_CODE = "Two secrets went into the same field, and the second may have been a one-time code."
UNREADABLE = "The page changes its password field as it is typed in, so the password could not be read."


@dataclass
class SentForm:
    """What `forms/sending.js` reports, and where."""

    origin: str
    top_origin: str
    username: str
    fields: dict[str, str] = field(repr=False)
    password: str = field(default="", repr=False)
    password_field: list[str] = field(default_factory=list)  # its name and its label
    shown_name: str = ""  # that the site itself put beside the password
    is_new: bool = False  # The form sets this password.


@dataclass
class SentLogin:
    form: SentForm  # that had the password
    # Only the origins that got the password are its own. A page that merely led there could be the agent's.
    origins: list[str]
    username: str
    fields: dict[str, str] = field(repr=False)
    fault: str = ""  # why it must not be stored


class SentForms:
    def __init__(self) -> None:
        self.login: SentLogin | None = None  # with the latest password
        self._origin, self._username, self._is_first_step = "", "", False  # of the latest form
        self._fields: dict[str, str] = {}

    def add(self, form: SentForm) -> bool:
        """Returns whether its password is the login's now."""
        before, is_same_place = self.login, form.origin == self._origin
        is_second_secret = is_same_place and not (form.username or form.is_new or self._is_first_step)
        if form.password and is_second_secret and before and not shares_a_field(before.form, form):
            return False  # A code or a PIN, which the page does not name as one.
        is_a_change = bool(form.is_new and before and site_of_url(form.origin) == site_of_url(before.form.origin))
        if is_same_place or is_a_change:
            # What a site shows of a name may be shortened, or have stars in it.
            username, fields = form.username or self._username or form.shown_name, self._fields | form.fields
        else:
            given_before = self._username if self._is_first_step else ""
            username, fields = form.username or form.shown_name or given_before, form.fields
        self._origin, self._username, self._fields = form.origin, username.strip(), fields
        self._is_first_step = not form.password
        if not form.password:
            return False
        origins = before.origins if before and is_a_change else sorted({form.origin, form.top_origin})
        self.login = SentLogin(form, origins, self._username, fields)
        if PAGES_OWN_DOTS.search(form.password):
            self.login.fault = UNREADABLE
        elif is_second_secret and before and LIKE_A_CODE.fullmatch(form.password):
            is_a_pin_again = before.form.password.isdecimal() and before.fault != MAY_BE_A_CODE
            self.login.fault = "" if is_a_pin_again else MAY_BE_A_CODE
        return True


def shares_a_field(one: SentForm, other: SentForm) -> bool:
    """Some sites give a field a new name on each page, and some give it neither a name nor a label."""
    pairs = zip(one.password_field, other.password_field, strict=True)
    return one.is_new or one.password_field == other.password_field or any(a and a == b for a, b in pairs)

"""Reads the words of a page that has followed a sign-in. `page.js` collects them."""

import contextlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from urllib.parse import urljoin, urlsplit

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.page.probe import addition, value_of
from handover.host.page.tabs import Tab
from handover.host.verdict.observed import Complaint
from handover.protocol import words
from handover.protocol.addresses import site_of_url, without_query

SCRIPT = addition("verdict/page", categories=())
FEW_CONTROLS = 3  # On a page with no more than these, a link to the form's address is a way back, and not a menu's.
GOES_BACK = re.compile(r"javascript:\s*(window\.)?history\.(back|go)\b")
# The names that programmers give to the pages between a password and the site itself.
ON_THE_WAY = re.compile(
    r"\b(error|fail(ed|ure)?|denied|locked|blocked|expired|mfa|2fa|t?otp|two factor|verify|verification|challenge)\b"
)


@dataclass
class Shown:
    lines: list[str] = field(default_factory=list)
    alerts: list[str] = field(default_factory=list)  # the lines that stand out most
    notices: list[str] = field(default_factory=list)  # those, and any that look like a message
    errors: list[str] = field(default_factory=list)  # the lines that are marked up as errors, whatever they say
    headings: list[str] = field(default_factory=list)
    controls: list[list[str]] = field(default_factory=list)  # the label and the address of each link and button
    password_fields: list[list[str]] = field(default_factory=list)  # the name and the label of each
    lacks_password: bool = False

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in self.controls if label]

    @property
    def texts(self) -> set[str]:
        return {*self.lines, *self.notices, *self.headings, *self.labels}

    def complaint(self, old_texts: Collection[str], *, offers_sign_out: bool = False) -> Complaint | None:
        """What the sign-in's own pages said is no complaint, and nor is a link such as "Get a new password"."""
        ignored = {*old_texts, *self.labels}
        notices, alerts, errors = (
            [words.plain(each) for each in lines if each not in ignored]
            for lines in (self.notices, self.alerts, self.errors)
        )
        if offers_sign_out:  # An application has errors of its own, such as an overdue bill in red.
            errors = []
        for complaint, category, lines in (
            (Complaint.LOCKED, "locked", notices),
            (Complaint.WRONG, "refused", notices),
            (Complaint.WRONG, "wrong_code", notices),
            (Complaint.EXPIRED, "expired", alerts),
            (Complaint.OUTAGE, "outage", alerts + errors),
            (Complaint.ERROR, "failure", alerts),
        ):
            if any(map(words.pattern(category).search, lines)):
                return complaint
        return Complaint.ERROR if any(errors) else None

    def offers_sign_in(self, address: str, form_addresses: Collection[str]) -> bool:
        forms = {without_query(each) for each in form_addresses}
        if len(self.controls) > FEW_CONTROLS:
            forms = {each for each in forms if words.says("sign_in", urlsplit(each).path)}

        def offers(label: str, link: str) -> bool:
            if words.pattern("sign_in").fullmatch(words.plain(label)):
                return True
            if words.says("sign_in", label) and words.says("provider", label):
                return True
            if GOES_BACK.match(link) and len(self.controls) <= FEW_CONTROLS:
                return True
            with contextlib.suppress(ValueError):
                leads_back = bool(link) and link[0] != "#" and without_query(urljoin(address, link)) in forms
                return leads_back and not words.says("sign_out", f"{label} {link}")
            return False

        return any(offers(label, link) for label, link in self.controls)


async def read(browser: Browser, tab: Tab) -> Shown:
    """The top frame, and those of its own site. What another site's frame says may be an advertisement."""
    site = site_of_url(tab.url)
    frames = browser.probe.frames(tab)
    for frame in frames:
        frame.load(SCRIPT)
    shown = Shown()
    replies = await replies_within(*(frame.call("afterSignIn") for frame in frames))
    for frame, part in zip(frames, map(value_of, replies), strict=True):
        if part and (frame.id == tab.id or site_of_url(frame.origin) == site or part["password_fields"]):
            shown.lacks_password |= part.pop("lacks_password")
            for name, items in part.items():
                getattr(shown, name).extend(items)
    return shown


def is_on_the_way(address: str) -> bool:
    parts = urlsplit(address)
    return bool(ON_THE_WAY.search(words.plain(f"{parts.path} {parts.query} {parts.fragment}")))


def signs_out(address: str) -> bool:
    parts = urlsplit(address)
    return words.says("sign_out", f"{parts.path} {parts.query}")

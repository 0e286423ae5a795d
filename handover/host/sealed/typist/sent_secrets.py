"""The codes and links that a site sends: when the typist stops for one, and how a link is opened."""

import dataclasses
import re

from handover.host.cdp import replies_within
from handover.host.forms.page import SignInPage
from handover.host.page.probe import Frame, addition, value_of
from handover.host.sealed.browser import SealedBrowser
from handover.host.verdict.judging import OBSTACLES, Verdict
from handover.protocol import limits
from handover.protocol.addresses import origin
from handover.protocol.messages.links import tokens_in
from handover.protocol.sealing import Outcome, Typing

CODE_INSTEAD = addition("sealed/typist/code_instead", categories=("code_instead", "unwanted_link"))
SENT, AUTHENTICATOR = "sent", "authenticator"
NEEDS_CODE = Verdict(Outcome.NEEDS_CODE, "The site asks for a one-time code.")
NEEDS_SENT_CODE = Verdict(Outcome.NEEDS_SENT_CODE, OBSTACLES["sent_code"])
NEEDS_ANOTHER_CODE = Verdict(Outcome.NEEDS_ANOTHER_CODE, "The site did not accept the code.")
NEEDS_LINK = Verdict(Outcome.NEEDS_LINK, "The site has sent somebody a link to sign in with.")


def waits_for_link(page: SignInPage) -> bool:
    return page.waits_for_link and not page.offers_sign_out


async def ask_for_code_instead(frame: Frame) -> bool:
    """At a form that asks for a password. Returns False if it offers no such way."""
    frame.load(CODE_INSTEAD)
    [reply] = await replies_within(frame.call("askForCodeInstead"))
    return value_of(reply) is not False


def has_stored_code(typing: Typing) -> bool:
    """Only the authenticator's code is held against a credential if the site refuses it."""
    return bool(typing.code) and not typing.is_code_given


def has_code(request: str, code: str) -> bool:
    """A form with a box for each character sends them with other letters between them."""
    if code.isdecimal():
        return code in re.sub(r"\D", "", request)
    return re.sub(r"\W", "", code).lower() in re.sub(r"\W", "", request).lower()


class SentSecrets:
    def __init__(self, sealed: SealedBrowser) -> None:
        self._sealed = sealed
        self._used: set[str] = set()
        self._source = ""  # of the code that was last asked for, if its page said

    def take(self, secret: str) -> str:
        """Returns why it will not be used, or else counts it as used."""
        if secret in self._used:
            return "That one has been tried already."
        if len(self._used) >= limits.CODE_TRIES:
            return f"{limits.CODE_TRIES} have been tried, and a site may lock an account for more. Use the live view."
        self._used.add(secret)
        return ""

    def needed_by(self, page: SignInPage, typing: Typing, sent: set[str]) -> Verdict | None:
        """What has to come before the typist can go on at this page, if anything. `sent` has the roles of its steps."""
        has_typed_code = "code" in sent
        if sent and waits_for_link(page):
            return NEEDS_LINK
        if "code" not in page.asks_for or page.obstacle not in ("", "sent_code"):
            return None
        if "password" in page.asks_for and ("password" in sent or not typing.password):
            return None
        before, source = self._source, page.code_source
        if not source and not typing.password and not has_typed_code:
            source = SENT  # An authenticator is never the only factor.
        self._source = source or before
        if not has_typed_code:
            if typing.code and (typing.is_code_given or source != SENT):
                return None
            return NEEDS_SENT_CODE if source == SENT else NEEDS_CODE
        if source == SENT != before:  # It is a further factor, and no refusal of the last one.
            return NEEDS_SENT_CODE
        if source == AUTHENTICATOR and before == SENT:
            return NEEDS_CODE
        return NEEDS_ANOTHER_CODE if typing.is_code_given else None

    async def open_link(self, typing: Typing) -> None:
        """Its token is a secret like a typed one, so the agent gets no address or stored item that has it."""
        sealed, link = self._sealed, typing.link
        for token in tokens_in(link)[:1]:
            sealed.typed.add_secret("link", token, origin(link))
            sealed.browser.secrets.keep_from_people(token, typing.origins)
        # No form is sent, so the page that the link leads to is judged as one that was loaded anew.
        sight = await sealed.witness.look()
        sealed.witness.note_typing(sight._replace(page=dataclasses.replace(sight.page, form_origin="")), ["code"])
        (await sealed.browser.tabs.front()).session.send("Page.navigate", url=link)
        sealed.browser.requests.note_activity()

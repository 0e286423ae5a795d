"""Types a stored credential in a sealed browser, one form at a time, and stops wherever a person is needed.

It sends the user name, the password and each code once at most. The browser's `witness` says how that went.
"""

import asyncio
from typing import NamedTuple
from urllib.parse import urlsplit

from handover.host.cdp import replies_within
from handover.host.forms.page import SignInPage, dismiss_banners
from handover.host.page.probe import Frame, value_of
from handover.host.sealed.browser import SealedBrowser
from handover.host.sealed.typist.sent_secrets import (
    SentSecrets,
    ask_for_code_instead,
    has_code,
    has_stored_code,
    waits_for_link,
)
from handover.host.verdict.judging import NO_FORM, OBSTACLES, Verdict
from handover.host.verdict.witness import PATIENCE, QUIET_FOR_A_NEW_FORM, QUIET_IF_LIKELY, Sight
from handover.protocol.addresses import origin
from handover.protocol.host import Json
from handover.protocol.sealing import Outcome, Typing

MOST_LINKS = 2  # that are followed on the way to a form
MOST_BANNERS = 4  # times that one is declined or put aside
AUTO_SUBMIT_SECONDS = 0.1


class Result(NamedTuple):
    outcome: Outcome
    why: str = ""


def needs_person(why: str) -> Result:
    return Result(Outcome.NEEDS_PERSON, why)


class Typist:
    def __init__(self, sealed: SealedBrowser) -> None:
        self._sealed, self._browser, self._requests = sealed, sealed.browser, sealed.browser.requests
        self._witness = sealed.witness
        self._sent: set[str] = set()  # of "username", "password", "code" and "fields"
        self.sent_secrets = SentSecrets(sealed)
        self._links_followed = self._banners_dismissed = 0
        self._looks_again = False  # No form was found at first. An application may draw one after a pause.
        self._code, self._code_has_gone = "", False
        self._requests.on_request.append(self._note_request)

    async def go_on(self, typing: Typing) -> Result:
        self._sealed.note_use()
        self._witness.confirmed_looks, self._witness.check_sign = typing.confirmed_looks, typing.check_sign
        self._witness.field_labels = list(typing.fields)
        if not self._sealed.first_origin:
            await self._sealed.visit(typing.origins[0])
        if typing.code or typing.link:
            self._sent.discard("code")  # It is a new one.
        if typing.link:
            await self.sent_secrets.open_link(typing)
        while True:
            sight, verdict = await self._witness.settle(self._quiet_before_acting)
            if verdict.outcome is Outcome.SIGNED_IN and not waits_for_link(sight.form):
                return Result(Outcome.SIGNED_IN)
            if result := await self._act(sight, verdict, typing):
                return result

    async def fill(self, sight: Sight, frame: Frame, typing: Typing) -> bool:
        """Fill in what the form asks for, without sending it."""
        values = {role: getattr(typing, role) for role in sight.form.asks_for}
        for role in filter(values.get, ("password", "code")):
            self._sealed.typed.add_secret(role, values[role], frame.origin)
            self._browser.secrets.keep_from_people(values[role], typing.origins)
        self._witness.note_typing(
            sight, [role for role in values if values[role]], is_code_stored=has_stored_code(typing)
        )
        self._sealed.letterbox.expect()
        self._requests.note_activity()
        self._sent |= set(values)
        self._code, self._code_has_gone = values.get("code", ""), False
        [filled] = await replies_within(frame.call("fillSignIn", typing.origins, values), timeout=PATIENCE)
        return value_of(filled) is not False

    def _quiet_before_acting(self, sight: Sight) -> float | None:
        if self._is_new(sight.form):
            return QUIET_FOR_A_NEW_FORM
        if self._sent and waits_for_link(sight.form):
            return QUIET_IF_LIKELY
        may_have_a_link = not (self._sent or self._looks_again or sight.page.is_empty)
        return QUIET_IF_LIKELY if may_have_a_link else None

    def _is_new(self, page: SignInPage) -> bool:
        """Whether it asks for something that has yet to be sent, and for no secret that has been."""
        asked = set(page.asks_for)
        if asked - {"fields"} == {"username"}:  # After a password, this is the site going back to its first step.
            return not self._sent - {"fields"}
        return bool(asked - self._sent) and not (asked & self._sent) - {"username", "fields"}

    async def _act(self, sight: Sight, verdict: Verdict, typing: Typing) -> Result | None:
        """Returns None after a step, and otherwise why there is none to take."""
        page, top, frame = sight.form, origin(sight.page.address), sight.form.frame
        foreign = {top, frame.origin if frame else top} - set(typing.origins)
        is_held_against_it = verdict.outcome is not Outcome.NEEDS_PERSON
        has_met_a_rule = self._browser.network.gate.refused_at > self._witness.step_began
        if has_met_a_rule and (self._witness.answers.is_form_unanswered or not is_held_against_it):
            return needs_person("An approval rule covers one of the sign-in's requests.")
        if page.is_code_optional and not typing.has_authenticator:
            page.asks_for.remove("code")
        if not foreign and (needed := self.sent_secrets.needed_by(page, typing, self._sent)):
            return Result(needed.outcome, needed.why)
        if page.has_banner and (self._is_new(page) or not self._sent) and self._banners_dismissed < MOST_BANNERS:
            self._banners_dismissed += 1
            await dismiss_banners(self._browser)
            self._requests.note_activity()
            return None
        if frame and self._is_new(page) and not foreign:
            return await self._fill_in(sight, frame, typing)
        if not page.obstacle and not is_held_against_it:
            if not self._sent and frame and await self._follow_link(sight, frame, typing):
                return None
            if frame and self._is_new(page):
                return needs_person(f"The form is at {' and '.join(sorted(foreign))}, which the credential is not for.")
            if verdict.why == NO_FORM and not self._looks_again:
                self._looks_again = True
                self._requests.note_activity()
                return None
        return Result(verdict.outcome, verdict.why)

    async def _fill_in(self, sight: Sight, frame: Frame, typing: Typing) -> Result | None:
        page = sight.form
        if "password" in page.asks_for and not typing.password:
            return await self._ask_for_a_code_instead(sight, frame)
        if page.obstacle not in ("", "sent_code"):
            # The form is left filled in for the person, who may not know the password.
            await self.fill(sight, frame, typing)
            return needs_person(OBSTACLES[page.obstacle])
        if "password" in page.asks_for or ("code" in page.asks_for and has_stored_code(typing)):
            await self._sealed.doubt.begin()
        if not await self.fill(sight, frame, typing):
            return needs_person("The form could not be filled in.")
        if "password" in page.asks_for:
            await self._witness.note_filled(frame)
        if "code" in page.asks_for:  # Many such forms send themselves, and a second time would spoil the code.
            await asyncio.sleep(AUTO_SUBMIT_SECONDS)
            if self._code_has_gone:
                return None
        [submitted] = await replies_within(frame.evaluate("probe.submitSignIn()", as_gesture=True))
        if value_of(submitted) is False:
            for down in (True, False):
                await self._browser.runtime.keyboard.key("Enter", "Enter", down=down)
        self._requests.note_activity()
        return None

    def _note_request(self, event: Json) -> None:
        """Pages also report each key to their statistics. Only a new page, or a request with the code, has sent it."""
        if request := self._code and event["request"]:
            has_the_code = has_code(request["url"] + request.get("postData", ""), self._code)
            is_unreadable = request.get("hasPostData") and "postData" not in request
            self._code_has_gone |= bool(event["type"] == "Document" or has_the_code or is_unreadable)

    async def _ask_for_a_code_instead(self, sight: Sight, frame: Frame) -> Result | None:
        if self._links_followed < MOST_LINKS:
            self._links_followed += 1
            self._sealed.letterbox.expect()
            if await ask_for_code_instead(frame):
                self._sent.clear()  # The form that it leads to may ask for the user name again.
                self._witness.note_link(sight)
                self._requests.note_activity()
                return None
        return needs_person("The site asks for a password, and the credential has none.")

    async def _follow_link(self, sight: Sight, frame: Frame, typing: Typing) -> bool:
        if self._links_followed >= MOST_LINKS:
            return False
        self._links_followed += 1
        [reply] = await replies_within(frame.call("openSignIn", [urlsplit(each).hostname for each in typing.origins]))
        if has_followed := value_of(reply) is not False:
            self._witness.note_link(sight)
            self._requests.note_activity()
        return has_followed

"""Types a stored credential in a sealed browser, one form at a time, and stops wherever a person is needed.

It sends each of the user name, the password and the code once at most.
"""

import asyncio
import re
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from handover.host.cdp import replies_within
from handover.host.forms import page as forms
from handover.host.forms.page import SignInPage
from handover.host.page.probe import Frame, value_of
from handover.host.page.signs import shows_sign
from handover.host.sealed.browser import SealedBrowser
from handover.protocol.addresses import origin
from handover.protocol.host import Json
from handover.protocol.sealing import Outcome, Typing

LOOK_SECONDS = 0.02  # between two looks at the page, which does not say when it has drawn a form
MOST_LINKS = 2  # that are followed on the way to a form
# How long the network must have been quiet before a page is believed, by what it shows. A form that is still there
# gets longest, because a site may take its time to move on, and calling that a refusal stops the credential.
QUIET_FOR_A_NEW_FORM, QUIET_IF_SIGNED_IN, QUIET_IF_LIKELY, QUIET_IF_STUCK = 0.02, 0.03, 0.3, 2
# A page that never goes quiet is believed after this many seconds, if it shows progress, or if it does not.
PATIENCE, LONGEST_PATIENCE = 3, 20
AUTO_SUBMIT_SECONDS = 0.1
OBSTACLES = {
    "captcha": "The site shows a CAPTCHA.",
    "sent_code": "The site asks for a code that it has sent to somebody.",
    "approval": "The site is waiting for something to be confirmed elsewhere.",
    "new_password": "The site asks for a new password.",
    "other_field": "The form has a field that the credential does not cover.",
    "dialog": "The site is waiting for an answer to a dialog.",
    "authentication": "The site asks for HTTP authentication.",
}


class Result(NamedTuple):
    outcome: Outcome
    why: str = ""


def needs_person(why: str) -> Result:
    return Result(Outcome.NEEDS_PERSON, why)


class Typist:
    def __init__(self, sealed: SealedBrowser) -> None:
        self._sealed, self._browser, self._requests = sealed, sealed.browser, sealed.browser.requests
        self._sent: dict[str, str] = {}  # the origin that got each of "username", "password" and "code"
        self._links_followed = 0
        self._looks_again = False  # No form was found at first. An application may draw one after a pause.
        self._acted_at, self._requests_before = time.monotonic(), 0
        self._marks_before: Json = {}
        self._code, self._code_has_gone = "", False
        self._requests.on_request.append(self._note_request)

    async def go_on(self, typing: Typing) -> Result:
        self._sealed.note_use()
        if not self._sealed.first_origin:
            await self._sealed.visit(typing.origins[0])
        while True:
            page, is_signed_in = await self._next_page()
            if is_signed_in:
                return Result(Outcome.SIGNED_IN)
            if result := await self._act(page, typing):
                return result

    async def _next_page(self) -> tuple[SignInPage, bool]:
        """Wait until the page is worth acting on. Returns it, and whether it is signed in."""
        began = time.monotonic()
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            waited, tab = time.monotonic() - began, await self._browser.tabs.front()
            is_blocked = self._browser.prompts.blocks(tab)
            if not is_blocked and self._requests.quiet_for < QUIET_FOR_A_NEW_FORM and waited < PATIENCE:
                continue
            document, page = tab.documents, await forms.look(self._browser)
            if not page.asks_for:
                page = await forms.look(self._browser, in_closed_roots=True)
            is_signed_in, needed = await self._judge(page)
            if is_blocked or waited > LONGEST_PATIENCE:
                return page, is_signed_in
            is_believed = self._requests.quiet_for >= needed or (waited > PATIENCE and needed < QUIET_IF_STUCK)
            if is_believed and tab is self._browser.tabs.active and tab.documents == document and not tab.incomplete:
                return page, is_signed_in

    async def _judge(self, page: SignInPage) -> tuple[bool, float]:
        """Whether the page looks signed in, and how long it must have been quiet for its looks to count."""
        browser, sign = self._browser, self._sealed.lease.hold.done_when
        is_sure = page.offers_sign_out and not page.asks_for and not page.obstacle
        if sign and self._sent and not (page.obstacle or self._is_new(page)):
            tab = await browser.tabs.front()
            is_shown = await shows_sign(tab, browser.probe, self._sealed.secrets.clean_url, sign)
            is_shown &= not page.asks_for_a_secret
            return is_shown, QUIET_IF_SIGNED_IN if is_shown else QUIET_IF_STUCK
        if self._is_new(page):
            return False, QUIET_FOR_A_NEW_FORM
        if is_sure:
            return True, QUIET_IF_SIGNED_IN if self._sent else QUIET_IF_LIKELY
        if page.asks_for or page.is_empty or self._has_failed:
            return False, QUIET_IF_STUCK
        if page.obstacle or not self._sent:
            return False, QUIET_IF_STUCK if self._looks_again and not page.obstacle else QUIET_IF_LIKELY
        has_login = {"password", "code"} & set(self._sent) and await self._sealed.login_marks() != self._marks_before
        return (True, QUIET_IF_LIKELY) if has_login else (False, QUIET_IF_STUCK)

    def _is_new(self, page: SignInPage) -> bool:
        """Whether it asks for something that has yet to be sent, and for no secret that has been."""
        asked = set(page.asks_for)
        return bool(asked - self._sent.keys()) and not (asked & self._sent.keys()) - {"username"}

    @property
    def _has_failed(self) -> bool:
        tab = self._browser.tabs.active
        return self._requests.failed_at > self._acted_at or bool(tab and self._browser.network.proxy.failure(tab.url))

    async def _act(self, page: SignInPage, typing: Typing) -> Result | None:
        """Returns None after a step, and otherwise why there is none to take."""
        top, frame = origin((await self._browser.tabs.front()).url), page.frame
        foreign = {top, frame.origin if frame else top} - set(typing.origins)
        if self._browser.network.gate.refused_at > self._acted_at:
            return needs_person("An approval rule covers one of the sign-in's requests.")
        if frame and self._is_new(page) and not foreign:
            return await self._fill_in(frame, page, typing)
        if page.obstacle:
            return needs_person(OBSTACLES[page.obstacle])
        if not self._sent and frame and await self._follow_link(frame, typing):
            return None
        if frame and self._is_new(page):
            return needs_person(f"The form is at {' and '.join(sorted(foreign))}, which the credential is not for.")
        if self._has_failed:
            return needs_person("The site did not answer, or had an error.")
        if not self._sent and not self._looks_again:
            self._looks_again = True
            self._requests.note_activity()
            return None
        if self._sent and self._requests.sent == self._requests_before:
            return needs_person("The form was filled in, but the page did not send it.")
        if "code" in page.asks_for and "code" in self._sent:
            return needs_person("The site did not accept the code.")
        if "password" in page.asks_for and frame and self._sent.get("password") == frame.origin:
            return Result(Outcome.REFUSED, "The site did not accept the password.")
        return needs_person("The site did not go on as expected." if self._sent else "No sign-in form was found.")

    async def _fill_in(self, frame: Frame, page: SignInPage, typing: Typing) -> Result | None:
        if "code" in page.asks_for and not typing.code and not page.obstacle:
            return Result(Outcome.NEEDS_CODE)
        # With an obstacle, the form is left filled in for the person, who may not know the password.
        values = {role: getattr(typing, role) for role in page.asks_for}
        for role in {"password", "code"} & set(values):
            self._sealed.typed.add_secret(role, values[role], frame.origin)
            self._browser.secrets.keep_from_people(values[role], typing.origins)
        await self._begin_step()
        self._sent |= dict.fromkeys(values, frame.origin)
        self._code = values.get("code", "")
        [filled] = await replies_within(frame.call("fillSignIn", typing.origins, values), timeout=PATIENCE)
        if page.obstacle:
            return needs_person(OBSTACLES[page.obstacle])
        if value_of(filled) is False:
            return needs_person("The form could not be filled in.")
        if "code" in values:  # Many such forms send themselves, and a second time would spoil the code.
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
            has_the_code = self._code in re.sub(r"\D", "", request["url"] + request.get("postData", ""))
            is_unreadable = request.get("hasPostData") and "postData" not in request
            self._code_has_gone |= bool(event["type"] == "Document" or has_the_code or is_unreadable)

    async def _follow_link(self, frame: Frame, typing: Typing) -> bool:
        if self._links_followed >= MOST_LINKS:
            return False
        self._links_followed += 1
        await self._begin_step()
        [reply] = await replies_within(frame.call("openSignIn", [urlsplit(each).hostname for each in typing.origins]))
        return value_of(reply) is not False

    async def _begin_step(self) -> None:
        if not {"password", "code"} & set(self._sent):
            self._marks_before = await self._sealed.login_marks()
        self._acted_at, self._requests_before = time.monotonic(), self._requests.sent
        self._requests.note_activity()

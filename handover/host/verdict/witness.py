"""Watches a sign-in in a sealed browser, whoever types, and gathers what `judging.py` needs for its verdict."""

import asyncio
import dataclasses
import itertools
import time
from collections.abc import Callable, Collection
from typing import NamedTuple, Protocol

from handover.host.browser import Browser
from handover.host.cdp import replies_within
from handover.host.forms import page as forms
from handover.host.forms.page import SignInPage
from handover.host.page.probe import Frame, value_of
from handover.host.page.signs import shows_sign
from handover.host.page.tabs import Tab
from handover.host.verdict import judging, looks, reading
from handover.host.verdict.answers import Answers
from handover.host.verdict.judging import Evidence, Verdict
from handover.host.verdict.observed import NO_ANSWER, Observed, Page
from handover.host.verdict.reading import Shown
from handover.host.verdict.second_load import second_tab
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import without_query
from handover.protocol.hold import Sign
from handover.protocol.host import Json
from handover.protocol.sealing import Outcome

# Between two looks at the page, which does not say when it has drawn a form; and once it has long been quiet.
LOOK_SECONDS, SLOW_LOOK_SECONDS = 0.02, 0.1
# How long the network must have been quiet before a page is believed, by what it shows. A failure gets longest, because
# a site may take its time to move on, and calling that a refusal stops the credential.
QUIET_FOR_A_NEW_FORM, QUIET_IF_SIGNED_IN, QUIET_IF_LIKELY, QUIET_IF_STUCK = 0.02, 0.03, 0.3, 2
# A page that never goes quiet is believed after this many seconds, if it shows progress, or if it does not.
PATIENCE, LONGEST_PATIENCE = 3, 20
MOST_REQUESTS = 4  # for evidence, after one step. A page that has changed meanwhile needs its own.


class Secrets(Protocol):
    def is_in(self, text: str) -> bool: ...

    def clean_url(self, url: str) -> str: ...


class Sight(NamedTuple):
    """The front tab at one moment."""

    form: SignInPage
    shown: Shown
    page: Page


class Witness:
    def __init__(self, browser: Browser, secrets: Callable[[], Secrets], sign: Callable[[], Sign | None]) -> None:
        self.answers = Answers(browser, lambda text: secrets().is_in(text))
        self.confirmed_looks: list[Json] = []
        self.check_sign: Sign | None = None  # It is for the check's own page, so its absence proves nothing.
        self.field_labels: list[str] = []  # of the credential's further fields
        self.first_address = ""
        self.step_began = 0.0
        self.has_persons_password = False
        self._browser, self._secrets, self._sign = browser, secrets, sign
        self._seen = Observed(Page())
        self._old_texts: set[str] = set()  # of the sign-in's own pages
        self._form_addresses: set[str] = set()
        self._form_delay = 0.0  # how long the network had been quiet when the first form was drawn
        self._evidence_is_for: object = None
        self._background = BackgroundTasks()
        self._persons_form: object = None
        browser.on_close(self._background.stop)

    def note_link(self, sight: Sight) -> None:
        """A link on this page has been followed on the way to a form."""
        self._note_asking(sight, is_first=not self.step_began)
        self.step_began = time.monotonic()

    def note_typing(self, sight: Sight, roles: Collection[str], *, is_code_stored: bool = False) -> None:
        """These of "username", "password" and "code" are about to be typed in this page's form."""
        self._note_asking(sight, is_first=not self.step_began)
        self._note_form(sight, roles)
        if not self._seen.sent:
            self._form_delay = min(self._browser.requests.quiet_for, QUIET_IF_STUCK)
        self._begin_step(roles, sight.page.form_origin, is_code_stored)

    def note_persons_typing(self, frame: Frame, role: str) -> None:
        async def look_at_the_form(document: int) -> None:
            sight = await self.look()
            if frame.tab.documents == document and sight.page.asks_for:
                self._note_asking(sight, is_first=False)
                self._note_form(sight, [role])

        self.has_persons_password |= role == "password"
        if self._persons_form != (form := (frame.tab, frame.tab.documents, role)):
            self._persons_form = form
            self._background.start(look_at_the_form(frame.tab.documents))
        self._begin_step([role], frame.origin, is_code_stored=False)

    async def note_filled(self, frame: Frame) -> None:
        """The password's form is about to be sent."""
        [reply] = await replies_within(frame.call("hasEmptyField"))
        self._seen = dataclasses.replace(self._seen, left_a_field_empty=bool(value_of(reply)))

    async def verdict(self) -> Verdict:
        """Waits for the page to settle, and loads another if there is no evidence without that."""
        return (await self.settle())[1]

    async def settle(self, quiet_for: Callable[[Sight], float | None] = lambda _: None) -> tuple[Sight, Verdict]:
        """`quiet_for` says how soon a page is worth acting on, or None if only its verdict matters."""
        for requests_made in itertools.count():
            sight = await self._believed(lambda sight: quiet_for(sight) or self._quiet_for_a_verdict(sight))
            verdict = self.judge(sight)
            if not verdict.wants or quiet_for(sight) or requests_made == MOST_REQUESTS:
                break
            await self._gather(verdict.wants, sight)
            if (verdict := self.judge(sight)).outcome is Outcome.SIGNED_IN and self._seen.second_load:
                break
        return sight, verdict

    def judge(self, sight: Sight) -> Verdict:
        if self._evidence_is_for != self._moment(sight):
            self._seen = dataclasses.replace(self._seen, turns_strangers_away=None, second_load=None)
        now = {
            "page": sight.page,
            "answer": self.answers.to_the_form,
            "has_left_the_page": self.answers.has_sent,
            "has_failed_request": self._browser.requests.failed_at > self.step_began,
            "needs_sign": bool(self._sign()),
        }
        return judging.judge(dataclasses.replace(self._seen, **now))  # type: ignore[arg-type]

    def has_gained_sign_out(self, page: Page) -> bool:
        return judging.has_gained_sign_out(page, self._seen.form)

    def look_of(self, sight: Sight) -> Json:
        """What to know this page by, if a person says that it is signed in. It is empty if it cannot be."""
        page, secrets = sight.page, self._secrets()
        if page.obstacle or not judging.is_served(page) or (page.asks_for and not page.offers_sign_out):
            return {}
        labels = [each for each in self._new_labels(sight.shown)[: looks.MOST_MARKS] if not secrets.is_in(each)]
        return looks.look_of(secrets.clean_url(without_query(page.address)), labels, page.complaint)

    async def look(self) -> Sight:
        browser = self._browser
        tab = await browser.tabs.front()
        if not (form := await forms.look(browser, self.field_labels)).asks_for:
            form = await forms.look(browser, self.field_labels, in_closed_roots=True)
        shown = Shown() if browser.prompts.blocks(tab) else await reading.read(browser, tab)
        answer, is_new = self.answers.of_page(tab)
        complaint = shown.complaint(self._old_texts, offers_sign_out=form.offers_sign_out)
        sign = self._sign() or self.check_sign
        address, labels = without_query(tab.url), self._new_labels(shown)
        page = Page(
            address=tab.url,
            status=NO_ANSWER if browser.network.proxy.failure(tab.url) else answer.status,
            is_loaded_anew=is_new and not answer.is_a_form,
            answers_a_form=is_new and answer.is_a_form,
            is_empty=not shown.lines and not form.obstacle,
            asks_for=frozenset(form.asks_for),
            form_origin=form.frame.origin if form.frame else "",
            obstacle=form.obstacle,
            password_fields=tuple((name, label) for name, label in shown.password_fields),
            lacks_password=shown.lacks_password,
            offers_sign_in=shown.offers_sign_in(tab.url, self._form_addresses),
            offers_sign_out=form.offers_sign_out,
            is_on_the_way=reading.is_on_the_way(tab.url),
            complaint=complaint,
            shows_sign=bool(sign and await shows_sign(tab, browser.probe, self._secrets().clean_url, sign)),
            looks_as_confirmed=any(looks.resembles(each, address, labels, complaint) for each in self.confirmed_looks),
        )
        return Sight(form, shown, page)

    def _new_labels(self, shown: Shown) -> list[str]:
        landmarks = [*shown.headings, *shown.labels]
        new_landmarks = [each for each in landmarks if each not in self._old_texts]
        return new_landmarks or [each for each in shown.lines if each not in self._old_texts]

    def _note_asking(self, sight: Sight, *, is_first: bool) -> None:
        """The first address has led to this page by itself if it `is_first`."""
        page = sight.page
        if not self._seen.asking_address and page.asks_for_a_login and not page.answers_a_form:
            address = self.first_address if is_first else page.address
            if not reading.signs_out(address):
                self._seen = dataclasses.replace(self._seen, asking_address=address)

    def _note_form(self, sight: Sight, roles: Collection[str]) -> None:
        self._form_addresses.add(sight.page.address)
        # A form that has come back with a complaint must not make the same complaint look old the next time.
        if not sight.page.complaint or not self._old_texts or "code" in roles:
            self._old_texts |= sight.shown.texts
        if "password" in roles or not (self._seen.form and "password" in self._seen.form.asks_for):
            self._seen = dataclasses.replace(self._seen, form=sight.page)

    def _begin_step(self, roles: Collection[str], place: str, is_code_stored: bool) -> None:
        earlier = [each for each in self._seen.sent if each[0] not in roles]
        sent = (*earlier, *((role, place) for role in roles))
        self._seen = dataclasses.replace(self._seen, sent=sent, is_code_stored=is_code_stored, left_a_field_empty=False)
        self.step_began = time.monotonic()
        self.answers.begin_step(place)

    def _moment(self, sight: Sight) -> object:
        return self.step_began, sight.page

    def _quiet_for_a_verdict(self, sight: Sight) -> float:
        verdict = self.judge(sight)
        if verdict.outcome is Outcome.SIGNED_IN:
            return QUIET_IF_SIGNED_IN if verdict.is_plain else self._quiet_for_no_form
        return (
            QUIET_IF_LIKELY if verdict.is_plain or (verdict.wants and judging.is_calm(sight.page)) else QUIET_IF_STUCK
        )

    @property
    def _quiet_for_no_form(self) -> float:
        """A site that was slow to draw its form may be as slow again."""
        return QUIET_IF_LIKELY + 1.5 * self._form_delay

    async def _believed(self, quiet_for: Callable[[Sight], float]) -> Sight:
        browser, requests, began = self._browser, self._browser.requests, time.monotonic()
        while True:
            await asyncio.sleep(SLOW_LOOK_SECONDS if requests.quiet_for > 2 * QUIET_IF_LIKELY else LOOK_SECONDS)
            waited, tab = time.monotonic() - began, await browser.tabs.front()
            is_blocked = browser.prompts.blocks(tab)
            if not is_blocked and requests.quiet_for < QUIET_FOR_A_NEW_FORM and waited < PATIENCE:
                continue
            document, sight = tab.documents, await self.look()
            if is_blocked or waited > LONGEST_PATIENCE:
                return sight
            needed = quiet_for(sight)
            is_believed = requests.quiet_for >= needed or (waited > PATIENCE and needed != QUIET_IF_STUCK)
            if is_believed and tab is browser.tabs.active and tab.documents == document and not tab.incomplete:
                return sight

    async def _gather(self, evidence: Evidence, sight: Sight) -> None:
        tab, self._evidence_is_for = await self._browser.tabs.front(), self._moment(sight)
        if evidence is Evidence.STRANGER:
            self._seen = dataclasses.replace(self._seen, turns_strangers_away=await self._turns_strangers_away(tab))
            return

        def quiet_for(second: Sight) -> float:
            if not judging.no_longer_asks(second.page):
                return QUIET_IF_LIKELY if second.page.asks_for else QUIET_IF_STUCK
            return QUIET_IF_SIGNED_IN if second.page.offers_sign_out else self._quiet_for_no_form

        second = Page(status=NO_ANSWER)
        async with second_tab(self._browser, tab, self._seen.asking_address) as opened:
            if opened:
                second = (await self._believed(quiet_for)).page
                # The agent is sent to the page that is left in front, so that must be one which can be loaded again.
                is_first_fit = judging.is_calm(sight.page) and not (
                    sight.page.answers_a_form or sight.page.is_on_the_way
                )
                opened.replaces_the_first = judging.no_longer_asks(second) and not is_first_fit
        self._seen = dataclasses.replace(self._seen, second_load=second)

    async def _turns_strangers_away(self, tab: Tab) -> bool:
        top = next((each for each in self._browser.probe.frames(tab) if each.id == tab.id), None)
        if not top or self._secrets().is_in(tab.url):
            return False
        [reply] = await replies_within(top.call("turnsStrangersAway"), timeout=PATIENCE)
        return value_of(reply) is True

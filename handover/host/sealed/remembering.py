"""“Remember this password”: what a sealed browser sent to a site, if the site has accepted it."""

import asyncio
import contextlib
from collections.abc import Collection
from urllib.parse import urlsplit

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.forms import page as forms
from handover.host.page.probe import Frame
from handover.host.page.tabs import Tab
from handover.host.sealed.cleaning import SecretFinder
from handover.host.sealed.sent_forms import SentForm, SentForms, SentLogin
from handover.host.verdict import judging
from handover.host.verdict.witness import Witness
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin, site_of_url
from handover.protocol.host import Json
from handover.protocol.sealing import Outcome, Remembered

LOOK_SECONDS, MOST_LOOKS = 0.3, 30  # at the site's answer to a password
LONGEST_ANSWER, LONGEST_VERDICT = 10, 15  # in seconds
NOT_SENT = "No password was seen to be sent in a sign-in form."
TURNED_DOWN = "The site did not accept it, and the sign-in went on in another way."
UNSEEN = "Before the site’s answer to it was seen, the sign-in went on in another way."
NO_EVIDENCE = "Nothing shows that the site accepted it."


class Remembering:
    def __init__(self, browser: Browser, witness: Witness) -> None:
        self.sent = SentForms()
        self._seems_turned_down: bool | None = None  # by the site's answer, once that has been seen
        self._browser, self._witness = browser, witness
        self._unsure: SentForm | None = None
        self._watching: asyncio.Task[None] | None = None
        self._looking_late = BackgroundTasks()
        self._background = BackgroundTasks()
        browser.on_close(self._background.stop)
        browser.on_close(self._looking_late.stop)
        browser.probe.on_document.append(self._prepare)
        browser.probe.on("form_sent", self._reported)
        browser.requests.on_request.append(self._requested)
        browser.tabs.on_persons_input.append(self._person_goes_on)

    async def at_done(self, first_site: str) -> tuple[Remembered | None, str]:
        """What to store, or else why there is nothing. `first_site` is the one that the agent asked about."""
        if not (login := self.sent.login):
            return None, NOT_SENT
        self._stop_watching()
        await self._looking_late.finish()
        if why := login.fault or await self._doubt():
            return None, why
        front = origin((await self._browser.tabs.front()).url)
        # A stored password may be a vault's, and is not for whoever helps it along to make a credential of.
        password = "" if self._browser.secrets.is_stored(login.form.password) else login.form.password
        name = name_of_site(front, first_site, login.origins)
        return Remembered(name, login.origins, login.username, password, login.fields), ""

    async def _doubt(self) -> str:
        with contextlib.suppress(CdpError, TimeoutError):
            async with asyncio.timeout(LONGEST_VERDICT):
                verdict = await self._witness.verdict()
            if verdict.outcome is not Outcome.UNCONFIRMED:
                return "" if verdict.outcome is Outcome.SIGNED_IN else verdict.why
        return NO_EVIDENCE

    def _prepare(self, frame: Frame) -> None:
        frame.load(forms.SCRIPT)
        frame.call("reportSending")

    def _reported(self, frame: Frame, report: Json) -> None:
        is_sure = report.pop("is_sure")
        self._unsure = SentForm(frame.origin, origin(frame.tab.url), **report)
        if is_sure:
            self._add(self._unsure)

    def _requested(self, event: Json) -> None:
        """What was pressed is not known as the form's button, so only a request with its password has sent it."""
        if form := self._unsure:
            text = f"{event['request']['url']}\n{event['request'].get('postData', '')}"
            if SecretFinder({form.password}, "").is_in(text):
                self._add(form)

    def _add(self, form: SentForm) -> None:
        self._unsure = None
        self._stop_watching()
        if self.sent.add(form) and (login := self.sent.login) and not self._browser.secrets.is_stored(form.password):
            self._watching = self._background.start(self._watch_answer(login))

    async def _watch_answer(self, login: SentLogin) -> None:
        """Somebody whose password is refused may get in by a link or a provider, and Done would see only that."""
        self._browser.requests.note_activity()
        for _ in range(MOST_LOOKS):
            await self._browser.requests.until_quiet_for(LOOK_SECONDS, at_most=LONGEST_ANSWER)
            self._seems_turned_down = await self._is_turned_down(login)
            await asyncio.sleep(LOOK_SECONDS)

    async def _is_turned_down(self, login: SentLogin) -> bool:
        try:
            sight = await self._witness.look()
        except CdpError:
            return False
        page, outcome = sight.page, self._witness.judge(sight).outcome
        is_error = not judging.is_served(page) or (outcome is Outcome.UNCONFIRMED and page.complaint)
        is_asked_again = login.form.is_new and (page.obstacle == "new_password" or page.password_fields[1:])
        return bool(outcome is Outcome.REFUSED or is_error or is_asked_again)

    def _person_goes_on(self) -> None:
        """Until now, the page might still have moved on by itself."""
        login, tab = self.sent.login, self._browser.tabs.active
        is_answered = self._witness.answers.to_the_form or self._browser.requests.quiet_for
        if not (self._watching and login and tab and is_answered) or tab.departing or tab.incomplete:
            return
        if self._seems_turned_down:
            login.fault = TURNED_DOWN
        elif self._seems_turned_down is None:
            self._looking_late.start(self._look_late(login, tab, tab.documents))
        self._stop_watching()

    async def _look_late(self, login: SentLogin, tab: Tab, document: int) -> None:
        """They have been quicker than the watch, and may leave the site's answer before anything is known of it."""
        if await self._is_turned_down(login):
            login.fault = TURNED_DOWN
        elif tab.departing or tab.documents != document:
            login.fault = UNSEEN

    def _stop_watching(self) -> None:
        if self._watching:
            self._watching.cancel()
        self._watching, self._seems_turned_down = None, None


def name_of_site(last_origin: str, first_site: str, password_origins: Collection[str]) -> str:
    """An identity provider sends people back to the site, so a sign-in ends there unless it has stopped short."""
    last_site = site_of_url(last_origin)
    is_at_the_provider = last_site != first_site and last_site in map(site_of_url, password_origins)
    return first_site if first_site and is_at_the_provider else urlsplit(last_origin).hostname or first_site

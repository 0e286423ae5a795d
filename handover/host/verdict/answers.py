"""How a site has answered: the status of each tab's page, and of the request that took a form to it."""

from collections.abc import Callable
from dataclasses import dataclass

from handover.host.browser import Browser
from handover.host.cdp import Session
from handover.host.page.tabs import Tab
from handover.host.verdict.observed import NO_ANSWER
from handover.protocol.addresses import site_of_url
from handover.protocol.host import Json


@dataclass
class Answer:
    id: str
    is_a_form: bool
    step: int  # in which it was asked for
    status: int = 0


class Answers:
    def __init__(self, browser: Browser, holds_a_secret: Callable[[str], bool]) -> None:
        self.has_sent = False  # anything at all, in this step
        self._tabs, self._holds_a_secret = browser.tabs, holds_a_secret
        self._step, self._site = 0, ""
        self._coming: dict[str, Answer] = {}  # by the id of the tab
        self._pages: dict[str, Answer] = {}
        self._form: Answer | None = None
        self._has_moved_on = False  # to another document, in this step
        browser.requests.on_request.append(self._began)
        browser.pipe.on("Network.webSocketFrameSent", self._sent_by_socket)
        browser.pipe.on("Network.responseReceived", lambda _, event: self._ended(event, event["response"]["status"]))
        browser.pipe.on("Network.loadingFailed", self._failed)
        browser.pipe.on("Page.frameNavigated", self._navigated)

    def begin_step(self, form_origin: str) -> None:
        """Something is being typed in a form there."""
        self._step, self._site = self._step + 1, site_of_url(form_origin)
        self.has_sent, self._form, self._has_moved_on = False, None, False

    @property
    def to_the_form(self) -> int:
        return self._form.status if self._form else 0

    @property
    def is_form_unanswered(self) -> bool:
        """Whether the form's request has neither a status nor a failure, as when a rule has stopped it."""
        return self._form is not None and not self._form.status

    def of_page(self, tab: Tab) -> tuple[Answer, bool]:
        """Also whether it has come since the step began."""
        answer = self._pages.get(tab.id) or Answer("", is_a_form=False, step=-1)
        return answer, answer.step == self._step

    def _began(self, event: Json) -> None:
        request, is_a_page = event["request"], event["type"] == "Document"
        if "redirectResponse" in event:
            self._ended(event, event["redirectResponse"]["status"])
        is_a_post = request["method"] != "GET"
        may_be_the_form = bool(self._site) and not self._has_moved_on and (is_a_post or "redirectResponse" not in event)
        has_secret = may_be_the_form and self._holds_a_secret(f"{request['url']}\n{request.get('postData', '')}")
        answer = Answer(event["requestId"], is_a_post or has_secret, self._step)
        if is_a_page and self._tabs.get(event["frameId"]):
            self._coming[event["frameId"]] = answer
        self.has_sent |= is_a_page or is_a_post or has_secret
        # It is the last request that holds the password or, since a page may hash that, the first post to the site.
        if has_secret or (is_a_post and not self._form and site_of_url(request["url"]) == self._site):
            self._form = answer

    def _sent_by_socket(self, *_: object) -> None:
        self.has_sent = True

    def _ended(self, event: Json, status: int) -> None:
        for answer in (self._form, *self._coming.values()):
            if answer and answer.id == event["requestId"] and not answer.status:
                answer.status = status

    def _failed(self, _: Session, event: Json) -> None:
        if not event.get("canceled"):
            self._ended(event, NO_ANSWER)

    def _navigated(self, _: Session, event: Json) -> None:
        if answer := self._coming.pop(event["frame"]["id"], None):
            self._pages[event["frame"]["id"]], self._has_moved_on = answer, True

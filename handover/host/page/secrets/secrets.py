"""What people typed in this browser, held in memory only so that it can be kept out of what agents read.

No tool may tell a right guess at a secret from a wrong one. Three rules see to that:

1. The tools see a page in which the secrets are hidden already, so a selector has nothing to compare a guess with
   (`secrets/copies.js`). A secret can be neither edited nor copied in part (`secrets/guarding.js`).
2. Text that the agent gives to a page is shown back as it is, even if it is a secret. From then on that secret is
   hidden only in the places that held it before (`note_given`).
3. A secret is looked for only on the sites that it was typed on or has led to. Any other may be the agent's own.
"""

import asyncio
import json
import math
import time
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from handover.host.cdp import Session, replies_within
from handover.host.page.closed_roots import ClosedRoots
from handover.host.page.probe import WORLD, Frame, Probe, value_of
from handover.host.page.prompts.prompts import Prompts
from handover.host.page.secrets import given, masking, wiping
from handover.host.page.tabs import Tab
from handover.protocol.addresses import host_of, origin, site_of_host, without_query
from handover.protocol.errors import Problem
from handover.protocol.host import Json, Lease

MAX_REMEMBERED = 500
COVERING_SECONDS = 5
NOT_COVERED = (
    "A page in which a secret was typed does not respond, so the secret could not be covered and nothing was read."
    " Answer its dialog, wait with wait_for, or leave it with navigate."
)


def site_of(url: str) -> str:
    return site_of_host(host_of(place)) if (place := origin(url)) else ""


@dataclass
class Secret:
    value: str = field(repr=False)
    origin: str
    # A password, code or card number is hidden wherever it shows. Other typing, such as a user
    # name, is hidden in its field and in URLs: pages repeat it as ordinary content.
    credential: bool
    other_sites: set[str] = field(default_factory=set)  # around its frame, or that its tab went on to
    followed_tab: Tab | None = None  # until the agent sends that tab somewhere itself
    typed_at: float = field(default_factory=time.monotonic)
    given_at: float = math.inf  # when the agent itself gave it to a page

    def may_be_on(self, page: str) -> bool:
        return site_of(page) in ("", site_of(self.origin), *self.other_sites)


class Secrets:
    def __init__(self, probe: Probe, prompts: Prompts, closed_roots: ClosedRoots) -> None:
        self._closed_roots = closed_roots
        self._probe = probe
        self._tabs = probe.tabs
        self._prompts = prompts
        self._hold: Lease | None = None
        self._secrets: dict[object, Secret] = {}
        self._stored: list[Secret] = []  # of a credential that the host has typed
        self._given = given.GivenTexts()
        self._frozen: dict[Tab, dict[str, str]] = {}  # how each tab's address and title go on being shown
        self._parameters: dict[str, set[str]] = {}  # the names of secret fields, by where their form is sent
        self._typed_in: set[Frame] = set()
        self._handed_back_at = 0.0
        self._copied = False
        probe.on("typed", self._typed)
        probe.on("given", lambda _, report: self.note_given(report["text"]))
        probe.on("copied", self._clipboard_used)
        probe.on("clipboard", self._clipboard_used)
        probe.on_world.append(lambda frame, context: self._tell(frame, [context]) if self else None)
        self._tabs.on_visit.append(self._visited)

    def __bool__(self) -> bool:
        return bool(self._secrets or self._stored)

    @property
    def has_stored(self) -> bool:
        return bool(self._stored)

    def is_stored(self, value: str) -> bool:
        return any(secret.value == value for secret in self._stored)

    # What is secret

    def remember(self, key: object, secret: Secret) -> None:
        keep_latest(self._secrets, key, secret if secret.value else None)
        for frame in self._probe.frames():
            if is_on_site_of(secret.origin, frame):
                self._tell(frame, self._probe.contexts(frame))

    def keep_from_people(self, value: str, origins: Collection[str]) -> None:
        """Call this before the host types a stored secret. Whoever then watches or drives cannot read it."""

        def veil_new_documents(session: Session) -> None:
            session.send("Page.addScriptToEvaluateOnNewDocument", source="probe.veil()", worldName=WORLD)

        if not self._stored:
            self._tabs.on_session.append(veil_new_documents)
            for target in self._tabs.targets():
                veil_new_documents(target.session)
        self._stored += [Secret(value, place, credential=True) for place in origins]
        self._tell_frames()

    def note_given(self, text: str, *, is_address: bool = False) -> None:
        """Call this before the agent's text reaches a page."""
        self._given.add(text := given.readings(text))
        self._stop_looking_for(self._secrets.values(), if_in=text)
        for secret in self._secrets.values() if is_address else ():
            if secret.followed_tab is self._tabs.active:
                secret.followed_tab = None

    # Masking

    def in_text(self, text: str, *, page: str | None = None, at: float | None = None) -> str:
        """For the agent. `page` is the address that the text is from, and `at` its time, if not the front tab's now."""
        return masking.mask_text(text, credentials_among(self._looked_for(page, at)))

    def in_url(self, url: str, *, page: str | None = None, at: float | None = None) -> str:
        """`in_text` for an address, or for a text that may have one in it, such as a title."""
        if not self:
            return url
        if page is None and (tab := self._tab_showing(url)):
            if (shown := self._frozen.get(tab, {}).get(url)) is not None:
                return shown
            page = self._address_of(tab)
        for action, names in self._parameters.items():
            # The title of a page that has none is its address without the scheme.
            if f"{action.partition('://')[2]}?" in url:
                url = masking.mask_named_parameters(url, names)
        secrets = self._looked_for(page, at)
        url = masking.mask_parameters(url, {secret.value for secret in secrets})
        return masking.mask_text(url, credentials_among(secrets))

    def everywhere_in(self, text: str) -> str:
        """For text that no tool returns. It is masked wherever it is from, and whatever the agent has guessed."""
        return masking.mask_text(text, credentials_among([*self._secrets.values(), *self._stored]))

    def in_json(self, text: str) -> str:
        """For a CDP client, which could read any field anyway."""
        return masking.mask_json(text, credentials_among(self._secrets.values())) if self._secrets else text

    def masker(self) -> Callable[[str], str]:
        """`in_text` as of now, for use in another thread."""
        return masking.masker(credentials_among(self._looked_for(None, None)))

    def typed_on(self, frame: Frame) -> list[str]:
        """The secrets to look for in this frame: those that were typed on its site.

        No others are sent to it, so none enters another site's process.
        """
        secrets = self._stored or [each for each in self._secrets.values() if each.given_at == math.inf]
        return masking.long_enough(credentials_among(each for each in secrets if is_on_site_of(each.origin, frame)))

    # Holds

    def begin_hold(self, lease: Lease) -> None:
        is_new, self._hold = self._hold is None or self._hold.holder != lease.holder, lease
        if is_new:
            self._freeze()  # What the pages have said until now is no copy of what the person will type.
            for frame in self._probe.frames():
                frame.call("beginHold")
            self._tell_frames()

    async def end_hold(self) -> None:
        if self._copied:  # Empty the clipboard, or the agent could paste what the person copied.
            self._empty_clipboard()
        if self._hold:
            await self._closed_roots.finish()  # The person may have just typed in one that is still being looked for.
            # A frame's reports of typing come before its answer.
            ending = {frame: frame.call("endHold", self._hold.hold.secret_typing) for frame in self._probe.frames()}
            await self._within_a_moment(list(ending.values()))
            self._hold = None
            new = [each for each in self._secrets.values() if each.typed_at > self._handed_back_at]
            self._stop_looking_for(new, if_in=str(self._given))
            self._handed_back_at = time.monotonic()
            self._tell_frames()
            # A silent frame does this when it wakes, and no tool reads it or takes its picture before then.
            covering = {frame: frame.call("conceal", self.typed_on(frame), True) for frame in ending}
            await self._within_a_moment([reply for frame, reply in covering.items() if ending[frame].done()])
        self._copied = False

    def guard_history(self) -> None:
        """Note which frames still hold a secret. If their form is sent later, the history is dropped again."""

        def answered(frame: Frame, reply: asyncio.Future[Json]) -> None:
            if not reply.exception() and value_of(reply.result()) is False:
                frame.tab.private_frames.discard(frame.id)

        for frame in self._probe.frames():
            frame.tab.private_frames.add(frame.id)
            reply = frame.call("holdsSecret", bool(self._hold and self._hold.hold.secret_typing))
            reply.add_done_callback(partial(answered, frame))

    async def wipe(self) -> None:
        await wiping.wipe(self._probe, self._prompts, self.may_show_in)

    # Covering

    def may_show_in(self, frame: Frame) -> bool:
        return frame in self._typed_in or bool(self.typed_on(frame))

    async def conceal(self, *, text: bool, tab: Tab | None = None, skipping: Collection[str] = ()) -> None:
        """Cover the secret fields in this tab, or in all. With `text`, also any other text that repeats a secret.

        It raises a Problem if a frame that may show a secret has not done so. `skipping` has the ids of frames that
        will not be read.
        """
        covered: set[Frame] = set()
        deadline = time.monotonic() + COVERING_SECONDS

        def uncovered() -> list[Frame]:
            return [frame for frame in self._probe.frames(tab) if frame not in covered and frame.id not in skipping]

        # A new document may take the place of one that was asked, and is then asked in its turn.
        while True:
            replies = {frame: frame.call("conceal", self.typed_on(frame), text) for frame in uncovered()}
            await self._within_a_moment(list(replies.values()))
            needed = {frame: reply for frame, reply in replies.items() if self.may_show_in(frame)}
            patience = min(1 if self._prompts.dialog_open else COVERING_SECONDS, max(0, deadline - time.monotonic()))
            answers = await replies_within(*needed.values(), timeout=patience)
            covered |= {frame for frame, answer in zip(needed, answers, strict=True) if value_of(answer) is True}
            if not (missing := [frame for frame in uncovered() if self.may_show_in(frame)]):
                return
            if not patience or any(frame in needed for frame in missing):
                raise Problem("tool_failed", NOT_COVERED)

    async def _within_a_moment(self, replies: list[asyncio.Future[Json]]) -> None:
        if not self._prompts.dialog_open:  # A dialog stops a page's scripts.
            await replies_within(*replies)

    # Which secrets are looked for

    def _looked_for(self, page: str | None, at: float | None) -> list[Secret]:
        if page is None:
            page = self._address_of(self._tabs.active) if self._tabs.active else ""
        at = time.monotonic() if at is None else at
        return [each for each in self._secrets.values() if at < each.given_at and each.may_be_on(page)] + self._stored

    def _tab_showing(self, text: str) -> Tab | None:
        tabs = sorted(self._tabs, key=lambda tab: tab is not self._tabs.active)
        return next((tab for tab in tabs if text in (tab.url, tab.title, without_query(tab.url))), None)

    def _address_of(self, tab: Tab) -> str:
        """A blank tab belongs to the page that opened it."""
        tops = (frame.origin for frame in self._probe.frames(tab) if frame.id == tab.id)
        return tab.url if origin(tab.url) else next(tops, "")

    def _stop_looking_for(self, secrets: Iterable[Secret], *, if_in: str) -> None:
        if guessed := [each for each in secrets if each.given_at == math.inf and given.mentions(if_in, each.value)]:
            self._freeze()
            for secret in guessed:
                secret.given_at = time.monotonic()
            self._tell_frames()

    def _freeze(self) -> None:
        """Have everything go on being shown as it is now, until its page changes it."""
        self._frozen = {tab: {text: self.in_url(text) for text in (tab.url, tab.title)} for tab in self._tabs}
        for frame in self._probe.frames():
            for context in self._probe.contexts(frame):
                frame.session.send("Runtime.evaluate", expression="freezeSecrets()", contextId=context)

    def _tell_frames(self) -> None:
        for frame in self._probe.frames() if self or self._typed_in else ():
            self._tell(frame, self._probe.contexts(frame))

    def _tell(self, frame: Frame, contexts: list[int]) -> None:
        known = {
            "patterns": masking.patterns_for(self.typed_on(frame)),
            "is_guarded": self._hold is None or self.has_stored,
            "is_stored": self.has_stored,
        }
        for context in contexts:
            frame.session.send("Runtime.evaluate", expression=f"setSecrets({json.dumps(known)})", contextId=context)

    # What the pages report

    def _visited(self, tab: Tab) -> None:
        self._frozen.get(tab, {}).pop(tab.url, None)
        for secret in self._secrets.values():
            if secret.followed_tab and secret.followed_tab.id in (tab.id, tab.opener):
                secret.other_sites.add(site_of(tab.url))

    def _empty_clipboard(self) -> None:
        for frame in self._probe.frames():
            if frame.id == frame.tab.id:
                frame.evaluate("probe.emptyClipboard()", as_gesture=True)

    def _clipboard_used(self, frame: Frame, report: Json) -> None:
        self._copied = self._hold is not None
        if self:
            frame.evaluate("probe.dropCopiedSecret()", as_gesture=True)

    def _typed(self, frame: Frame, report: Json) -> None:
        # A busy page may get to the person's last keys only after the hold has ended.
        is_persons = self._hold is not None or report["in_hold"]
        if not is_persons or not (report["credential"] or (self._hold and self._hold.hold.secret_typing)):
            return
        self._typed_in = self._typed_in.intersection(self._probe.frames()) | {frame}
        if sent_as := report.get("sent_as"):
            names = self._parameters.get(sent_as["action"], set()) | {sent_as["name"]}
            keep_latest(self._parameters, sent_as["action"], names)
        key = (frame.session.id, frame.context, frame.tab.documents, report["field"])
        around = {site_of(frame.tab.url)}
        self.remember(key, Secret(report["value"], frame.origin, report["credential"], around, frame.tab))


def keep_latest(kept: dict[Any, Any], key: object, value: object | None) -> None:
    kept.pop(key, None)
    if value is not None:
        kept[key] = value
    if len(kept) > MAX_REMEMBERED:
        del kept[next(iter(kept))]


def is_on_site_of(place: str, frame: Frame) -> bool:
    return place == frame.origin or site_of(place) == site_of(frame.origin) != ""


def credentials_among(secrets: Iterable[Secret]) -> set[str]:
    return {secret.value for secret in secrets if secret.credential}

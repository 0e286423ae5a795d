"""A sealed browser: a fresh Chromium that has the agent's cookies and address, and nothing else of the agent's.

Its pages run in a browser context that exists only in memory. So no history, cookie or storage reaches the disk, even
if a site copies the password there and the host is then killed. Neither Playwright nor a CDP client is attached.
"""

import asyncio
import contextlib
import time
from collections import deque
from collections.abc import Callable

from handover.host.browser import Browser
from handover.host.cdp import CdpError
from handover.host.forms import page as forms
from handover.host.lending.arrivals import Start
from handover.host.lending.choice import Lending, Visit
from handover.host.login.cookies import Cookies, read_cookies
from handover.host.login.journal import Journal
from handover.host.login.storage_page import StoragePage
from handover.host.login.web_storage import WebStorage
from handover.host.page.probe import Frame
from handover.host.sealed.cleaning import SecretFinder
from handover.host.sealed.letterbox import Letterbox
from handover.host.sealed.remembering import Remembering
from handover.host.sealed.trust import Trust
from handover.host.sealed.typed import Typed
from handover.host.space_files import attach_files
from handover.host.verdict.doubt import Doubt
from handover.host.verdict.witness import Witness
from handover.host.viewer.browser_view import BrowserView
from handover.protocol.addresses import origin, site_of_url, without_query
from handover.protocol.host import Json, Lease, Observer
from handover.protocol.logins.entries import Login, is_credential, key_of, kind_of, site_of
from handover.protocol.sealing import Lent

MOST_ORIGINS = 10  # whose databases are read: the latest ones
MOST_RECORDS = {"records": 5000, "characters": 5_000_000}  # of one origin
KINDS = {"cookie": "a cookie", "local": "a stored item", "session": "a stored item", "record": "a stored item"}


class SealedBrowser:
    sites: Visit

    def __init__(self, browser: Browser, lease: Lease, observer: Observer, spaces_lease: Callable[[], Lease]) -> None:
        """`lease` is the latest that is for this sign-in. The space may have a newer one when a file is stored."""
        self.browser, self.lease = browser, lease
        self.typed = Typed()
        self.letterbox = Letterbox()
        self.files, _ = attach_files(browser, observer, spaces_lease, is_sealed=True)
        self.trust = Trust(browser.probe, browser.prompts, browser.closed_roots, observer, lambda: self.lease)
        self.lending = Lending(browser.tabs, browser.probe)
        self.witness = Witness(browser, lambda: self.secrets, lambda: self.lease.hold.done_when)
        self.doubt = Doubt(self.witness, observer, lambda: self.lease)
        self.remembering = Remembering(browser, self.witness)
        self.view = SealedView(self)
        browser.on_close(self.view.close)
        self._first_address = ""
        self.used_at: float | None = None
        self._journal, self._storage_page = Journal({}), StoragePage(browser.pipe)
        self._cookies = Cookies(browser.pipe, self._journal)
        self._storage = WebStorage(browser.tabs, self._journal, self._storage_page)
        self._visited: deque[str] = deque(maxlen=200)
        self._sign_in_pages: set[str] = set()
        browser.probe.on("typed", self._typed)
        browser.tabs.on_persons_input.append(self.note_use)
        browser.tabs.on_visit.append(lambda tab: self._visited.append(origin(tab.url)))
        browser.prompts.on_password.append(lambda prompt, text: self.typed.add_secret(prompt, text, prompt.origin))

    @property
    def first_origin(self) -> str:
        return origin(self._first_address)

    async def start(self, agents: Browser, start: Start | None, url: str) -> None:
        browser, pipe = self.browser, self.browser.pipe
        browser.requests.record(False)
        browser.device.passkeys.kept = list(agents.device.passkeys.kept)
        first, url = await browser.tabs.front(), url or await agents.front_url()
        cookies, pipe.context = await asyncio.gather(
            read_cookies(agents.pipe), pipe.root.send("Target.createBrowserContext")
        )
        # With no Playwright to do it, the host makes pages believe that their window has the focus.
        browser.tabs.on_session.append(lambda each: each.send("Emulation.setFocusEmulationEnabled", enabled=True))
        await asyncio.gather(
            browser.playwright.close(),
            self.files.start(),
            *browser.device.permissions.apply(),
            self._storage.restore(Login()),
            self._cookies.restore(list(cookies.values())),
            browser.tabs.open(),
        )
        tab = await browser.tabs.front()
        self.sites = await self.lending.begin(start)
        self.sites.is_a_sign_in = True
        if url.startswith("http"):
            await self.visit(url)
        await asyncio.gather(browser.tabs.close(first), browser.runtime.fit_window(tab))

    async def visit(self, url: str) -> None:
        """Go to its first page, without waiting for that."""
        self._first_address = self.witness.first_address = url
        self._sign_in_pages.add(without_query(url))
        tab = await self.browser.tabs.front()
        await tab.session.send("Page.enable")  # Until it has answered this, a navigation could go unreported.
        tab.session.send("Page.navigate", url=url)
        self.browser.requests.note_activity()

    def follow(self, lease: Lease) -> None:
        self.lending.note_holder(lease.holder)
        self.lease = lease
        self.browser.secrets.begin_hold(lease)
        self.trust.ask_early()

    def note_use(self) -> None:
        self.used_at = time.monotonic()

    @property
    def secrets(self) -> SecretFinder:
        return SecretFinder(self.typed.secrets, self._first_address)

    async def read_login(self) -> tuple[Json, list[str], Lent]:
        """The cleaned login of the lent sites, as `carrying.py` takes it, and what was left out of it, in words."""
        tab = await self.browser.tabs.front()
        # The person may have just typed in a shadow root that is still being looked for.
        await self.browser.closed_roots.finish()
        page, (records, lacking), *_ = await asyncio.gather(
            forms.look(self.browser), self._records(), self._cookies.look(), self._storage.look()
        )
        changed = {change.key: self._journal.entries[change.key] for change in self._journal.changes} | records
        lent = self.sites.lent(site_of_url(tab.url))
        withheld = {site_of(key) for key in changed if is_credential(key, changed[key])} | self.sites.sites
        changed = {key: value for key, value in changed.items() if site_of(key) in lent}
        secrets, url = self.secrets, tab.url
        entries = await asyncio.to_thread(without_secrets, changed, secrets) if self.typed.is_complete else {}
        cleaned_url = secrets.clean_url(url) if self.typed.is_complete else ""
        left_out = {f"{KINDS[kind_of(key)]} that held what was typed" for key in changed.keys() - entries.keys()}
        if origin(url) and cleaned_url != url:
            left_out.add("a part of the address that held what was typed")
        login = {
            "entries": entries,
            "url": cleaned_url,
            "began_at": self.first_origin,  # Hosts and stored shared logins know it by this name.
            "sign_in_pages": [each for each in self._sign_in_pages if not secrets.is_in(each)],
            # If nobody has touched the page, its form may just not have arrived yet.
            "is_unfinished": page.asks_for_a_secret or self.used_at is None,
        }
        return login, sorted(left_out | lacking), Lent(sorted(lent), sorted(withheld - lent), sorted(self.sites.ticked))

    async def _records(self) -> tuple[Json, set[str]]:
        """Every record in IndexedDB, as entries; and in words, what cannot be written anywhere else."""
        entries: Json = {}
        lacking = set()
        for place in list(filter(None, dict.fromkeys(reversed(self._visited))))[:MOST_ORIGINS]:
            try:
                if not await self._has_databases(place):
                    continue
                found = await self._storage_page.call(place, "digestRecords", {}, MOST_RECORDS)
            except (CdpError, TimeoutError):
                lacking.add("a database that could not be read")
                continue
            kept = {id: data for id, data in found["changed"].items() if data is not None}
            entries |= {key_of("record", place, id): data for id, data in kept.items()}
            if len(kept) < len(found["digests"]):
                lacking.add("a key or a large record that the site has bound to the sealed browser")
        return entries, lacking

    async def _has_databases(self, place: str) -> bool:
        """Most origins have none, and asking this way is much quicker than opening a page on them."""
        with contextlib.suppress(CdpError):
            session = (await self.browser.tabs.front()).session
            return bool((await session.send("IndexedDB.requestDatabaseNames", securityOrigin=place))["databaseNames"])
        return True

    def _typed(self, frame: Frame, report: Json) -> None:
        known = len(self.typed.origins)
        is_a_persons = self.lease.holder is not None and report["value"] not in {"", *self.typed.secrets}
        if is_a_persons and report["role"] != "plain":
            self.witness.note_persons_typing(frame, "password" if report["role"] == "password" else "code")
        self.typed.note(frame, report)
        if report["role"] != "plain":
            self._sign_in_pages.add(without_query(frame.tab.url))
        if len(self.typed.origins) > known:
            self.browser.tabs.changed()


def without_secrets(entries: Json, secrets: SecretFinder) -> Json:
    def text_of(key: str, value: Json | str | None) -> str:
        return f"{key}\n{value['value'] if isinstance(value, dict) else value}"

    return {key: value for key, value in entries.items() if not secrets.is_in(text_of(key, value))}


class SealedView(BrowserView):
    """A viewer says that typing is kept from the agent only when it is told so by the browser that gets the keys."""

    def __init__(self, sealed: SealedBrowser) -> None:
        super().__init__(sealed.browser, sealed.files, sealed.lending, sealed.trust)
        self._sealed = sealed

    def describe(self) -> tuple[Json, Json] | None:
        """A form may put a stored password in the address, or a page in a dialog, where the holder would read it."""
        if not (pages := super().describe()) or not self._browser.secrets.has_stored:
            return pages
        page = pages[0]  # The watchers' one has no query, and is masked.
        if prompt := page["prompt"]:
            prompt |= {
                name: self._browser.secrets.in_text(prompt[name]) for name in ("message", "default") & prompt.keys()
            }
        return page, page

    def _tell_holder(self, message: Json) -> None:
        """Nothing is copied out of a browser in which a stored password was typed, since it may be a part of that."""
        if not (self._browser.secrets.has_stored and message["type"] in ("selection", "clipboard")):
            super()._tell_holder(message)

    def describe_seal(self) -> Json:
        return {"origins": self._sealed.typed.origins}

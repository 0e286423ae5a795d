"""The login of one running browser. `protocol/logins/` says what it consists of, and how its changes are saved."""

import asyncio
import contextlib
import hashlib
import time
from typing import Any, cast

from handover.host.browser import Browser
from handover.host.cdp import Session
from handover.host.login.cookies import Cookies
from handover.host.login.databases import Databases
from handover.host.login.journal import Journal
from handover.host.login.renewals import Renewal, Renewals
from handover.host.login.storage_page import TIMEOUT, StoragePage
from handover.host.login.web_storage import WebStorage
from handover.host.page.secrets.secrets import Secret
from handover.host.runtimes.desktop import Desktop
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Json, Lease, Seed
from handover.protocol.logins.entries import Login, content_of, is_credential, key_of, kind_of
from handover.protocol.logins.merging import Change

# Nothing reports a cookie that a script sets, or a write to IndexedDB.
LOOK_SECONDS = 1
# Reading databases takes a while, so a page that keeps writing to them gets this many times as long in between.
DATABASE_REST, LEAST_DATABASE_REST = 20, 5
WORKSPACE = key_of("workspace", "")


class LiveLogin:
    def __init__(self, space: str, browser: Browser, seed: Seed, renewals: Renewals) -> None:
        self.is_checked = seed.is_checked
        self._space, self._browser, self._profile, self._renewals = space, browser, seed.profile, renewals
        self._opened_at = time.time()
        saved = Login(**seed.login)
        self._saved_at, self._removals = saved.changed_at, saved.removals
        self._journal = journal = Journal(saved.entries)
        page = StoragePage(browser.pipe)
        self._cookies, self._storage = Cookies(browser.pipe, journal), WebStorage(browser.tabs, journal, page)
        self._databases = Databases(browser.runtime.folder / "profile", journal, page)
        self._workspace = browser.runtime.workspace if isinstance(browser.runtime, Desktop) else None
        self._packed_workspace = ("", b"")
        self._unread_databases: list[str] = []
        self._databases_rest_until = 0.0
        self._reading_databases = asyncio.Lock()
        self._has_typed_secret = self._people_have_it = False
        self._after_people: asyncio.Task[None] | None = None  # the look at what they left in localStorage
        self._background = BackgroundTasks()
        browser.on_close(self._close)

    @property
    def revision(self) -> int:
        return self._journal.revision

    async def restore(self, parts: dict[str, bytes]) -> None:
        """Put the saved login into the browser, and begin to follow it."""
        browser, login = self._browser, Login(dict(self._journal.entries))
        if in_playwrights_form := login.of_kind("playwright"):  # This empties the browser, so it comes first.
            origins = [
                {"origin": place, "localStorage": [], "indexedDB": data} for (place,), data in in_playwrights_form
            ]
            context = await browser.playwright.context()
            await asyncio.wait_for(context.set_storage_state(cast(Any, {"cookies": [], "origins": origins})), TIMEOUT)
        await self._cookies.restore([cookie for _, cookie in login.of_kind("cookie")])
        await self._databases.restore(login, parts)
        await self._storage.restore(login)
        if self._workspace:
            if packed := login.entries.get(WORKSPACE):
                await asyncio.to_thread(self._workspace.unpack, parts[packed["part"]])
            self._journal.entries[WORKSPACE] = await self._pack_workspace()
        browser.device.passkeys.kept = [passkey for _, passkey in login.of_kind("passkey")]
        for (place, realm), http_login in login.of_kind("http"):
            self._keep_http_login((place, realm), http_login)
        self._begin_to_follow()

    def follow(self, lease: Lease) -> None:
        """Call this as soon as control moves, so that each change is put down to the right turn."""
        self._background.start(self._cookies.look())
        if lease.agent_drives and self._people_have_it:
            self._after_people = self._background.start(self._storage.look(time.time()))
        self._people_have_it = not lease.agent_drives
        self._journal.follow(lease)
        self._browser.device.passkeys.may_enrol = lease.holder is not None

    async def read(self, *, thorough: bool) -> Json:
        """The fields of a `Run`. Of a browser that has died, it has what was seen until then."""
        unread = ["changes past the first 50,000"] if self._journal.overflowed else []
        if not self._browser.pipe.closed.is_set():
            if not await self._cookies.look():
                unread.append("the cookies")
            if thorough:
                await asyncio.gather(self._look_at_storage(), self._look_at_databases())
            if thorough and self._unread_databases:  # The page that read them may have been stopped with the others.
                await self._look_at_databases()
        if thorough and self._workspace:
            if packed := await self._pack_workspace():
                self._journal.record(WORKSPACE, packed)
            else:
                unread.append("the workspace, which is too large")
        # Of an origin's archives, only the newest is still here.
        changes = [
            vars(each)
            for each in self._journal.changes
            if kind_of(each.key) not in ("databases", "workspace") or self.part(each.value["part"]) is not None
        ]
        times = {"opened_at": self._opened_at, "read_at": time.time()}
        about = {"space": self._space, "revision": self.revision, "unread": unread + self._unread_databases}
        return about | times | {"changes": changes, "removals": self._removals}

    @property
    def parts(self) -> dict[str, bytes]:
        workspace = [self._packed_workspace] if self._workspace else []
        return dict([*self._databases.parts.values(), *workspace])

    def part(self, digest: str) -> bytes | None:
        return self.parts.get(digest)

    def offer(self, renewal: Renewal) -> None:
        key, value = renewal.change.key, renewal.change.value
        has_the_old = content_of(key, self._journal.entries.get(key)) == content_of(key, renewal.old)
        if has_the_old and renewal.change.at > self._saved_at.get(key, 0):
            (self._cookies if kind_of(key) == "cookie" else self._storage).adopt(key, value)

    def hold_back(self) -> None:
        self._journal.hold_back()

    @property
    def before_hold(self) -> Login:
        return Login(self._journal.entries_before_hold)

    async def release(self, *, without: set[str]) -> None:
        """A look that began before those sites were put back must not record them afterwards."""
        async with self._reading_databases if without else contextlib.nullcontext():
            self._cookies.expect_write()
            self._storage.note_put_back(without)
            self._databases.note_emptied(without)
            self._journal.release(without=without)

    def note_sign_in(self, entries: Json) -> None:
        """These are about to be written, from a sealed sign-in. They count as a person's doing in their last turn."""
        self._has_typed_secret = True
        self._cookies.expect_write()
        self._storage.expect_write(entries)
        self._journal.record_sign_in(entries)

    def adopt_passkey(self, passkey: Json) -> None:
        if passkey not in self._browser.device.passkeys.kept:
            self._browser.device.passkeys.kept.append(passkey)
            self.note_sign_in({key_of("passkey", passkey["rpId"], passkey["credentialId"]): passkey})

    def _begin_to_follow(self) -> None:
        browser = self._browser
        browser.pipe.on("Network.requestWillBeSent", self._requested)
        browser.pipe.on("Network.responseReceivedExtraInfo", self._answered)
        browser.tabs.on_persons_input.append(self._journal.note_input)
        browser.probe.on("typed", self._typed)
        browser.device.passkeys.on_enrolled.append(self._keep_passkey)
        browser.prompts.before_document = self._storage.before_document
        browser.prompts.keep_http_login = self._keep_http_login
        self._journal.on_change = self._changed
        self._background.every(LOOK_SECONDS, self._cookies.look)
        self._background.every(LOOK_SECONDS, self._look_at_databases_if_due)
        self._renewals.join(self._profile, self)

    async def _close(self) -> None:
        self._renewals.leave(self._profile, self)
        await self._background.stop()
        await self._storage.background.stop()

    async def _look_at_storage(self) -> None:
        if self._after_people:
            await asyncio.wait([self._after_people])
        await self._storage.look()

    async def _look_at_databases_if_due(self) -> None:
        if time.monotonic() > self._databases_rest_until and await self._databases.have_changed():
            await self._look_at_databases()

    async def _look_at_databases(self) -> None:
        async with self._reading_databases:
            began, had_changed = time.monotonic(), await self._databases.have_changed()
            if not had_changed or self._browser.pipe.closed.is_set():
                return
            if (unread := await self._databases.look()) != self._unread_databases:
                self._unread_databases = unread
                self._journal.revision += 1  # The web side should hear of this too.
            rest = max(LEAST_DATABASE_REST, (time.monotonic() - began) * DATABASE_REST)
            self._databases_rest_until = time.monotonic() + rest

    async def _pack_workspace(self) -> Json | None:
        if not self._workspace or (packed := await asyncio.to_thread(self._workspace.pack)) is None:
            return None
        self._packed_workspace = (hashlib.sha256(packed).hexdigest(), packed)
        return {"part": self._packed_workspace[0]}

    def _requested(self, _: Session, event: Json) -> None:
        if event.get("type") in ("Document", "XHR", "Fetch") and event["request"]["url"].startswith("http"):
            is_chosen = "redirectResponse" not in event and (event["type"] == "Document" or event.get("hasUserGesture"))
            self._journal.note_request(event["request"]["method"], event["request"]["url"], is_chosen=bool(is_chosen))

    def _answered(self, _: Session, event: Json) -> None:
        if any(name.lower() == "set-cookie" for name in event["headers"]):
            self._background.start(self._cookies.look())

    def _typed(self, _: object, report: Json) -> None:
        self._has_typed_secret |= bool(report["credential"])

    def _changed(self, change: Change, old: Any) -> None:
        is_renewal = content_of(change.key, old) is not None and not change.removes and not change.signs_out
        # A person who typed a password may have signed in as somebody else, which must not happen to a running job.
        is_sign_in = change.turn and self._has_typed_secret
        if (
            is_renewal
            and not is_sign_in
            and kind_of(change.key) in ("cookie", "local")
            and is_credential(change.key, old)
        ):
            self._renewals.announce(self._profile, self, Renewal(change, old))

    def _keep_passkey(self, passkey: Json) -> None:
        self._journal.record(key_of("passkey", passkey["rpId"], passkey["credentialId"]), passkey)

    def _keep_http_login(self, realm: tuple[str, str], http_login: Json | None) -> None:
        browser = self._browser
        browser.prompts.http_logins.pop(realm, None)
        if http_login:
            browser.prompts.http_logins[realm] = http_login
            browser.secrets.remember(realm, Secret(http_login["password"], realm[0], credential=True))
        self._journal.record(key_of("http", *realm), http_login)

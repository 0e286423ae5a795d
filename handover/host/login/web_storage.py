"""A browser's localStorage and sessionStorage.

Chromium reports each change, so no page's script has to be asked. But a report of localStorage comes late, and is lost
if the page has left by then. So `look` also reads the origins that were last in use.
"""

import asyncio
import contextlib
import json
import logging
import time
from collections import Counter
from collections.abc import Iterable

from handover.host.cdp import CdpError, Session, replies_within
from handover.host.login.journal import Journal
from handover.host.login.storage_page import StoragePage
from handover.host.page.probe import WORLD
from handover.host.page.tabs import Tab, Tabs
from handover.lib.background import BackgroundTasks
from handover.protocol.addresses import origin, site_of_url
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login, key_of

logger = logging.getLogger(__name__)

MOST_ORIGINS = 10  # that one look reads: the latest ones

# sessionStorage belongs to a tab, so each new tab is given it before the origin's first page runs.
SEED = """if (location.origin === %s && window === top && !sessionStorage.length)
  for (const [key, value] of %s) sessionStorage.setItem(key, value);"""
CHANGE = """if (location.origin === %s && window === top)
  for (const [key, value] of %s)
    value === null ? sessionStorage.removeItem(key) : sessionStorage.setItem(key, value);"""


def change_session_storage(tab: Tab, place: str, items: Json) -> asyncio.Future[Json]:
    """Have each of the tab's next pages at that origin begin by setting these items. One that is None is removed.

    The reply is what `Page.removeScriptToEvaluateOnNewDocument` takes to end that.
    """
    source = CHANGE % (json.dumps(place), json.dumps([*items.items()]))
    return tab.session.send("Page.addScriptToEvaluateOnNewDocument", source=source, worldName=WORLD)


class WebStorage:
    def __init__(self, tabs: Tabs, journal: Journal, page: StoragePage) -> None:
        self._tabs, self._journal, self._page = tabs, journal, page
        self.background = BackgroundTasks()
        # The origins whose localStorage the browser lacks, with the task that is writing it if one has begun.
        self._unwritten: dict[str, asyncio.Task[None] | None] = {}
        self._partly_written: set[str] = set()
        self._replaced: Json = {}  # what the browser had before a sealed sign-in's items, by key
        self._put_back: Counter[str] = Counter()  # how often each site was put back to how it had been
        self._in_use: dict[str, None] = {}  # the origins that were used since the last look, the latest last
        self._seeded_origins: set[str] = set()
        self._seeds: dict[tuple[str, str], asyncio.Future[Json]] = {}  # by tab and origin
        for event in ("Added", "Updated", "Removed"):
            tabs.pipe.on(f"DOMStorage.domStorageItem{event}", self._changed)
        tabs.pipe.on("DOMStorage.domStorageItemsCleared", self._changed)

    async def restore(self, login: Login) -> None:
        self._unwritten = {place: None for (place, _), _ in login.of_kind("local")}
        self._seeded_origins = {place for (place, _), _ in login.of_kind("session")}
        self._tabs.on_session.append(self._prepare)
        self._tabs.on_visit.append(self._visited)
        self._tabs.on_visit.append(lambda tab: self._note_use(origin(tab.url)))
        await asyncio.gather(*(self._prepare(target.session) for target in self._tabs.targets()))

    def before_document(self, url: str) -> asyncio.Task[None] | None:
        """An origin's localStorage is written only as its first page is asked for, so unused ones cost nothing."""
        if (place := origin(url)) not in self._unwritten:
            return None
        writing = self._unwritten[place] = self._unwritten[place] or self.background.start(self._write(place))
        return writing

    def adopt(self, key: str, value: str) -> None:
        """Take an item of localStorage from another space, without counting it as this one's change."""
        _, place, name = json.loads(key)
        self._journal.entries[key] = value
        earlier = self._unwritten.get(place)
        if earlier or place not in self._unwritten:
            self._unwritten[place] = self.background.start(self._write(place, {name: value}, after=earlier))

    def expect_write(self, keys: Iterable[str]) -> None:
        """The host is about to write these, so a look that still finds the old values must not go back to them."""
        self._replaced |= {key: self._journal.entries.get(key) for key in keys}

    def note_put_back(self, sites: Iterable[str]) -> None:
        """These were not lent, so a look that has already begun must not record what people had left there."""
        self._put_back.update(sites)

    async def look(self, at: float | None = None) -> None:
        """Record what no report has told of, as changes that were made `at` that time or else now."""
        at = at or time.time()
        for tab in self._tabs:
            self._note_use(origin(tab.url))
        places, self._in_use = list(self._in_use), {}
        await asyncio.gather(*(self._look_in(place, at) for place in places))
        for tab in self._tabs:
            self._note_use(origin(tab.url))

    def _note_use(self, place: str) -> None:
        if place and next(reversed(self._in_use), "") != place:
            others = [each for each in self._in_use if each != place]
            self._in_use = dict.fromkeys([*others, place][-MOST_ORIGINS:])

    def _keys_of(self, kind: str, place: str) -> list[str]:
        start = key_of(kind, place)[:-1] + ","
        return [key for key in self._journal.entries if key.startswith(start)]

    async def _look_in(self, place: str, at: float) -> None:
        if place in self._unwritten or place in self._partly_written:
            return  # What the browser lacks there was not removed by the site.
        before = {key: self._journal.entries[key] for key in self._keys_of("local", place)}
        put_back = self._put_back[site := site_of_url(place)]
        with contextlib.suppress(CdpError, TimeoutError):  # The reports stand.
            found = {key_of("local", place, name): value for name, value in await self._read(place)}
            if self._put_back[site] != put_back:
                return
            for key in found.keys() | before.keys():
                is_reported = self._journal.entries.get(key) != before.get(key)  # That may be newer than this.
                is_replaced = key in self._replaced and self._replaced[key] == found.get(key)
                if not is_reported and not is_replaced:
                    self._journal.record(key, found.get(key), at)

    async def _read(self, place: str) -> list[list[str]]:
        """A tab that is there answers sooner than a new page, and knows of its changes that are still on their way."""
        if tab := next((each for each in self._tabs if origin(each.url) == place), None):
            storage = {"storageKey": f"{place}/", "isLocalStorage": True}
            [reply] = await replies_within(tab.session.send("DOMStorage.getDOMStorageItems", storageId=storage))
            if reply:
                return list(reply["entries"])
        return list(await self._page.call(place, "readLocalStorage"))

    async def _write(self, place: str, items: Json | None = None, after: asyncio.Task[None] | None = None) -> None:
        if after:
            await asyncio.wait([after])
        if items is None:
            saved = Login(self._journal.entries).of_kind("local")
            items = {name: value for (where, name), value in saved if where == place and value is not None}
        try:
            await self._page.write_local_storage(place, items)
        except (CdpError, TimeoutError):
            self._partly_written.add(place)
            logger.warning("A browser did not take the saved localStorage of %s", place)
        if self._unwritten.get(place) is asyncio.current_task():
            del self._unwritten[place]

    def _prepare(self, session: Session) -> asyncio.Future[Json]:
        if (target := self._tabs.target(session)) and target.parent is None:
            now = Login(self._journal.entries).of_kind("session") if self._seeded_origins else []
            for place in self._seeded_origins:
                items = [(name, value) for (where, name), value in now if where == place and value is not None]
                source = SEED % (json.dumps(place), json.dumps(items))
                adding = session.send("Page.addScriptToEvaluateOnNewDocument", source=source, worldName=WORLD)
                self._seeds[target.id, place] = adding
        return session.send("DOMStorage.enable")

    def _visited(self, tab: Tab) -> None:
        """A tab is given an origin's items only once, or they would come back after the site had cleared them."""

        def remove(adding: asyncio.Future[Json]) -> None:
            if not adding.exception():
                tab.session.send("Page.removeScriptToEvaluateOnNewDocument", **adding.result())

        if adding := self._seeds.pop((tab.id, origin(tab.url)), None):
            adding.add_done_callback(remove)

    def _changed(self, _: Session, event: Json) -> None:
        storage = event["storageId"]
        # What a frame stores inside another site has a ^ in its key. That is apart from its own site's, and not kept.
        if "^" in storage["storageKey"] or not (place := origin(storage["storageKey"])):
            return
        kind = "local" if storage["isLocalStorage"] else "session"
        self._note_use(place)
        if "key" in event:
            self._journal.record(key_of(kind, place, event["key"]), event.get("newValue"))
        else:
            for each in self._keys_of(kind, place):
                self._journal.record(each, None)

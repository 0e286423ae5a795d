"""A browser's IndexedDB.

It is kept as Chromium's own files, one archive for each origin. Only those hold a key that may not be exported, and
they are quick to put back however large they are. But the files change even when a database is merely opened, and two
sets of them cannot be merged. So an archive also has a digest of each record, which shows what really changed, and
the changed records are entries of their own. Those that a login's archive lacks are written when it is opened.
"""

import asyncio
import contextlib
import hashlib
import io
import json
import re
import stat
import zipfile
from pathlib import Path
from urllib.parse import urlsplit

from handover.host.cdp import CdpError
from handover.host.login.journal import Journal
from handover.host.login.storage_page import StoragePage
from handover.lib.untrusted_folder import UntrustedFolder
from handover.protocol import limits
from handover.protocol.addresses import site_of_url
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login, key_of

FOLDER = "Default/IndexedDB"
# An origin's files are in folders such as https_example.com_0.indexeddb.leveldb. Port 0 is the scheme's own.
ORIGINS_FOLDER = re.compile(r"(https?)_([^/]+?)_(\d+)(\.indexeddb\.\w+)?/")
DIGESTS = "digests.json"
# Past these, a space's changes to an origin are saved only in its files.
MOST_CHANGED = {"records": 500, "characters": 1_000_000}
ATTEMPTS = 3

Listing = dict[str, tuple[int, int]]  # each file's size and time, by its path


class Databases:
    def __init__(self, profile_folder: Path, journal: Journal, page: StoragePage) -> None:
        self.parts: dict[str, tuple[str, bytes]] = {}  # the newest archive of each changed origin, with its digest
        self._profile, self._journal, self._page = UntrustedFolder(profile_folder), journal, page
        self._digests: dict[str, dict[str, str]] = {}  # by origin and record
        self._listings: dict[str, Listing] = {}  # as each origin's files were when it was last read

    async def restore(self, login: Login, parts: dict[str, bytes]) -> None:
        """Chromium opens an origin's files only when a page first uses them, so it may be running already."""
        for (place,), value in login.of_kind("databases"):
            self._digests[place] = await asyncio.to_thread(self._unpack, parts[value["part"]])
        lacking: dict[str, Json] = {place: {} for (place,), _ in login.of_kind("playwright")}
        for (place, *names), record in login.of_kind("record"):
            is_writable = record["data"] is not None or record["digest"] is None
            if is_writable and self._digests.get(place, {}).get(id_of(names)) != record["digest"]:
                lacking.setdefault(place, {})[id_of(names)] = record["data"]
        for place, records in lacking.items():
            await self._page.write_records(place, records)
            self._digests[place] = (await self._page.call(place, "digestRecords", {}, {"records": 0}))["digests"]
        self._listings = await asyncio.to_thread(self._list)

    def note_emptied(self, sites: set[str]) -> None:
        """The host has removed these sites' databases. That is no change of the site's, so what is saved stays."""
        for place in [place for place in self._digests if site_of_url(place) in sites]:
            del self._digests[place]
            self.parts.pop(place, None)

    async def have_changed(self) -> bool:
        return await asyncio.to_thread(self._list) != self._listings

    async def look(self) -> list[str]:
        """Record what has changed. Returns what could not be read, in words."""
        listings, unread = await asyncio.to_thread(self._list), []
        sizes = {place: sum(size for size, _ in files.values()) for place, files in listings.items()}
        room = limits.DATABASE_BYTES
        for place in sorted(listings.keys() | self._listings.keys(), key=lambda each: sizes.get(each, 0)):
            room -= sizes.get(place, 0)
            if listings.get(place) == self._listings.get(place):
                continue
            if room < 0:
                self._listings[place] = listings[place]
                unread.append(f"the databases of {urlsplit(place).netloc}, which are too large")
                continue
            try:
                await self._read(place, listings.get(place, {}))
            except (CdpError, OSError):  # A time-out is an OSError too.
                unread.append(f"the databases of {urlsplit(place).netloc}")
        return unread

    async def _read(self, place: str, before: Listing) -> None:
        known = self._digests.get(place, {})
        found = await self._page.call(place, "digestRecords", known, MOST_CHANGED)
        if found["digests"] == known:
            self._listings[place] = before
            return
        archive = await asyncio.to_thread(self._pack, place, found["digests"])
        digest = await asyncio.to_thread(lambda: hashlib.sha256(archive).hexdigest())
        at = max((time for _, time in before.values()), default=0) / 1e9
        self.parts[place], self._digests[place], self._listings[place] = (digest, archive), found["digests"], before
        gone = list(known.keys() - found["digests"].keys())[: MOST_CHANGED["records"]]
        for id, data in (found["changed"] | dict.fromkeys(gone)).items():
            record = {"digest": found["digests"].get(id), "data": data}
            self._journal.record(key_of("record", place, *json.loads(id)), record, at)
        self._journal.record(key_of("databases", place), {"part": digest}, at)

    def _list(self) -> dict[str, Listing]:
        listings: dict[str, Listing] = {place: {} for place in self._listings}
        for path, found in self._profile.walk(inside=FOLDER):
            if (
                stat.S_ISREG(found.st_mode)
                and (folder := ORIGINS_FOLDER.match(path))
                and not path.endswith(("LOCK", "LOG"))
            ):
                place = f"{folder[1]}://{folder[2]}" + (f":{folder[3]}" if folder[3] != "0" else "")
                listings.setdefault(place, {})[path] = (found.st_size, found.st_mtime_ns)
        return listings

    def _pack(self, place: str, digests: dict[str, str]) -> bytes:
        """The files are in use, so a copy counts only if none of them changed while it was made."""
        for _ in range(ATTEMPTS):
            listing, packed = self._list().get(place, {}), io.BytesIO()
            with contextlib.suppress(FileNotFoundError), zipfile.ZipFile(packed, "w") as archive:
                archive.writestr(DIGESTS, json.dumps(digests), zipfile.ZIP_DEFLATED)
                for path, (size, _) in listing.items():
                    with self._profile.open(f"{FOLDER}/{path}") as file:
                        archive.writestr(path, file.read(size))
            if self._list().get(place, {}) == listing:
                return packed.getvalue()
        raise OSError("the files kept changing")

    def _unpack(self, packed: bytes) -> dict[str, str]:
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            archive.extractall(self._profile.path / FOLDER, [name for name in archive.namelist() if name != DIGESTS])
            return json.loads(archive.read(DIGESTS))


def id_of(names: list[str]) -> str:
    """A record's id, as `storage.js` writes it."""
    return json.dumps(names, separators=(",", ":"), ensure_ascii=False)

"""What has changed in one browser's login, when, and in whose turn. This module does no I/O."""

import re
import time
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from handover.protocol.addresses import site_of_host
from handover.protocol.host import Json, Lease
from handover.protocol.logins.entries import content_of, is_credential, is_passing, kind_of, site_of
from handover.protocol.logins.merging import Change

SIGNING_OUT = re.compile(r"(log|sign)[-_]?(out|off)\b", re.IGNORECASE)
SIGNING_IN = re.compile(r"(log|sign)[-_]?(in|on)\b|callback", re.IGNORECASE)
MAX_CHANGES = 50_000
# These do not tell whether somebody signed in: they change along with whatever else a page stores.
CONTAINERS = ("databases", "workspace")


class Turn:
    """A stretch of time in which the agent drives (`epoch` 0), or does not."""

    def __init__(self, epoch: int) -> None:
        self.epoch, self.began_at = epoch, time.time()
        self.is_for_a_login = False
        self.first_input_at = float("inf")


class Journal:
    def __init__(self, entries: Json) -> None:
        self.entries = dict(entries)  # as they are in the browser now
        self.revision = 0
        self.overflowed = False
        self.on_change: Callable[[Change, Any], object] = lambda change, old: None
        self._changes: dict[tuple[str, int, bool], Change] = {}
        self._turns = [Turn(0)]
        self._signed_out_at: dict[str, float] = {}  # by site
        self._before_hold: Json | None = None  # the entries as they were then, while later changes are held back
        # Changes are held back by when they were recorded. A database's is dated by its files, which may be earlier.
        self._held_back: set[tuple[str, int, bool]] = set()

    @property
    def changes(self) -> list[Change]:
        return [change for slot, change in self._changes.items() if slot not in self._held_back]

    @property
    def entries_before_hold(self) -> Json:
        return self.entries if self._before_hold is None else self._before_hold

    def hold_back(self) -> None:
        """Report no later change until `release`. People are about to drive, and have yet to say what they lend."""
        self._before_hold = dict(self.entries)

    def release(self, *, without: set[str]) -> None:
        """Report what was held back, except at these sites. The browser has been put back to how it was there."""
        for slot in self._held_back:
            if site_of(key := slot[0]) in without:
                del self._changes[slot]
                self.entries[key] = self.entries_before_hold.get(key)
        self.revision += bool(self._held_back)
        self._before_hold, self._held_back = None, set()

    def follow(self, lease: Lease) -> None:
        if lease.agent_drives != (self._turns[-1].epoch == 0):
            self._turns = [*self._turns[-100:], Turn(0 if lease.agent_drives else lease.epoch)]
            if not lease.agent_drives:
                self._signed_out_at.clear()
        self._turns[-1].is_for_a_login = lease.hold.secret_typing

    def note_input(self) -> None:
        turn = self._turns[-1]
        turn.first_input_at = min(turn.first_input_at, time.time())

    def note_request(self, method: str, url: str, *, is_chosen: bool) -> None:
        """`is_chosen` says that somebody asked for it, and that it is not just where the site sent them."""
        parts = urlsplit(url)
        site = site_of_host(parts.hostname or "")
        if SIGNING_OUT.search(parts.path):
            self._signed_out_at[site] = time.time()
        elif is_chosen and (method != "GET" or SIGNING_IN.search(parts.path)):
            self._signed_out_at.pop(site, None)

    def record_sign_in(self, entries: Json) -> None:
        """Put these down to the latest turn in which the agent did not drive, even if that has just ended."""
        turn, at = self._turns[-1], time.time()
        if not turn.epoch and len(self._turns) > 1:
            turn, at = self._turns[-2], turn.began_at - 1e-6
        turn.first_input_at, turn.is_for_a_login = min(turn.first_input_at, at), True
        for key, value in entries.items():
            self.record(key, value, at)

    def record(self, key: str, value: Any, at: float | None = None) -> None:
        """Note an entry's new value, or with None that it is gone."""
        if (old := self.entries.get(key)) == value:
            return
        if len(self._changes) >= MAX_CHANGES:
            self.overflowed = True
            return
        at = at or time.time()
        self.entries[key] = value
        turn = next((each for each in reversed(self._turns) if each.began_at <= at), self._turns[0])
        signs_out = at >= self._signed_out_at.get(site_of(key), float("inf"))
        is_news = content_of(key, value) not in (None, content_of(key, old))
        hints = (turn.is_for_a_login, at >= turn.first_input_at, is_credential(key, value))
        could_sign_in = is_news and not signs_out and not is_passing(key) and kind_of(key) not in CONTAINERS
        # A removal does not replace the change before it, which the merge may prefer.
        slot = (key, turn.epoch, signs_out or content_of(key, value) is None)
        signs_in = bool(turn.epoch) and could_sign_in and sum(hints) >= 2
        signs_in |= slot in self._changes and self._changes[slot].signs_in
        self._changes[slot] = change = Change(key, value, at, turn.epoch, signs_out, signs_in)
        if self._before_hold is not None:
            self._held_back.add(slot)
        self.revision += 1
        self.on_change(change, old)

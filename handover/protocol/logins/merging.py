"""Merging what one space changed into a saved login, which other spaces may have changed in the meantime.

A space reports only the entries that differ from what it started with, so it cannot undo what it did not touch. If two
spaces changed the same entry, the later change wins, whichever is saved first. Merging the same report twice changes
nothing. There are four exceptions:

1. A sign-in wins over everything that was there for its site. Spaces that were open before no longer write to it.
2. A run that signs out of a site does not take the saved login with it, unless that is known to be dead.
3. What happened while a person had the space counts only once they have given it to the agent.
4. A site that a person has removed is not written back by a space that started with it, but for a new sign-in there.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from handover.protocol.logins.entries import (
    Json,
    Login,
    content_of,
    host_of,
    is_credential,
    is_passing,
    key_of,
    kind_of,
    site_of,
)

SAME_MOMENT = 1  # seconds


@dataclass(frozen=True)
class Change:
    key: str
    value: Any  # None if the entry was removed
    at: float
    turn: int = 0  # The epoch at which the agent last stopped driving, or 0 if it was driving.
    signs_out: bool = False  # It followed a request that signs out.
    signs_in: bool = False  # It looks like part of a person's sign-in.

    @property
    def removes(self) -> bool:
        return content_of(self.key, self.value) is None


@dataclass
class Run:
    """What a host has seen of a space's login, from the space's opening until now."""

    space: str
    opened_at: float
    read_at: float
    revision: int = 0  # It rises with each change.
    changes: list[Change] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # what could not be read, in words
    removals: dict[str, float] = field(default_factory=dict)  # those of the login that it started from

    @classmethod
    def from_json(cls, data: Json) -> "Run":
        fields: Json = data | {"changes": [Change(**each) for each in data["changes"]]}
        return cls(**fields)


@dataclass
class Merged:
    login: Login
    signed_in: set[str]  # sites
    signed_out: set[str]


def merge(saved: Login, run: Run, *, given_epoch: int, dead_sites: set[str], oldest_open: float) -> Merged:
    """`given_epoch` is the last epoch at which the agent was given the space.

    `oldest_open` is a time before which no space was opened that could still save.
    """
    login = Login(dict(saved.entries), dict(saved.changed_at), dict(saved.sign_ins), saved.removals)
    changes = sorted((each for each in run.changes if each.turn <= given_epoch), key=in_order)
    by_site: dict[str, list[Change]] = {}
    for change in changes:
        by_site.setdefault(site_of(change.key), []).append(change)
    merged = Merged(login, set(), set())
    for site, own in by_site.items():
        if (removed_at := login.removals.get(site, 0)) > run.removals.get(site, 0):
            own = [each for each in own if each.at > removed_at]
            if not any(each.signs_in for each in own):
                continue
        earlier = login.sign_ins.get(site, {"at": 0, "saved_at": 0, "in": run.space})
        signed_in_at = max((each.at for each in own if each.signs_in), default=0)
        if signed_in_at > earlier["at"]:
            merged.signed_in.add(site)
            login.sign_ins[site] = {"at": signed_in_at, "saved_at": run.read_at, "in": run.space}
            for change in own:
                login.changed_at.pop(change.key, None)
        elif earlier["in"] != run.space and earlier["saved_at"] > run.opened_at:
            continue
        since_sign_in = [each for each in own if each.at > signed_in_at]
        if site not in dead_sites and (signing_out := changes_that_sign_out(login, site, since_sign_in)):
            merged.signed_out.add(site)
            left_out = set(map(id, signing_out))
            own = [each for each in own if id(each) not in left_out]
        for change in own:
            apply(login, change, run)
    forget_settled(login, saved, before=oldest_open, now=run.read_at)
    return merged


def in_order(change: Change) -> tuple[float, bool]:
    """An origin's records come before the files that hold them."""
    return change.at, kind_of(change.key) == "databases"


def is_only_in_files(key: str, value: Any) -> bool:
    """Whether this is a record that cannot be written into other files, such as a key that may not be exported."""
    return kind_of(key) == "record" and bool(value["digest"]) and value["data"] is None


def changes_that_sign_out(login: Login, site: str, changes: list[Change]) -> list[Change]:
    held = {key: value for key, value in login.entries.items() if site_of(key) == site and not is_passing(key)}
    # If no entry has a telling name, any of them may be the login.
    credentials = {key for key, value in held.items() if is_credential(key, value)} or held.keys()
    last = {change.key: change for change in changes}.values()
    removals = [
        each.at
        for each in last
        # A record that is only in the databases' files has no entry of its own.
        if each.removes
        and (each.key in credentials or (kind_of(each.key) == "record" and is_credential(each.key, None)))
    ]
    if not held or not (removals or any(each.signs_out for each in last)):
        return []
    since = min(removals, default=float("inf")) - SAME_MOMENT
    return [
        each
        for each in changes
        if each.removes or each.signs_out or (kind_of(each.key) == "databases" and each.at >= since)
    ]


def apply(login: Login, change: Change, run: Run) -> None:
    if change.at <= login.changed_at.get(change.key, 0) or would_lose_a_record(login, change, run):
        return
    login.changed_at[change.key] = change.at
    if change.value is None:
        login.entries.pop(change.key, None)
    else:
        login.entries[change.key] = change.value
    if is_only_in_files(change.key, change.value):  # So its files are needed, even if others are newer.
        login.changed_at.pop(key_of("databases", json.loads(change.key)[1]), None)
    if kind_of(change.key) == "databases":  # The files now hold what Playwright's form of them did.
        login.entries.pop(change.key.replace("databases", "playwright", 1), None)


def would_lose_a_record(login: Login, change: Change, run: Run) -> bool:
    """Whether these are an origin's files, and lack a record of another space's that is only in that space's files."""
    if kind_of(change.key) != "databases":
        return False
    own = {each.key for each in run.changes}
    return any(
        is_only_in_files(key, value) and host_of(key) == host_of(change.key) and login.changed_at[key] > run.opened_at
        for key, value in login.entries.items()
        if key not in own
    )


def forget_settled(login: Login, saved: Login, *, before: float, now: float) -> None:
    """Drop expired cookies, and what was kept only to settle a conflict with a space that has since closed."""
    new_files = {
        host_of(key)
        for key, value in login.entries.items()
        if kind_of(key) == "databases" and value != saved.entries.get(key)
    }
    for key, value in list(login.entries.items()):
        has_expired = kind_of(key) == "cookie" and value.get("expires", now) < now
        is_in_files = kind_of(key) == "record" and login.changed_at[key] < before and host_of(key) in new_files
        if has_expired or is_in_files:
            del login.entries[key]
    login.changed_at = {key: at for key, at in login.changed_at.items() if key in login.entries or at >= before}


def replace_hosts(saved: Login, new: Login, hosts: set[str], now: float) -> Login:
    """The saved login with everything of these hosts taken from `new`, as if somebody had just signed in to them."""
    kept = {
        key: value for key, value in saved.entries.items() if host_of(key) not in hosts or kind_of(key) == "passkey"
    }
    taken = {key: value for key, value in new.entries.items() if host_of(key) in hosts}
    sign_ins = {site_of(key_of("cookie", host)): {"at": now, "saved_at": now, "in": ""} for host in hosts}
    return Login(kept | taken, saved.changed_at | dict.fromkeys(taken, now), saved.sign_ins | sign_ins, saved.removals)

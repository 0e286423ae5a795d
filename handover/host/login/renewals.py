"""Passes a renewed token on to the other browsers on this host that were started from the same profile.

Some sites end the whole session when a token that they have replaced is used again, so a check, or a second run, would
otherwise kill the login of a space that is open. This is done only for a profile that has a check. A browser takes a
renewal only if it has the very value that was replaced.
"""

import time
from collections import deque
from typing import Any, NamedTuple, Protocol

from handover.protocol.logins.merging import Change

KEEP_SECONDS = 300  # for a browser that is still starting from what was saved before


class Renewal(NamedTuple):
    change: Change
    old: Any


class Member(Protocol):
    is_checked: bool

    def offer(self, renewal: Renewal) -> None: ...


class Renewals:
    def __init__(self) -> None:
        self._members: dict[str, list[Member]] = {}  # by profile
        self._recent: deque[tuple[str, Renewal]] = deque(maxlen=1000)

    def join(self, profile: str, member: Member) -> None:
        self._members.setdefault(profile, []).append(member)
        while self._recent and self._recent[0][1].change.at < time.time() - KEEP_SECONDS:
            self._recent.popleft()
        for of_profile, renewal in list(self._recent):
            if of_profile == profile and member.is_checked:
                member.offer(renewal)

    def leave(self, profile: str, member: Member) -> None:
        if others := [each for each in self._members.pop(profile, []) if each is not member]:
            self._members[profile] = others

    def announce(self, profile: str, member: Member, renewal: Renewal) -> None:
        self._recent.append((profile, renewal))
        members = self._members.get(profile, [])
        if any(each.is_checked for each in members):
            for each in members:
                each.is_checked = True
                if each is not member:
                    each.offer(renewal)

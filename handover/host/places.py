"""Counts a host's browsers, so that spaces, sealed browsers and spares together stay within its bound.

A space keeps its place until it closes. A sealed browser that nobody has used gives way to any browser that somebody
needs, so sign-ins that wait for people cannot keep each other out.
"""

from collections import Counter
from enum import Enum, auto
from typing import Protocol

from handover.lib.changes import Changes
from handover.protocol import capacity
from handover.protocol.capacity import Opener
from handover.protocol.errors import Problem
from handover.protocol.host import Config


class Need(Enum):
    """Who is waiting for a browser."""

    NOBODY = auto()
    AGENT = auto()  # for a space, or to be signed in with a credential
    PERSON = auto()


class SignIn(Protocol):
    @property
    def is_in_use(self) -> bool: ...

    @property
    def is_changing(self) -> bool:
        """Its browser is being opened, carried over or closed, and counts as in use until that is done."""

    async def give_way(self) -> None:
        """Close its browser. It asks for a place again when somebody needs it."""


class Places:
    def __init__(self, config: Config) -> None:
        self.changes = Changes()  # A sign-in has finished changing, or a place has been left.
        self._config = config
        self._spaces: dict[str, Opener] = {}
        self._sealed: dict[str, SignIn] = {}  # by their spaces, the oldest first

    async def take_for_space(self, space: str, opener: Opener) -> None:
        while True:
            capacity.require_place(self._config.max_spaces, opener, self._spaces_by_team())
            if self._room_for(opener, Need.PERSON if opener.is_person else Need.AGENT) > 0:
                break
            if not any(sign_in.is_changing for sign_in in self._sealed.values()):
                raise Problem("at_capacity", "Sealed sign-ins have a host's last browsers, until people finish them.")
            await self.changes.next()
        self._spaces[space] = opener
        await self._make_room()

    def leave(self, space: str) -> None:
        self._spaces.pop(space, None)
        self.leave_sealed(space)

    async def take_for_sealed(self, space: str, sign_in: SignIn, need: Need) -> bool:
        if space not in self._spaces or self._room_for(self._spaces[space], need) <= 0:
            return False
        self._sealed[space] = sign_in
        await self._make_room()
        return True

    def leave_sealed(self, space: str) -> None:
        self._sealed.pop(space, None)
        self.changes.notify()

    def room_for_spares(self) -> int:
        """All but one count against `max_spaces`, and that one gives way to the last sealed browser."""
        return min(self._config.max_spares, max(1, self._free() - capacity.EXTRA_BROWSERS + 1), max(0, self._free()))

    def _room_for(self, opener: Opener, need: Need) -> int:
        if need is Need.NOBODY:
            return self._free()
        teams = {self._spaces[space].team for space, sign_in in self._sealed.items() if sign_in.is_in_use}
        if need is Need.AGENT and opener.other_teams and opener.team in teams:
            # A team that is using a sealed browser leaves the other teams their spaces, and one more to sign in.
            return self._available() - capacity.held_back(self._config.max_spaces, opener, self._spaces_by_team()) - 1
        return self._available()

    def _spaces_by_team(self) -> Counter[int]:
        return Counter(opener.team for opener in self._spaces.values())

    def _free(self) -> int:
        return self._config.max_spaces + capacity.EXTRA_BROWSERS - len(self._spaces) - len(self._sealed)

    def _unused(self) -> list[str]:
        return [space for space, sign_in in self._sealed.items() if not sign_in.is_in_use]

    def _available(self) -> int:
        return self._free() + len(self._unused())

    async def _make_room(self) -> None:
        if self._free() < 0:
            await self._sealed.pop(self._unused()[0]).give_way()

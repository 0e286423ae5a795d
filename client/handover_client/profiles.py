"""Saved logins."""

import builtins
from urllib.parse import quote

from handover_client.api import Json, Resource
from handover_client.modes import Mode, operation
from handover_client.questions import Sign


class Profiles(Resource[Mode]):
    @operation
    async def list(self) -> builtins.list[Json]:
        return await self._api.pages("/profiles?limit=500")

    @operation
    async def get(self, name: str) -> Json:
        """Its `sites`, and its `status`: empty, saved, alive or needs_sign_in."""
        return await self._api.get(f"/profiles/{quote(name, safe='')}")

    @operation
    async def check(self, name: str, url: str, *, signed_in: Sign, every: float | None = None) -> Json:
        """Open `url` with the login and look for the sign, now and then `every` so many seconds. Returns the profile.

        If the login is dead, a person is asked to sign in again.
        """
        return await self._api.read(
            f"/profiles/{quote(name, safe='')}/check", url=url, signed_in=signed_in, every=every
        )

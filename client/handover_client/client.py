"""The two clients."""

import os
import ssl
from typing import Self

import httpx

from handover_client.api import Api, Json, Resource
from handover_client.errors import HandoverError
from handover_client.modes import Async, Mode, Sync, operation
from handover_client.profiles import Profiles
from handover_client.questions import Questions
from handover_client.spaces import Spaces
from handover_client.tasks import Tasks

DEFAULT_URL = "http://127.0.0.1:8000"


class BaseClient(Resource[Mode]):
    _kind: type[Mode]

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        patience: float = 60,
        verify: ssl.SSLContext | bool = True,
    ) -> None:
        """`url` and `token` default to HANDOVER_URL and HANDOVER_TOKEN.

        A request is retried for `patience` seconds while the server is unreachable or busy.
        """
        url = (url or os.environ.get("HANDOVER_URL") or DEFAULT_URL).strip().rstrip("/").removesuffix("/api/v1")
        token = (token or os.environ.get("HANDOVER_TOKEN", "")).strip()
        if not url.lower().startswith(("http://", "https://")):
            raise HandoverError(f"HANDOVER_URL is {url!r}. Write it like {DEFAULT_URL}.")
        if not (token and token.isascii() and token.isprintable()):
            raise HandoverError("Set HANDOVER_TOKEN to an agent's token, or pass token=.")
        mode = self._kind(
            base_url=f"{url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(90, connect=10),
            limits=httpx.Limits(max_connections=None),  # Each long poll holds a connection.
            verify=verify,
        )
        super().__init__(Api(mode, patience))
        self.profiles = Profiles(self._api)
        self.questions = Questions(self._api)
        self.spaces = Spaces(self._api)
        self.tasks = Tasks(self._api)

    @operation
    async def tools(self) -> list[Json]:
        """The tools that this agent may call, each with a JSON Schema, for a model's function calling."""
        return await self._api.pages("/tools")

    @operation
    async def credentials(self) -> list[Json]:
        """The stored credentials that this agent may sign in with: `name`, `origins`, `username` and `status`."""
        return await self._api.pages("/credentials?limit=500")

    @operation
    async def close(self) -> None:
        """Close the connections. Spaces and tasks live on."""
        await self._mode.close()


class Client(BaseClient[Sync]):
    _kind = Sync

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class AsyncClient(BaseClient[Async]):
    _kind = Async

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

"""Requests, with their retries and waits."""

import math
import random
import time
import uuid
from collections.abc import Callable
from typing import Any, Generic
from urllib.parse import urlsplit

import httpx
from handover_browser.commands import ENDLESS_PATHS

from handover_client import errors
from handover_client.modes import Mode, Runs

Json = dict[str, Any]

LONG_POLL = 25  # seconds; below the idle time-out of most proxies
FIRST_PAUSE, LONGEST_PAUSE = 0.1, 3.0
PASSING = (429, 502, 503, 504)


class Api(Generic[Mode]):
    def __init__(self, mode: Mode, patience: float) -> None:
        self.mode = mode
        self._patience = patience

    async def get(self, path: str) -> Json:
        return (await self.send("GET", path)).json()

    async def post(self, path: str, /, **body: Any) -> Json:
        given = {name: value for name, value in body.items() if value is not None}
        unbounded: Json = {"timeout": httpx.Timeout(None, connect=10)} if path.endswith(ENDLESS_PATHS) else {}
        return (await self.send("POST", path, json=given, **unbounded)).json()

    async def read(self, path: str, /, **body: Any) -> Json:
        """A POST that is safe to repeat. If its answer is lost, it is sent again as a new request."""
        while True:
            try:
                return await self.post(path, **body)
            except errors.ApiError as error:
                if error.code not in ("already_executed", "outcome_unknown"):
                    raise

    async def pages(self, path: str) -> list[Json]:
        page = await self.get(path)
        rows: list[Json] = page["results"]
        while page["next"]:
            # Use only the query of `next`. Its host is the public one, which this client may not be able to reach.
            page = await self.get(f"{path.partition('?')[0]}?{urlsplit(page['next']).query}")
            rows += page["results"]
        return rows

    async def wait(
        self,
        path: str,
        ready: Callable[[Json], object],
        timeout: float | None,
        method: str = "GET",
        key: str = "",
        **query: Any,
    ) -> Json:
        """Long-poll until the answer is ready. A server that is away is waited for too."""
        deadline = time.monotonic() + (math.inf if timeout is None else timeout)
        while True:
            left = max(0, deadline - time.monotonic())
            params = query | {"wait": round(min(LONG_POLL, left), 3)}
            try:
                response = await self.send(method, path, patience=left, key=key, params=params, timeout=LONG_POLL + 15)
            except errors.ApiError as error:
                if error.code != "outcome_unknown":
                    raise
                continue  # The server died during the wait.
            if ready(answer := response.json() if response.content else {}):
                return answer
            if time.monotonic() >= deadline:
                raise errors.WaitTimeoutError(f"Still waiting after {timeout:g} seconds.")

    async def send(
        self, method: str, path: str, patience: float | None = None, key: str = "", **options: Any
    ) -> httpx.Response:
        """Every try carries the same Idempotency-Key, so a request takes effect once."""
        headers = {"Idempotency-Key": key or uuid.uuid4().hex} if method == "POST" else {}
        deadline = time.monotonic() + (self._patience if patience is None else patience)
        pause = FIRST_PAUSE
        while True:
            failure: errors.HandoverError
            try:
                response = await self.mode.request(method, path, headers=headers, **options)
            except httpx.TransportError as error:
                failure = errors.UnreachableError(f"{self.mode.http.base_url} cannot be reached: {error!r}")
                failure.__cause__, asked = error, ""
            else:
                if response.is_success:
                    return response
                failure, asked = failure_of(response), response.headers.get("Retry-After", "")
                if response.status_code not in PASSING:
                    raise failure
            if (left := deadline - time.monotonic()) <= 0:
                raise failure
            await self.mode.sleep(min(left, int(asked) if asked.isdigit() else pause * random.uniform(0.5, 1)))
            pause = min(pause * 2, LONGEST_PAUSE)


def failure_of(response: httpx.Response) -> errors.HandoverError:
    if response.headers.get("Content-Type", "").startswith("application/problem+json"):
        return errors.refusal(response.json())
    return errors.UnreachableError(f"{response.url} answered {response.status_code}, and not as Handover would.")


class Resource(Runs[Mode]):
    def __init__(self, api: Api[Mode]) -> None:
        self._api = api
        self._mode = api.mode

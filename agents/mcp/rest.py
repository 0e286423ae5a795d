"""Calls to the REST API from inside this process, as the agent of an MCP request."""

import asyncio
import io
import json
from typing import Any
from urllib.parse import urlencode

from agents.api.handler import ApiHandler

Json = dict[str, Any]


class RefusedError(Exception):
    def __init__(self, problem: Json) -> None:
        self.problem = problem


class Rest:
    def __init__(self, authorization: str) -> None:
        self._headers = [(b"authorization", authorization.encode("latin-1"))]

    async def get(self, path: str, /, **query: Any) -> Json:
        return await self.call("GET", path, query, {})

    async def post(self, path: str, /, **body: Any) -> Json:
        return await self.call("POST", path, {}, body)

    async def call(self, method: str, path: str, query: Json, body: Json) -> Json:
        scope = {
            "method": method,
            "path": f"/api/v1{path}",
            "query_string": urlencode(query).encode(),
            "headers": self._headers,
            "gone": asyncio.get_running_loop().create_future(),
        }
        response: Any = await ApiHandler.respond(scope, io.BytesIO(json.dumps(body).encode()))
        answer = json.loads(response.content or "{}")
        if response.status_code >= 400:
            raise RefusedError(answer)
        return answer

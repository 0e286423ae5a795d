"""What a model has of an MCP server, through the official SDK's client."""

import contextlib
import json

import anyio.from_thread
import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Model:
    def __init__(self, portal, client):
        self._portal, self._client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self._client.list_tools).tools}

    def raw(self, tool, /, **args):
        return self._portal.call(self._client.call_tool, tool, args)

    def text(self, tool, /, *, fails=False, **args):
        result = self.raw(tool, **args)
        assert result.is_error == fails, result.content
        return result.content[0].text

    def call(self, tool, /, **args):
        result = self.raw(tool, **args)
        assert not result.is_error, result.content
        return json.loads(result.content[0].text)

    def refusal(self, tool, /, **args):
        result = self.raw(tool, **args)
        assert result.is_error, result.content
        return json.loads(result.content[0].text)


@contextlib.contextmanager
def model_of(client):
    with anyio.from_thread.start_blocking_portal() as portal, portal.wrap_async_context_manager(client):
        yield Model(portal, client)


def connected(agent, mode="auto", query="", auth=None):
    """With `auth`, the agent's own token is not sent."""
    http = httpx2.AsyncClient(headers=None if auth else agent.headers, auth=auth, timeout=60)
    return model_of(Client(streamable_http_client(f"{agent.server.url}/mcp{query}", http_client=http), mode=mode))

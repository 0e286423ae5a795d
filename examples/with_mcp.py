"""The calls that a model makes over MCP, with the official SDK's client. Usage: with_mcp.py URL"""

import asyncio
import json
import os
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


async def main() -> None:
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {os.environ['HANDOVER_TOKEN']}"}, timeout=60)
    async with http, Client(streamable_http_client(f"{os.environ['HANDOVER_URL']}/mcp", http_client=http)) as mcp:

        async def call(tool: str, **args: str) -> list[str]:
            return [part.text for part in (await mcp.call_tool(tool, {"space": "portal", **args})).content]

        await call("browser_navigate", url=sys.argv[1])
        [answer] = await call("browser_handoff", instruction="Please sign in", reason="auth")
        print("Sign in at", json.loads(answer)["url"])
        while json.loads(answer)["status"] == "pending":
            [answer] = await call("wait_for_human")
        print(*await call("browser_snapshot"), sep="\n")
        await call("complete_space")


asyncio.run(main())

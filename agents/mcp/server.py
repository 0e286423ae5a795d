"""The MCP endpoint: streamable HTTP with no sessions, so any process can answer any request."""

import asyncio
import contextlib
import json
import logging
from functools import partial
from typing import Any
from urllib.parse import parse_qs

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecuritySettings

from agents import tokens
from agents.api.handler import ApiHandler
from agents.mcp import calls
from agents.mcp.catalog import CATALOG, GROUPS, Entry, listed_for
from agents.mcp.leaving import Connection
from agents.models import Token
from agents.oauth import grants
from agents.oauth.addresses import challenge
from agents.throttling import count_request
from handover.infra import events
from handover.infra.db import db
from handover.protocol.errors import Problem
from handover.transport.requests import check_origin, hosts_of
from handover.transport.responses import problem_response
from handover.usecases.caller import AgentCaller
from handover.version import VERSION

Json = dict[str, Any]

logger = logging.getLogger(__name__)

INSTRUCTIONS = (
    "Each space is an isolated browser that outlives this connection. When a page needs a login, call browser_sign_in."
    " When it needs a person for something else, call browser_handoff. Then call wait_for_human until it is no longer"
    " pending. While a person has a space, its tools fail with user_in_control: that is a stop, not an obstacle. Done"
    " is not proof of success, so read the page again. For a decision, call ask_human. If a result has `approval`, a"
    " request waits for a person's yes: call wait_for_human with its id. Call complete_space when you are finished."
    f" Your user can add tools by putting ?tools=all in this server's address, or some of: {', '.join(GROUPS)}."
)
# These replace next steps that name a REST route, which mean nothing to an MCP client.
NEXT_STEPS = {
    "user_in_control": "A person has this space. Do not retry or work around this. Call wait_for_human.",
}


async def list_tools(context: Any, params: object) -> types.ListToolsResult:
    return types.ListToolsResult(tools=list(map(listed, context.request.scope["entries"])))


def listed(entry: Entry) -> types.Tool:
    return types.Tool(
        name=entry.name,
        description=entry.description,
        input_schema={"type": "object", "properties": entry.properties, "required": entry.required},
        annotations=types.ToolAnnotations(read_only_hint=entry.only_reads),
    )


async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
    token, connection = context.request.scope["token"], context.request.scope["connection"]
    try:
        if events.shutting_down.is_set():
            raise Problem("unavailable", "This process is stopping.")
        count_request(token.agent)
        if (entry := CATALOG.get(params.name)) is None:
            raise Problem("not_found", f"There is no tool {params.name[:60]!r}. List the tools.")
        with connection.watching(context.request_id, can_be_cancelled=entry.waits) as gone:
            check = partial(tokens.require_still_valid, token)
            caller = AgentCaller(hosts_of(context.request), token.agent, check, gone=gone)
            return types.CallToolResult(content=content_of(await run(entry, caller, dict(params.arguments or {}))))
    except Problem as problem:
        return refusal(problem)
    except Exception:
        logger.exception("The MCP tool %s failed", params.name[:60])
        return refusal(Problem("internal"))


async def run(entry: Entry, caller: AgentCaller, args: Json) -> Json:
    """Gemini CLI takes five identical calls for a loop, and stops the agent. So each wait has a number that rises."""
    if not entry.waits:
        return await entry.run(caller, args)
    following = calls.take_round(args) + 1
    result: Json = await entry.run(caller, args) | {"next_round": following}
    if result.get("status") == "pending":
        result["next_step"] += f" Pass round: {following}."
    return result


def refusal(problem: Problem) -> types.CallToolResult:
    shown = {name: value for name, value in problem.as_json().items() if name not in ("type", "title", "status")}
    detail = NEXT_STEPS.get(problem.code, shown["detail"].replace("POST /api/v1/spaces", "open_space"))
    return types.CallToolResult(content=content_of(shown | {"detail": detail}), is_error=True)


def content_of(result: Json) -> list[Any]:
    """JSON first. A page's tree or picture follows as itself, which costs a model fewer tokens than inside JSON."""
    more: list[Any] = []
    if "snapshot" in result:
        more.append(text_content(result.pop("snapshot")))
    if result.get("matches"):
        more.append(text_content("\n".join(result.pop("matches"))))
    if "mime_type" in result:
        more.append(types.ImageContent(type="image", data=result.pop("data"), mime_type=result.pop("mime_type")))
    return [text_content(json.dumps(result, ensure_ascii=False)), *more]


def text_content(text: str) -> types.TextContent:
    # A page's text may hold half of a surrogate pair, which cannot be sent as UTF-8.
    return types.TextContent(type="text", text=text.encode(errors="replace").decode())


def admit(authorization: str, groups: str) -> tuple[Token, list[Entry]]:
    token = tokens.authenticate(authorization, find=grants.token_for)
    return token, listed_for(token.agent, groups)


class Mcp:
    def __init__(self) -> None:
        server = Server(
            "handover",
            version=VERSION,
            instructions=INSTRUCTIONS,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
            # No tool has its arguments repeated in headers. Without this, the SDK lists every tool at each call to see.
            get_tool_input_schema=lambda name: None,
        )
        # The Origin is checked below, by the rule that the sockets use.
        security = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        self._sessions = StreamableHTTPSessionManager(
            server, json_response=True, stateless=True, security_settings=security
        )
        self._started = asyncio.Event()
        self._lifespan: asyncio.Task[None] | None = None

    async def _live(self) -> None:
        """Daphne does not send ASGI lifespan events, so one task keeps the SDK's session manager open while the server
        runs.
        """
        async with self._sessions.run():
            self._started.set()
            await asyncio.Future()

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        headers = {name.decode("latin-1"): value.decode("latin-1") for name, value in scope["headers"]}
        try:
            check_origin(headers.get("origin", ""), headers.get("host", ""))
            groups = ",".join(parse_qs(scope["query_string"].decode("latin-1")).get("tools", ()))
            token, entries = await db(admit, headers.get("authorization", ""), groups)
        except Problem as problem:
            response = problem_response(problem)
            if problem.code == "unauthenticated":
                response["WWW-Authenticate"] = challenge()
            await ApiHandler().send_response(response, send)
            return
        self._lifespan = self._lifespan or asyncio.create_task(self._live())
        await self._started.wait()
        with contextlib.closing(Connection(receive, token)) as connection:
            scope = scope | {"token": token, "entries": entries, "connection": connection}
            await self._sessions.handle_request(scope, connection.receive, send)


application = Mcp()

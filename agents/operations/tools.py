"""The ways to the web: the tools, whose operations are made from their own list; a batch; a fetch; and CDP."""

from functools import partial

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from agents import cdp_addresses
from agents.bodies import Batch, Fetch, parse_json
from agents.models import Token
from agents.operations.declaring import Operation, get, page_of, post
from agents.operations.spaces import OUTCOME
from handover.models import Space
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS, Tool
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page
from handover.usecases.spaces import batches, cdp, tools

ADDRESS = inline_serializer("CdpAddress", {"url": serializers.CharField()})
RESULTS = inline_serializer(
    "BatchResults",
    {
        "results": serializers.ListField(child=serializers.DictField()),
        "text": serializers.CharField(required=False, help_text="With `as_text`: all of them, as a model reads them."),
    },
)
FETCHED = inline_serializer(
    "Fetched",
    {
        "url": serializers.CharField(help_text="After redirects."),
        "status": serializers.IntegerField(),
        "text": serializers.CharField(allow_blank=True),
        "truncated": serializers.BooleanField(),
    },
)


class ToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema of the arguments.")


async def list_tools(caller: AgentCaller) -> Page[Json]:
    """The tools that this agent may call, in the form that models' function calling takes."""
    return Page(list(ToolSerializer(await tools.allowed_tools(caller), many=True).data), None)


async def get_cdp_address(caller: AgentCaller, space: Space, token: Token) -> dict[str, str]:
    """An address for Playwright, Puppeteer or browser-use. It holds a token. Needs the script permission."""
    return {"url": await cdp.get_address(caller, space, partial(cdp_addresses.address, token=token))}


async def call_tool(caller: AgentCaller, space: Space, tool: str, args: Json) -> Json:
    return await tools.call_tool(caller, space, tool, args)


# The use case checks a tool's arguments itself, once it has checked the lock.
post_tool = partial(post, from_request=lambda request: {"args": parse_json(request.body)}, tag="tools", replays=False)


def route_of(tool: Tool) -> Operation:
    path, run = f"spaces/{{space}}/tools/{tool.name}", partial(call_tool, tool=tool.name)
    return post_tool(path, run, tool.result, tool.args, name=tool.name, about=tool.explanation)


OPERATIONS = [
    *map(route_of, TOOLS.values()),
    # Any other name is answered with the list of tools.
    post_tool("spaces/{space}/tools/<str:tool>", call_tool, None, dict, in_schema=False),
    post("spaces/{space}/batch", batches.call_batch, RESULTS, Batch, name="batch", tag="tools", replays=False),
    get("tools", list_tools, page_of(ToolSerializer)),
    post("tasks/{task}/fetch", tools.fetch, FETCHED, Fetch, replays=False),
    post(
        "spaces/{space}/cdp",
        get_cdp_address,
        ADDRESS,
        from_request=lambda request: {"token": request.auth},
        replays=False,
    ),
    post("spaces/{space}/cdp/revoke", cdp.revoke_cdp_addresses, OUTCOME),
]

"""The browser tools, whose routes are made from the registry; and the CDP address."""

from functools import partial
from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents import bodies, cdp_addresses
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from agents.api.spaces import OUTCOME
from handover.protocol.tools import Tool
from handover.transport.responses import json_response
from handover.usecases.spaces import cdp, tools


class CallTool(Endpoint):
    replays = False

    @extend_schema(exclude=True)
    def post(self, request: Request, space: str, tool: str) -> Answer:
        return self.reply(tools.call_tool(self.caller, self.space(space), tool, self.json))


def view_of(tool: Tool) -> Any:
    class OneTool(CallTool):
        @operation(tool.name, tool.result, body=tool.args, description=tool.explanation, tags=["tools"])
        def post(self, request: Request, space: str) -> Answer:
            return super().post(request, space, tool.name)

    return OneTool.as_view()


RESULTS = inline_serializer("BatchResults", {"results": serializers.ListField(child=serializers.DictField())})


class Batch(Endpoint):
    replays = False

    @operation("batch", RESULTS, body=bodies.Batch, tags=["tools"])
    def post(self, request: Request, space: str) -> Answer:
        """Call tools in order. The first failure is the answer, with `results` so far."""
        return self.reply(tools.call_batch(self.caller, self.space(space), **self.body(bodies.Batch)))


class ToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema of the arguments.")


class Tools(Endpoint):
    @operation("list_tools", page_of(ToolSerializer), tags=["tools"])
    async def get(self, request: Request) -> HttpResponse:
        """The tools that this agent may call, in the form that models' function calling takes."""
        allowed = tools.allowed_tools(self.caller.agent)
        return json_response({"results": ToolSerializer(allowed, many=True).data, "next": None})


class Cdp(Endpoint):
    replays = False

    @operation("get_cdp_address", inline_serializer("CdpAddress", {"url": serializers.CharField()}))
    def post(self, request: Request, space: str) -> Answer:
        """An address for Playwright, Puppeteer or browser-use. It holds a token. Needs the script permission."""
        self.body(bodies.Nothing)
        sign = partial(cdp_addresses.address, token=self.request.auth)
        return self.reply(cdp.get_address(self.caller, self.space(space), sign))


class RevokeCdp(Endpoint):
    @operation("revoke_cdp_addresses", OUTCOME)
    def post(self, request: Request, space: str) -> Answer:
        """End every CDP address of this space, and their connections."""
        self.body(bodies.Nothing)
        return self.reply(cdp.revoke_addresses(self.caller, self.space(space)))

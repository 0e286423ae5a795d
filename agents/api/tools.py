"""The browser tools. Their routes are made from the host's registry."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents import cdp, tokens
from agents.api import bodies
from agents.api.endpoint import Answer, Endpoint, Json
from agents.api.schema import operation, page_of
from agents.api.spaces import OUTCOME, SpaceEndpoint
from handover.actions import moves, work
from handover.errors import Problem
from handover.host.tools import TOOLS, Tool
from handover.hosting import gate
from handover.web.responses import json_response

MAX_BATCH_CHARACTERS = 32_000_000


class CallTool(SpaceEndpoint):
    replays = False

    @extend_schema(exclude=True)
    def post(self, request: Request, space: str, tool: str) -> Answer:
        found, args = self.space(space), self.json

        async def call() -> HttpResponse:
            return json_response(await gate.call_tool(agent=self.agent, space=found, name=tool, args=args))

        return call()


def view_of(tool: Tool) -> Any:
    needs = f" Needs the {tool.needs} permission." if tool.needs else ""

    class OneTool(CallTool):
        @operation(tool.name, tool.result, body=tool.args, description=tool.description + needs, tags=["tools"])
        def post(self, request: Request, space: str) -> Answer:
            return super().post(request, space, tool.name)

    return OneTool.as_view()


RESULTS = inline_serializer("BatchResults", {"results": serializers.ListField(child=serializers.DictField())})


class Batch(SpaceEndpoint):
    replays = False

    @operation("batch", RESULTS, body=bodies.Batch, tags=["tools"])
    def post(self, request: Request, space: str) -> Answer:
        """Call tools in order. The first failure is the answer, with `results` so far."""
        found, calls = self.space(space), self.body(bodies.Batch)["calls"]

        async def run() -> HttpResponse:
            results: list[Json] = []
            try:
                for call in calls:
                    if sum(len(result.get("data", "")) for result in results) > MAX_BATCH_CHARACTERS:
                        raise Problem("too_large", "This batch's screenshots are too large. Send the rest apart.")
                    results.append(
                        await gate.call_tool(agent=self.agent, space=found, name=call["tool"], args=call["args"])
                    )
            except Problem as problem:
                raise Problem(problem.code, problem.cause, **problem.extra, results=results) from None
            return json_response({"results": results})

        return run()


class ToolSerializer(serializers.Serializer):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters = serializers.DictField(help_text="A JSON Schema of the arguments.")


class Tools(Endpoint):
    @operation("list_tools", page_of(ToolSerializer), tags=["tools"])
    def get(self, request: Request) -> Answer:
        """The tools that this agent may call, in the form that models' function calling takes."""
        allowed = [tool for tool in TOOLS.values() if not tool.needs or self.agent.may(tool.needs)]
        return json_response({"results": ToolSerializer(allowed, many=True).data, "next": None})


class Cdp(SpaceEndpoint):
    replays = False

    @operation("get_cdp_address", inline_serializer("CdpAddress", {"url": serializers.CharField()}))
    def post(self, request: Request, space: str) -> Answer:
        """An address for Playwright, Puppeteer or browser-use. It holds a token. Needs the script permission."""
        self.body(bodies.Nothing)
        found = self.space(space)
        moves.require_agent_control(found)
        gate.require_permission(self.agent, found.task, "script", "CDP")
        return json_response({"url": cdp.address(found, tokens.token_in(request.META["HTTP_AUTHORIZATION"]))})


class RevokeCdp(SpaceEndpoint):
    @operation("revoke_cdp_addresses", OUTCOME)
    def post(self, request: Request, space: str) -> Answer:
        """End every CDP address of this space, and their connections."""
        self.body(bodies.Nothing)
        work.revoke_cdp_addresses(space=self.space(space))
        return json_response({"done": True})

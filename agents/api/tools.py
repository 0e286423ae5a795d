"""The browser tools. Their routes are made from the host's registry."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents.api import bodies
from agents.api.endpoint import Answer, Json
from agents.api.schema import operation
from agents.api.spaces import SpaceEndpoint
from handover.errors import Problem
from handover.host.tools import Tool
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

"""The MCP calls that use a space's tools: one, or a batch."""

from typing import Any

from agents import bodies
from agents.mcp.calls import checked, take_name
from agents.mcp.leaving import while_present
from handover import selectors
from handover.infra.db import db
from handover.models import Space
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS, Tool
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import batches, opening

# MCP clients give up after 60 seconds, and a step may take 30. The model would then not learn which steps were done.
BATCH_SECONDS = 25
BY_MCP_NAME = {tool.mcp_name: tool.name for tool in TOOLS.values()} | {
    tool.mcp_alias: tool.name for tool in TOOLS.values() if tool.mcp_alias
}


async def call_tool(tool: Tool, caller: AgentCaller, args: Json) -> Json:
    name = take_name(args, "space")
    return await run(caller, name, calls=[{"tool": tool.name, "args": args}], changes=True)


async def call_batch(caller: AgentCaller, args: Json) -> Json:
    name = take_name(args, "space")
    if isinstance(args.get("calls"), list):
        args["calls"] = list(map(as_call, args["calls"]))
    body = checked(bodies.Calls, args)
    return await run(caller, name, calls=body["calls"], changes=body.get("changes", True))


def as_call(step: Any) -> Any:
    """A step's arguments stand beside its `tool`, which is shortest. REST's form, with `args`, works too."""
    if not isinstance(step, dict):
        return step
    args = {name: value for name, value in step.items() if value is not None}
    tool, nested = args.pop("tool", None), args.pop("args", {})
    if isinstance(tool, str):
        tool = BY_MCP_NAME.get(tool, tool)
    return {"tool": tool, "args": nested | args if isinstance(nested, dict) else nested}


async def run(caller: AgentCaller, name: str, *, calls: list[Json], changes: bool) -> Json:
    for call in calls:
        if call["tool"] in TOOLS and "fit" in TOOLS[call["tool"]].args.model_fields:
            call["args"]["fit"] = True
    space = await find_or_open(caller, name, calls[0])
    work = batches.call_batch(caller, space, calls=calls, changes=changes, as_text=True, seconds=BATCH_SECONDS)
    return await while_present(caller, work)


async def find_or_open(caller: AgentCaller, name: str, first: Json) -> Space:
    try:
        return await db(selectors.agent_space, caller.agent, name)
    except Problem as problem:
        tool = TOOLS.get(first["tool"])
        if not (tool and tool.opens_space) or problem.code != "not_found" or name.startswith(f"{Space.prefix}_"):
            raise
    tool.parse(first["args"])  # A call with bad arguments should leave no space behind.
    opened = await opening.open_space(caller, **checked(bodies.NewSpace, {"name": name}))
    return await db(selectors.agent_space, caller.agent, opened.space["id"])

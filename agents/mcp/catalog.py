"""The MCP tools: the registry's under the names that models know from Playwright MCP, and the API's operations."""

import functools
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

from agents.mcp import calls
from agents.operations import OPERATIONS
from agents.operations.declaring import SUBJECTS, Mcp, Operation, Subject
from agents.operations.for_models import LONGEST_WAIT, USUAL_WAIT
from handover.models import Agent
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS, Tool
from handover.protocol.tools.schemas import portable
from handover.usecases.caller import AgentCaller

Run = Callable[[AgentCaller, Json], Awaitable[Json]]

SPACE = {"type": "string"}
WAIT = {"type": "number", "description": f"Seconds to wait: {USUAL_WAIT} by default, at most {LONGEST_WAIT}."}
ROUND = {"type": "integer", "description": "`next_round` of the last wait."}

JSON_TYPES = {
    serializers.BooleanField: "boolean",
    serializers.IntegerField: "integer",
    serializers.FloatField: "number",
    serializers.ListField: "array",
    serializers.Serializer: "object",
}


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    properties: Json
    required: list[str]
    run: Run
    needs: str | None = None
    only_reads: bool = False
    # It is listed only for a client that asks, by /mcp?tools=GROUP,GROUP. It can be called all the same.
    group: str = ""

    @property
    def waits(self) -> bool:
        return "round" in self.properties


def from_registry(tool: Tool) -> Entry:
    run = functools.partial(calls.call_tool, tool)
    about = tool.description + (" A space name that is new opens a space." if tool.opens_space else "")
    properties = {"space": SPACE} | {
        name: each for name, each in tool.parameters["properties"].items() if name != "fit"
    }
    required = ["space", *tool.parameters.get("required", [])]
    return Entry(tool.mcp_name, about, properties, required, run, tool.needs, tool.reads, tool.group)


def schema_of(field: Any) -> Json:
    """A serializer, or one of its fields, as a JSON Schema."""
    schema = {
        "type": next((name for kind, name in JSON_TYPES.items() if isinstance(field, kind)), "string"),
        "description": field.help_text,
        "enum": list(getattr(field, "choices", ())),
        "default": None if field.default is empty else field.default,
        "minimum": getattr(field, "min_value", None),
        "maximum": getattr(field, "max_value", None),
    }
    if schema["type"] == "array":
        schema["items"] = schema_of(field.child)
    if schema["type"] == "object":
        schema["required"] = sorted(name for name, each in field.fields.items() if each.required)
        schema["properties"] = {name: schema_of(each) for name, each in field.fields.items()}
    return schema


def from_operation(operation: Operation, mcp: Mcp) -> Entry:
    schema = portable(schema_of((mcp.arguments or operation.arguments)()), {})
    properties, required = schema["properties"], schema.get("required", [])
    if (subject := operation.subject) and subject.argument == "task":
        properties = {"task": named(subject), "space": SPACE} | properties
    elif subject:
        properties, required = {subject.argument: named(subject)} | properties, [subject.argument, *required]
    only_reads = operation.method == "GET"
    if "wait" in properties:
        properties["wait"] = WAIT | {"description": "Seconds to wait, if any."} if only_reads else WAIT
        properties["round"] = ROUND
    run = functools.partial(calls.call_operation, operation, mcp)
    name, about = mcp.name or operation.name, mcp.about or operation.about
    return Entry(name, about, properties, required, run, mcp.needs, only_reads, mcp.group)


def named(subject: Subject) -> Json:
    return portable({"type": "string", "description": subject.about or None}, {})


WAIT_FOR_HUMAN = Entry(
    "wait_for_human",
    "Wait for the person, by a question's id or by its space. While `status` is pending, call it again: people can"
    " take many minutes. After a hand-off, `done` means only that they handed back, not that it worked, so take a"
    " snapshot and check. `cancelled` means stop the task.",
    {"space": SPACE, "question": named(SUBJECTS["{question}"]), "wait": WAIT, "round": ROUND},
    [],
    calls.wait_for_human,
    only_reads=True,
)
ENTRIES = [
    *map(from_registry, TOOLS.values()),
    *(from_operation(operation, operation.mcp) for operation in OPERATIONS if operation.mcp),
    WAIT_FOR_HUMAN,
]
CATALOG = {entry.name: entry for entry in ENTRIES}
GROUPS = {one.group: [each.name for each in ENTRIES if each.group == one.group] for one in ENTRIES if one.group}


def listed_for(agent: Agent, groups: str) -> list[Entry]:
    """`groups` is what the address has after ?tools=."""
    asked = set(re.findall(r"\w+", groups.lower()))
    if unknown := sorted(asked - {*GROUPS, "all"}):
        raise invalid("tools", f"{unknown[0][:40]!r} is no group. Give all, or some of {', '.join(GROUPS)}")
    allowed = (entry for entry in ENTRIES if not entry.needs or agent.may(entry.needs))
    return [entry for entry in allowed if not entry.group or asked & {entry.group, "all"}]

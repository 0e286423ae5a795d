"""The MCP tools: the registry's under the names that models know from Playwright MCP, and the API's operations."""

import functools
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from rest_framework import serializers
from rest_framework.fields import empty

from agents.mcp import browsing, calls
from agents.operations import OPERATIONS
from agents.operations.declaring import SUBJECTS, Mcp, Operation, Subject
from agents.operations.for_models import LONGEST_WAIT, USUAL_WAIT
from handover.models import Agent
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS, Kind, Tool
from handover.protocol.tools.schemas import portable
from handover.usecases.caller import AgentCaller

Run = Callable[[AgentCaller, Json], Awaitable[Json]]

SPACE = {"type": "string"}
WAIT = {"type": "number", "description": f"Seconds to wait: {USUAL_WAIT} by default, at most {LONGEST_WAIT}."}
ROUND = {"type": "integer", "description": "`next_round` of the last wait."}
CHANGES = {"type": "boolean", "default": True}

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
    destroys: bool = False
    uses_web: bool = False
    uses_tools: bool = False  # Its result is a batch's.
    # It is listed only for a client that asks, by /mcp?tools=GROUP,GROUP. It can be called all the same.
    group: str = ""

    @property
    def waits(self) -> bool:
        return "round" in self.properties


def from_registry(tool: Tool) -> Entry:
    properties = {name: each for name, each in tool.parameters["properties"].items() if is_worth_listing(tool, name)}
    return Entry(
        tool.mcp_name,
        tool.description + (" A space name that is new opens a space." if tool.opens_space else ""),
        {"space": SPACE} | properties | ({"changes": CHANGES} if tool.reports_changes else {}),
        ["space", *tool.parameters.get("required", [])],
        functools.partial(browsing.call_tool, tool),
        tool.needs,
        only_reads=tool.kind in (Kind.READS, Kind.WAITS),
        destroys=tool.can_destroy,
        uses_web=True,
        uses_tools=True,
        group=tool.group,
    )


def is_worth_listing(tool: Tool, argument: str) -> bool:
    """The list is sent with every turn. An argument that is left out of it is taken all the same."""
    if argument == "timeout":
        return tool.kind is Kind.WAITS or tool.runs_code
    return argument != "fit" and not argument.lower().endswith("element")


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
    return Entry(
        name, about, properties, required, run, mcp.needs, only_reads, mcp.destroys, mcp.uses_web, group=mcp.group
    )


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
STEP = {"tool": {"type": "string"}} | {name: {"type": "string"} for name in ("target", "text", "url", "key")}
BATCH = Entry(
    "browser_batch",
    "Call several tools in order, in one turn: prefer it whenever you know the next steps. Each call is `tool` and any"
    ' of that tool\'s arguments: [{"tool":"type","target":"e3","text":"x"},{"tool":"click","target":"text=Save"}].'
    " Use a selector for what has no ref yet. It stops at the first failure. Actions report what changed, with refs, so"
    " you rarely need a snapshot after them.",
    {
        "space": SPACE,
        "calls": {"type": "array", "items": {"type": "object", "properties": STEP, "required": ["tool"]}},
        "changes": CHANGES,
    },
    ["space", "calls"],
    browsing.call_batch,
    destroys=True,
    uses_web=True,
    uses_tools=True,
)
FETCH = Entry(
    "fetch",
    "Read a public page's text, without any space's cookies. It works while a person holds a space.",
    {"task": named(SUBJECTS["{task}"]), "space": SPACE, "url": {"type": "string"}, "offset": {"type": "integer"}},
    ["url"],
    calls.fetch,
    only_reads=True,
    uses_web=True,
)
ENTRIES = [
    BATCH,
    *map(from_registry, TOOLS.values()),
    *(from_operation(operation, operation.mcp) for operation in OPERATIONS if operation.mcp),
    FETCH,
    WAIT_FOR_HUMAN,
]
CATALOG = {entry.name: entry for entry in ENTRIES}
GROUPS = {one.group: [each.name for each in ENTRIES if each.group == one.group] for one in ENTRIES if one.group}


def groups_in(text: str) -> set[str]:
    """`text` is what the address has after ?tools=."""
    asked = set(re.findall(r"\w+", text.lower()))
    if unknown := sorted(asked - {*GROUPS, "all"}):
        raise invalid("tools", f"{unknown[0][:40]!r} is no group. Give all, or some of {', '.join(GROUPS)}")
    return asked


def listed_for(agent: Agent, groups: set[str], *, lacks_desktops: bool) -> list[Entry]:
    allowed = [entry for entry in ENTRIES if not entry.needs or agent.may(entry.needs)]
    if "all" in groups:
        return allowed
    usable = (entry for entry in allowed if not (lacks_desktops and entry.needs == "desktop"))
    return [entry for entry in usable if not entry.group or entry.group in groups]

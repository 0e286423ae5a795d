"""The server's tools as the model is offered them: each by itself, and a batch of them."""

from collections.abc import Awaitable, Callable
from typing import Any

from handover_browser.tools import TAKE_FIT
from pydantic_ai import ModelRetry, Tool, ToolReturn

from handover_client.api import Json

Calls = list[tuple[str, Json]]
Use = Callable[[str, Calls], Awaitable[ToolReturn]]

EXAMPLE = '[{"tool":"type","target":"e3","text":"x"},{"tool":"click","target":"text=Save"}]'
ABOUT_BATCH = (
    "Call several of the page's tools in order, in one turn. Each call is `tool` and any of that tool's arguments:"
    f" {EXAMPLE}. Use a selector for what has no ref yet. It stops at the first failure."
)
STEP = {name: {"type": "string"} for name in ("tool", "target", "text", "url", "key")}
CALLS = {"type": "array", "items": {"type": "object", "properties": STEP, "required": ["tool"]}}


def tools_from(listed: list[Json], use: Use) -> list[Tool[Any]]:
    async def batch(calls: Any = None, **ignored: Any) -> ToolReturn:
        if not (isinstance(calls, list) and all(isinstance(each, dict) and each.get("tool") for each in calls)):
            raise ModelRetry(f"Give calls like {EXAMPLE}.")
        return await use("batch", [call_of(str(each["tool"]), arguments_of(each)) for each in calls])

    parameters = {"type": "object", "properties": {"calls": CALLS}, "required": ["calls"]}
    singles = [single(tool, use) for tool in listed]
    return [Tool.from_schema(batch, "batch", ABOUT_BATCH, parameters, sequential=True), *singles]


def single(tool: Json, use: Use) -> Tool[Any]:
    async def run(**args: Any) -> ToolReturn:
        return await use(tool["name"], [call_of(tool["name"], args)])

    # The list is sent with every turn, so it leaves out what is ignored, and what the instructions say once.
    listed = tool["parameters"]["properties"].items()
    properties = {name: each for name, each in listed if name != "fit" and not name.lower().endswith("element")}
    if "changes" in properties:
        properties["changes"] = {"type": "boolean", "default": True}
    parameters = tool["parameters"] | {"properties": properties}
    return Tool.from_schema(run, tool["name"], tool["description"], parameters, sequential=True)


def arguments_of(step: Json) -> Json:
    """They stand beside `tool`, but some models put them under `args`."""
    args = {name: value for name, value in step.items() if name != "tool"}
    return args.pop("args") | args if isinstance(args.get("args"), dict) else args


def call_of(tool: str, args: Json) -> tuple[str, Json]:
    """A picture is always made small enough for a model."""
    return tool, args | {"fit": True} if tool in TAKE_FIT else args

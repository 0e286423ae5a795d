"""The MCP tools: the registry's under the names that models know from Playwright MCP, and the API's other calls."""

import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from agents.api import bodies
from agents.api.reference import openapi
from agents.mcp.rest import RefusedError, Rest
from handover.errors import invalid
from handover.host.tools import TOOLS, Tool

Json = dict[str, Any]
Run = Callable[[Rest, Json], Awaitable[Json]]

USUAL_WAIT, LONGEST_WAIT = 25, 45  # Clients give up on a call after 60 seconds.
SPACE = {"type": "string", "description": "The space's name or id."}
TASK = {"type": "string", "description": "The task's id. Or leave it out, and name one of its spaces."}
WAIT = {"type": "number", "description": f"Seconds to wait: {USUAL_WAIT} by default, at most {LONGEST_WAIT}."}

ASKING = (
    " Use it for a login, a one-time code, a CAPTCHA or a payment; never ask for a password in the chat. It returns at"
    " once, with a link: show that to your user, then call wait_for_human. Until the person hands back, the space is"
    " locked. The lock is a stop, not an obstacle: do not retry, take over, or open another space to get around it."
)
STILL_PENDING = (
    "Pending: the person has not handed back yet. Call wait_for_human again, and do nothing else to this space."
    " They work at `url`."
)


@dataclass(frozen=True)
class Entry:
    name: str
    description: str
    properties: Json
    required: list[str]
    run: Run
    needs: str | None = None
    only_reads: bool = False


def take_name(args: Json, field: str) -> str:
    name = args.pop(field, None)
    if not isinstance(name, str) or not name.strip() or "/" in name:
        raise invalid(field, f"Name the {field} that this is for")
    return name


def take_wait(args: Json) -> float:
    return min(LONGEST_WAIT, bodies.check(AnyWait, {"wait": args.pop("wait", None)})["wait"])


class AnyWait(bodies.Nothing):
    wait = bodies.Seconds(default=USUAL_WAIT, min_value=0)


def from_registry(tool: Tool) -> Entry:
    async def run(rest: Rest, args: Json) -> Json:
        name = take_name(args, "space")
        try:
            return await rest.post(f"/spaces/{name}/tools/{tool.name}", **args)
        except RefusedError as refusal:
            if tool.name != "navigate" or refusal.problem["code"] != "not_found" or name.startswith("spc_"):
                raise
        tool.parse(args)
        await rest.post("/spaces", name=name)
        return await rest.post(f"/spaces/{name}/tools/navigate", **args)

    name = {"screenshot": "browser_take_screenshot"}.get(tool.name, f"browser_{tool.name}")
    name = tool.name if tool.on_desktop else name
    about = tool.description + (" A space name that is new opens a space." if tool.name == "navigate" else "")
    properties, required = tool.parameters["properties"], tool.parameters.get("required", [])
    return Entry(name, about, {"space": SPACE} | properties, ["space", *required], run, tool.needs, tool.reads)


def from_api(name: str, operation_id: str, about: str = "", then: Callable[[Json], Json] = dict) -> Entry:
    schema = openapi()
    [(path, method, operation)] = [
        (path.removeprefix("/api/v1"), method.upper(), operation)
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] == operation_id
    ]
    query = {p["name"]: p["schema"] for p in operation.get("parameters", []) if p["in"] == "query"}
    body: Json = {}
    if content := operation.get("requestBody", {}).get("content"):
        body = schema["components"]["schemas"][content["application/json"]["schema"]["$ref"].rpartition("/")[2]]
    subject = {"space": SPACE} if "{space}" in path else {"task": TASK, "space": SPACE} if "{id}" in path else {}

    async def run(rest: Rest, args: Json) -> Json:
        if "task" in subject and not args.get("task") and "space" in args:
            args["task"] = (await rest.get(f"/spaces/{take_name(args, 'space')}"))["task"]
        target = take_name(args, next(iter(subject))) if subject else ""
        asked = {"wait": take_wait(args)} if "wait" in query and (method == "POST" or args.get("wait")) else {}
        rest_of = {name: value for name, value in args.items() if name not in subject and value is not None}
        call = (asked | rest_of, {}) if method == "GET" else (asked, rest_of)
        return then(await rest.call(method, path.format(space=target, id=target), *call))

    properties = subject | query | body.get("properties", {})
    required = (["space"] if "{space}" in path else []) + body.get("required", [])
    if "wait" in query:
        properties["wait"] = WAIT if method == "POST" else WAIT | {"description": "Seconds to wait, if any."}
    return Entry(name, about or operation["description"], properties, required, run, only_reads=method == "GET")


def asked(outcome: Json) -> Json:
    if question := outcome.get("question"):
        return {"status": "pending", "url": question["url"], "next_step": STILL_PENDING, "question": question}
    return outcome | {"next_step": "This space is already a person's. Leave it to them."}


def queued(task: Json) -> Json:
    return task or {"status": "pending", "next_step": "No task is queued. Call again to keep waiting."}


async def wait_for_human(rest: Rest, args: Json) -> Json:
    name, seconds = take_name(args, "space"), take_wait(args)
    bodies.check(bodies.Nothing, args)
    control = await rest.get(f"/spaces/{name}/control", wait=seconds)
    question = control["question"]
    if question and question["status"] == "pending":
        return asked(control)
    if control["ownership"] == "user" and control["state"] == "open":
        return control | {"status": "user-owned", "next_step": "This space is a person's now. Leave it to them."}
    if question is None:
        return control | {"status": "none", "next_step": "Nobody has been asked in this space."}
    return control | {"status": question["status"], "next_step": question["next_step"]}


@functools.cache
def catalog() -> dict[str, Entry]:
    waiting = (
        "Wait for the person. While `status` is pending, call it again: people can take many minutes. `done` means only"
        " that they handed back, not that it worked, so take a snapshot and check. `cancelled` means stop the task."
    )
    entries = [
        *map(from_registry, TOOLS.values()),
        from_api("browser_handoff", "hand_off", "Ask a person to work in this space's live page." + ASKING, asked),
        from_api("request_box_help", "box_help", "Ask a person to work at this space's desktop." + ASKING, asked),
        Entry("wait_for_human", waiting, {"space": SPACE, "wait": WAIT}, ["space"], wait_for_human, only_reads=True),
        from_api("report_progress", "report_progress", "Show the team a few words on what you are doing now."),
        from_api(
            "take_over",
            "take_over",
            "Withdraw your own request for help, when you no longer need it. Never use it to get past a person.",
        ),
        from_api("take_next_task", "take_next_task", then=queued),
        *(
            from_api(name, name)
            for name in (
                *("open_space", "reopen_space", "list_spaces", "complete_space", "list_files"),
                *("create_task", "get_task", "list_messages", "post_message", "fetch", "finish_task"),
            )
        ),
    ]
    return {entry.name: entry for entry in entries}

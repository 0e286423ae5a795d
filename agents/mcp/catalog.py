"""The MCP tools: the registry's under the names that models know from Playwright MCP, and the API's other calls."""

import functools
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agents.api.reference import openapi
from agents.mcp import handlers
from agents.mcp.handlers import LONGEST_WAIT, USUAL_WAIT
from handover.models import Agent
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS, Tool
from handover.protocol.tools.schemas import portable
from handover.usecases.caller import AgentCaller

Run = Callable[[AgentCaller, Json], Awaitable[Json]]

SPACE = {"type": "string"}
PROFILE = {"type": "string", "description": "The profile's name."}
TASK = {"type": "string", "description": "Its id. Or name a space of its."}
QUESTION = {"type": "string", "description": "The question's id."}
WAIT = {"type": "number", "description": f"Seconds to wait: {USUAL_WAIT} by default, at most {LONGEST_WAIT}."}
ROUND = {"type": "integer", "description": "`next_round` of the last wait."}

# These are listed only for a client that asks, by /mcp?tools=GROUP,GROUP. They can be called all the same.
OTHER_GROUPS = {
    "files": ("upload_file",),
    "debugging": ("list_steps",),
    "logins": ("list_profiles", "get_profile", "check_profile", "list_credentials"),
    "questions": ("list_questions", "withdraw_question", "make_guest_link"),
}
GROUPS = {
    group: (*(tool.mcp_name for tool in TOOLS.values() if tool.group == group), *OTHER_GROUPS.get(group, ()))
    for group in (*(tool.group for tool in TOOLS.values() if tool.group), *OTHER_GROUPS)
}

ASKING = (
    " Use it for a CAPTCHA or a payment. For a login, call browser_sign_in first. It returns at once, with a link: show"
    " that to your user, then call wait_for_human. Until the person hands back, the space is locked. The lock is a"
    " stop, not an obstacle: do not retry, take over, or open another space to get around it."
)
ASKING_FOR_A_REPLY = (
    "Ask a person for a choice, a line of text or an approval, without giving them the page. Then call wait_for_human"
    " with the question's id. Only `answer.value` true is a yes."
)
SIGNING_IN = (
    "Call this first when a page needs a login; never ask for a password in the chat. It uses a stored credential, or"
    " else asks a person, in a browser that you cannot see. If `status` is pending, show `url` to your user and call"
    " wait_for_human. Afterwards take a snapshot and check."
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

    @property
    def waits(self) -> bool:
        return "round" in self.properties


def from_registry(tool: Tool) -> Entry:
    run = functools.partial(handlers.call_tool, tool)
    about = tool.description + (" A space name that is new opens a space." if tool.opens_space else "")
    properties = {name: shape for name, shape in tool.parameters["properties"].items() if name != "fit"}
    required = ["space", *tool.parameters.get("required", [])]
    return Entry(tool.mcp_name, about, {"space": SPACE} | properties, required, run, tool.needs, tool.reads)


def from_api(run: Run, name: str = "", about: str = "", needs: str | None = None) -> Entry:
    """A tool with the arguments, and by default the name and description, of the REST operation named like `run`."""
    operation_id = run.__name__
    schema = openapi()
    [(path, method, operation)] = [
        (path.removeprefix("/api/v1"), method.upper(), operation)
        for path, methods in schema["paths"].items()
        for method, operation in methods.items()
        if operation["operationId"] == operation_id
    ]
    query = {p["name"]: portable(p["schema"], {}) for p in operation.get("parameters", []) if p["in"] == "query"}
    body: Json = {}
    if content := operation.get("requestBody", {}).get("content"):
        body = portable(content["application/json"]["schema"], schema["components"]["schemas"])
    named = {name: shape for name, shape in {"space": SPACE, "name": PROFILE}.items() if f"{{{name}}}" in path}
    named |= {"question": QUESTION} if path.startswith("/questions/") else {}
    subject = {"task": TASK, "space": SPACE} if path.startswith("/tasks/{id}") else named

    properties = subject | query | body.get("properties", {})
    required = list(named) + body.get("required", [])
    if "wait" in query:
        properties["wait"] = WAIT if method == "POST" else WAIT | {"description": "Seconds to wait, if any."}
        properties["round"] = ROUND
    description = about or operation["description"]
    return Entry(name or operation_id, description, properties, required, run, needs, only_reads=method == "GET")


@functools.cache
def catalog() -> dict[str, Entry]:
    waiting = (
        "Wait for the person, by a question's id or by its space. While `status` is pending, call it again: people can"
        " take many minutes. After a hand-off, `done` means only that they handed back, not that it worked, so take a"
        " snapshot and check. `cancelled` means stop the task."
    )
    entries = [
        *map(from_registry, TOOLS.values()),
        from_api(handlers.sign_in, "browser_sign_in", SIGNING_IN),
        from_api(handlers.hand_off, "browser_handoff", "Ask a person to work in this space's live page." + ASKING),
        from_api(handlers.box_help, "request_box_help", "As browser_handoff, for work at this space's desktop."),
        from_api(handlers.ask, "ask_human", ASKING_FOR_A_REPLY),
        from_api(handlers.withdraw_question),
        from_api(handlers.list_steps),
        from_api(handlers.list_questions),
        from_api(handlers.make_guest_link, needs="guests"),
        Entry(
            "wait_for_human",
            waiting,
            {"space": SPACE, "question": QUESTION, "wait": WAIT, "round": ROUND},
            [],
            handlers.wait_for_human,
            only_reads=True,
        ),
        Entry(
            "upload_file",
            "Add a file to a space, for browser_file_upload or browser_drop. Give its content as text or as base64.",
            {"space": SPACE} | {name: {"type": "string"} for name in ("name", "text", "base64")},
            ["space", "name"],
            handlers.upload_file,
        ),
        from_api(handlers.report_progress, about="Show the team a few words on what you are doing now."),
        from_api(
            handlers.take_over,
            about="Withdraw your own request for help, when you no longer need it. Never use it to get past a person.",
        ),
        *map(from_api, (handlers.take_next_task, handlers.open_space, handlers.reopen_space, handlers.list_spaces)),
        *map(from_api, (handlers.complete_space, handlers.list_files, handlers.create_task, handlers.get_task)),
        *map(from_api, (handlers.list_messages, handlers.post_message, handlers.fetch, handlers.finish_task)),
        *map(
            from_api, (handlers.list_profiles, handlers.get_profile, handlers.check_profile, handlers.list_credentials)
        ),
    ]
    return {entry.name: entry for entry in entries}


def listed_for(agent: Agent, groups: str) -> list[Entry]:
    """`groups` is what the address has after ?tools=."""
    asked = set(re.findall(r"\w+", groups.lower()))
    if unknown := sorted(asked - GROUPS.keys() - {"all"}):
        raise invalid("tools", f"{unknown[0][:40]!r} is no group. Give all, or some of {', '.join(GROUPS)}")
    left_out = {name for group, names in GROUPS.items() if not asked & {group, "all"} for name in names}
    allowed = (entry for entry in catalog().values() if not entry.needs or agent.may(entry.needs))
    return [entry for entry in allowed if entry.name not in left_out]

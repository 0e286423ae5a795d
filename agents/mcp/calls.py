"""An MCP call: it finds its subject among its arguments, checks the rest, and runs an operation."""

from typing import Any

from rest_framework.serializers import IntegerField, Serializer

from agents import bodies
from agents.mcp.leaving import while_present
from agents.operations.declaring import SUBJECTS, Mcp, Operation, Subject, as_json
from agents.operations.for_models import LONGEST_WAIT, USUAL_WAIT, asked, still_pending, with_reason
from handover import selectors
from handover.infra.db import db
from handover.models import Space
from handover.protocol.errors import invalid
from handover.protocol.host import Json
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import control, tools


class AnyWait(Serializer):
    wait = bodies.Number(default=USUAL_WAIT, min_value=0)
    round = IntegerField(default=0)


# Each `take_` function removes what it reads from the arguments, so that the rest can be checked as a request's body.


def take_name(args: Json, field: str) -> str:
    name = args.pop(field, None)
    if not isinstance(name, str) or not name.strip() or "/" in name:
        raise invalid(field, f"Name the {field} that this is for")
    return name


def take_wait(args: Json) -> float:
    return min(LONGEST_WAIT, bodies.check(AnyWait, {"wait": args.pop("wait", None)})["wait"])


def take_round(args: Json) -> int:
    return bodies.check(AnyWait, {"round": args.pop("round", None)})["round"]


async def take_space(caller: AgentCaller, args: Json) -> Space:
    return await db(selectors.agent_space, caller.agent, take_name(args, "space"))


async def take_subject(subject: Subject, shape: type[Serializer], caller: AgentCaller, args: Json) -> Any:
    """A model that has only opened a space may not know its task's id, so it can name the space instead."""
    if subject.argument == "task":
        if not args.get("task") and "space" in args:
            args["task"] = (await take_space(caller, dict(args))).task_id
        if "space" not in shape().fields:
            args.pop("space", None)
    return await db(subject.find, caller.agent, take_name(args, subject.argument))


def checked(shape: type[Serializer], args: Json) -> Json:
    """Models often send null for an argument that they mean to leave out, even for one that does not exist."""
    return bodies.check(shape, {name: value for name, value in args.items() if value is not None})


async def call_operation(operation: Operation, mcp: Mcp, caller: AgentCaller, args: Json) -> Json:
    shape = mcp.arguments or operation.arguments
    found = [await take_subject(operation.subject, shape, caller, args)] if operation.subject else []
    if operation.query and operation.method == "POST":
        args = {"wait": take_wait(args)}
    elif operation.query:  # A tool that only reads waits only if it is asked to.
        args = {name: value for name, value in args.items() if value != ""}
        if args.get("wait"):
            args["wait"] = take_wait(args)
    result = await operation.run(caller, *found, **checked(shape, args))
    if mcp.then:
        return await mcp.then(caller, result)
    return as_json(result, "/api/v1/" + operation.path_with(getattr(found[0], "id", found[0]) if found else ""))


class FetchPart(bodies.Fetch):
    offset = IntegerField(default=0, min_value=0)


async def fetch(caller: AgentCaller, args: Json) -> Json:
    """No page is kept, so each part is fetched anew."""
    task = await take_subject(SUBJECTS["{task}"], FetchPart, caller, args)
    asked = checked(FetchPart, args)
    page: Json = dict(await while_present(caller, tools.fetch(caller, task, url=asked["url"])))
    if (offset := asked["offset"]) > len(page["text"]):
        raise invalid("offset", f"The text now has {len(page['text'])} characters. Start again from 0")
    return page | {"text": page["text"][offset:], "offset": offset}


async def wait_for_human(caller: AgentCaller, args: Json) -> Json:
    seconds = take_wait(args)
    if args.get("question"):
        return await asked(caller, await control.wait_for_question(caller, take_name(args, "question"), wait=seconds))
    space = await take_space(caller, args)
    checked(bodies.Nothing, {name: value for name, value in args.items() if name != "question"})
    if space.agent_drives and (awaited := await db(selectors.awaited_reply, space)):
        return await asked(caller, await control.wait_for_question(caller, awaited.id, wait=seconds))
    state = await control.wait_for_control(caller, space, wait=seconds)
    question = state["question"]
    if question and question["status"] == "pending":
        return still_pending(question)
    if state["ownership"] == "user" and state["state"] == "open":
        return state | {"status": "user-owned", "next_step": "This space is a person's now. Leave it to them."}
    if question is None:
        return state | {"status": "none", "next_step": "Nobody has been asked in this space."}
    return state | {"status": question["status"], **with_reason(question, question["next_step"])}

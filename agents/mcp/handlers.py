"""What each MCP tool does: parse its arguments, call a use case, and put the answer in a model's terms."""

from base64 import b64decode

from django.core.files.base import ContentFile
from rest_framework.serializers import IntegerField, Serializer, ValidationError

from agents import bodies
from agents.links import page_as_json
from agents.mcp.leaving import while_present
from handover import selectors
from handover.infra.db import db
from handover.models import Question, Space, Task
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.tools import Tool
from handover.usecases import logins, replies, signing_in
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import control, files, opening, replays, tools
from handover.usecases.tasks import tasks

USUAL_WAIT, LONGEST_WAIT = 25, 45  # MCP clients give up on a call after 60 seconds.
STILL_PENDING = (
    "Pending: the person has not handed back yet. Call wait_for_human again, and do nothing else to this space."
    " They work at `url`."
)
NO_REPLY_YET = "Pending: nobody has answered yet. Call wait_for_human with this question's id. They answer at `url`."
USER_OWNED = "This space is already a person's. Leave it to them."


class AnyWait(Serializer):
    wait = bodies.Number(default=USUAL_WAIT, min_value=0)
    round = IntegerField(default=0)


class FileContent(Serializer):
    name = bodies.Text(255)
    text = bodies.Text(limits.BODY_BYTES, optional=True, trim_whitespace=False)
    base64 = bodies.Text(limits.BODY_BYTES, optional=True)

    def validate_base64(self, text: str) -> bytes:
        try:
            return b64decode("".join(text.rpartition("base64,")[2].split()), validate=True)
        except ValueError:
            raise ValidationError("Not base64.") from None

    def validate(self, file: Json) -> Json:
        if ("text" in file) == ("base64" in file):
            raise ValidationError({"text": "Give either text or base64."})
        return file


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


async def take_task(caller: AgentCaller, args: Json) -> Task:
    """A model that has only opened a space may not know its task's id, so it can name the space instead."""
    if not args.get("task") and "space" in args:
        args["task"] = (await take_space(caller, args)).task_id
    args.pop("space", None)
    return await db(selectors.agent_task, caller.agent, take_name(args, "task"))


async def take_question(caller: AgentCaller, args: Json) -> Question:
    return await db(selectors.get_or_404, selectors.agent_questions(caller.agent), take_name(args, "question"))


def checked(shape: type[Serializer], args: Json) -> Json:
    """Models often send null for an argument that they mean to leave out, even for one that does not exist."""
    return bodies.check(shape, {name: value for name, value in args.items() if value is not None})


def checked_query(shape: type[Serializer], args: Json) -> Json:
    """For a tool that only reads. It waits only if it is asked to."""
    if args.get("wait"):
        args["wait"] = take_wait(args)
    return checked(shape, {name: value for name, value in args.items() if value != ""})


async def call_tool(tool: Tool, caller: AgentCaller, args: Json) -> Json:
    name = take_name(args, "space")
    try:
        space = await db(selectors.agent_space, caller.agent, name)
    except Problem as problem:
        if not tool.opens_space or problem.code != "not_found" or name.startswith(f"{Space.prefix}_"):
            raise
        tool.parse(args)  # A call with bad arguments should leave no space behind.
        opened = await open_space(caller, {"name": name})
        space = await db(selectors.agent_space, caller.agent, opened["id"])
    fitted = {"fit": True} if "fit" in tool.args.model_fields else {}
    return await while_present(caller, tools.call_tool(caller, space, tool.name, args | fitted))


async def hand_off(caller: AgentCaller, args: Json, kind: str = Question.Kind.HAND_OFF) -> Json:
    outcome = await control.hand_off(caller, await take_space(caller, args), kind=kind, **checked(bodies.HandOff, args))
    if question := outcome.get("question"):
        return still_pending(question)
    return outcome | {"next_step": USER_OWNED}


async def box_help(caller: AgentCaller, args: Json) -> Json:
    return await hand_off(caller, args, Question.Kind.BOX_HELP)


async def sign_in(caller: AgentCaller, args: Json) -> Json:
    """It waits while a credential is tried, so that the usual sign-in is one call."""
    outcome = await signing_in.sign_in(caller, await take_space(caller, args), **checked(bodies.SignIn, args))
    if "question" not in outcome:
        return outcome | {"next_step": USER_OWNED}
    question = await control.wait_for_question(caller, outcome["question"]["id"], wait=USUAL_WAIT, for_people=False)
    return as_outcome(question)


async def list_credentials(caller: AgentCaller, args: Json) -> Json:
    page = await signing_in.list_credentials(caller, **checked_query(bodies.Page, args))
    return page_as_json(page, "/api/v1/credentials")


def as_outcome(question: Json) -> Json:
    if question["status"] == "pending":
        return still_pending(question)
    return {"status": question["status"], "next_step": question["next_step"], "question": question}


def still_pending(question: Json) -> Json:
    next_step = NO_REPLY_YET if question["kind"] in Question.TAKING_A_REPLY else STILL_PENDING
    return {"status": "pending", "url": question["url"], "next_step": next_step, "question": question}


async def ask(caller: AgentCaller, args: Json) -> Json:
    space = args.get("space")
    task = await take_task(caller, args)
    return as_outcome(await replies.ask(caller, task, **checked(bodies.NewQuestion, args | {"space": space})))


async def list_questions(caller: AgentCaller, args: Json) -> Json:
    task = await take_task(caller, args)
    page = await replies.list_questions(caller, task, **checked_query(bodies.Page, args))
    return page_as_json(page, f"/api/v1/tasks/{task.id}/questions")


async def withdraw_question(caller: AgentCaller, args: Json) -> Json:
    return await replies.withdraw(caller, await take_question(caller, args), **checked(bodies.Nothing, args))


async def make_guest_link(caller: AgentCaller, args: Json) -> Json:
    question = await take_question(caller, args)
    return await replies.make_guest_link(actor=caller.agent, question=question, **checked(bodies.NewGuestLink, args))


async def wait_for_human(caller: AgentCaller, args: Json) -> Json:
    seconds = take_wait(args)
    if args.get("question"):
        return as_outcome(await control.wait_for_question(caller, take_name(args, "question"), wait=seconds))
    space = await take_space(caller, args)
    checked(bodies.Nothing, {name: value for name, value in args.items() if name != "question"})
    if space.agent_drives and (awaited := await db(selectors.awaited_reply, space)):
        return as_outcome(await control.wait_for_question(caller, awaited.id, wait=seconds))
    state = await control.wait_for_control(caller, space, wait=seconds)
    question = state["question"]
    if question and question["status"] == "pending":
        return still_pending(question)
    if state["ownership"] == "user" and state["state"] == "open":
        return state | {"status": "user-owned", "next_step": "This space is a person's now. Leave it to them."}
    if question is None:
        return state | {"status": "none", "next_step": "Nobody has been asked in this space."}
    return state | {"status": question["status"], "next_step": question["next_step"]}


async def take_over(caller: AgentCaller, args: Json) -> Json:
    return await control.take_over(caller, await take_space(caller, args), **checked(bodies.Nothing, args))


async def open_space(caller: AgentCaller, args: Json) -> Json:
    space, _ = await opening.open_space(caller, **checked(bodies.NewSpace, args))
    return space


async def reopen_space(caller: AgentCaller, args: Json) -> Json:
    space, _ = await opening.reopen_space(caller, await take_space(caller, args), **checked(bodies.Nothing, args))
    return space


async def list_spaces(caller: AgentCaller, args: Json) -> Json:
    return page_as_json(await opening.list_spaces(caller, **checked_query(bodies.Page, args)), "/api/v1/spaces")


async def complete_space(caller: AgentCaller, args: Json) -> Json:
    return await control.complete_space(caller, await take_space(caller, args), **checked(bodies.Complete, args))


async def list_files(caller: AgentCaller, args: Json) -> Json:
    space = await take_space(caller, args)
    page = await files.list_files(caller, space, **checked_query(bodies.Page, args))
    return page_as_json(page, f"/api/v1/spaces/{space.id}/files")


async def upload_file(caller: AgentCaller, args: Json) -> Json:
    space, file = await take_space(caller, args), checked(FileContent, args)
    content = ContentFile(file["base64"] if "base64" in file else file["text"].encode(errors="replace"), file["name"])
    return await files.upload(caller.hosts, actor=caller.agent, space=space, content=content)


async def list_profiles(caller: AgentCaller, args: Json) -> Json:
    return page_as_json(await logins.list_profiles(caller, **checked_query(bodies.Page, args)), "/api/v1/profiles")


async def get_profile(caller: AgentCaller, args: Json) -> Json:
    return await logins.get_profile(caller, take_name(args, "name"), **checked(bodies.Nothing, args))


async def check_profile(caller: AgentCaller, args: Json) -> Json:
    return await logins.check_profile(caller, take_name(args, "name"), **checked(bodies.Check, args))


async def create_task(caller: AgentCaller, args: Json) -> Json:
    return await tasks.create_task(caller, **checked(bodies.NewTask, args))


async def take_next_task(caller: AgentCaller, args: Json) -> Json:
    task = await tasks.take_next_task(caller, wait=take_wait(args))
    return task or {"status": "pending", "next_step": "No task is queued. Call again to keep waiting."}


async def get_task(caller: AgentCaller, args: Json) -> Json:
    task = await take_task(caller, args)
    return await tasks.get_task(caller, task.id, **checked_query(bodies.Wait, args))


async def list_messages(caller: AgentCaller, args: Json) -> Json:
    task = await take_task(caller, args)
    page = await tasks.list_messages(caller, task.id, **checked_query(bodies.MessagesQuery, args))
    return page_as_json(page, f"/api/v1/tasks/{task.id}/messages")


async def list_steps(caller: AgentCaller, args: Json) -> Json:
    task = await take_task(caller, args)
    page = await replays.list_steps(viewer=caller.agent, task=task, **checked_query(bodies.Page, args))
    return page_as_json(page, f"/api/v1/tasks/{task.id}/steps")


async def post_message(caller: AgentCaller, args: Json) -> Json:
    return await tasks.post_message(caller, await take_task(caller, args), **checked(bodies.NewMessage, args))


async def report_progress(caller: AgentCaller, args: Json) -> Json:
    return await tasks.report_progress(caller, await take_task(caller, args), **checked(bodies.Progress, args))


async def fetch(caller: AgentCaller, args: Json) -> Json:
    task = await take_task(caller, args)
    return await while_present(caller, tools.fetch(caller, task, **checked(bodies.Fetch, args)))


async def finish_task(caller: AgentCaller, args: Json) -> Json:
    return await tasks.finish_task(caller, await take_task(caller, args), **checked(bodies.Finish, args))

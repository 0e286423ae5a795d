"""Results in a model's terms: a `status`, and the next step in words."""

from handover.models import Question
from handover.protocol.host import Json
from handover.serializers import UNATTENDED, QuestionJson, TaskJson
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import control
from handover.usecases.spaces.control import ControlOutcome

USUAL_WAIT, LONGEST_WAIT = 25, 45  # MCP clients give up on a call after 60 seconds.
STILL_PENDING = (
    "Pending: the person has not handed back yet. Call wait_for_human again, and do nothing else to this space."
    " They work at `url`."
)
STILL_TRYING = "Pending: a stored credential is being tried, and nobody is needed yet. Call wait_for_human."
NO_REPLY_YET = "Pending: nobody has answered yet. Call wait_for_human with this question's id. They answer at `url`."
USER_OWNED = "This space is already a person's. Leave it to them."


def still_pending(question: QuestionJson) -> Json:
    next_step = NO_REPLY_YET if question["kind"] in Question.TAKING_A_REPLY else STILL_PENDING
    if question["next_step"] == UNATTENDED:
        next_step = STILL_TRYING
    return {"status": "pending", "url": question["url"], **with_reason(question, next_step)}


def with_reason(question: QuestionJson, next_step: str) -> Json:
    obstacle = {"obstacle": question["obstacle"]} if question.get("obstacle") else {}
    return {**obstacle, "next_step": next_step, "question": question}


async def asked(caller: AgentCaller, question: QuestionJson) -> Json:
    if question["status"] == "pending":
        return still_pending(question)
    return {"status": question["status"], **with_reason(question, question["next_step"])}


async def handed_off(caller: AgentCaller, outcome: ControlOutcome) -> Json:
    return still_pending(outcome["question"]) if "question" in outcome else {**outcome, "next_step": USER_OWNED}


async def signed_in(caller: AgentCaller, outcome: ControlOutcome) -> Json:
    """It waits while a credential is tried, so that the usual sign-in is one call."""
    if "question" not in outcome:
        return await handed_off(caller, outcome)
    question = await control.wait_for_question(caller, outcome["question"]["id"], wait=USUAL_WAIT, for_people=False)
    return await asked(caller, question)


async def taken(caller: AgentCaller, task: TaskJson | None) -> Json:
    return task or {"status": "pending", "next_step": "No task is queued. Call again to keep waiting."}

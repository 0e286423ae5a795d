"""Questions: an agent asks, waits and withdraws. Only a person, with a login cookie, may answer."""

from typing import Any

from drf_spectacular.utils import inline_serializer
from rest_framework.serializers import URLField

from agents.bodies import Answer, NewGuestLink, NewQuestion, Page, Reply, Wait
from agents.operations import for_models
from agents.operations.declaring import EITHER, PEOPLE, Mcp, get, page_of, post
from handover.models import Question
from handover.serializers import AnyQuestionSerializer, QuestionJson, QuestionSerializer
from handover.usecases import holding, replies
from handover.usecases.caller import AgentCaller, PersonCaller
from handover.usecases.spaces import control

ASK = Mcp(
    "ask_human",
    "Ask a person for a choice, a line of text or an approval, without giving them the page. Then call wait_for_human"
    " with the question's id. Only `answer.value` true is a yes.",
    then=for_models.asked,
)
GROUPED, WITHDRAW = Mcp(group="questions"), Mcp(group="questions", destroys=True)


async def make_guest_link(caller: AgentCaller | PersonCaller, question: Question, email: str = "") -> dict[str, str]:
    """A link with which somebody who has no account can answer this one question. It replaces any earlier one."""
    return {"url": await replies.make_guest_link(actor=caller.actor, question=question, email=email)}


async def reply_to_question(caller: PersonCaller, question: Question, **body: Any) -> QuestionJson:
    """Answer a choice, a text or an approval. The same reply again changes nothing."""
    return await replies.reply(caller.hosts, user=caller.actor, question=question, **body)


async def claim_question(caller: PersonCaller, question: Question) -> QuestionJson:
    """Take the controls for a question."""
    return await holding.claim(caller.hosts, user=caller.actor, question=question)


async def answer_question(caller: PersonCaller, **body: Any) -> QuestionJson:
    """Press Done or Cancel. The same answer again changes nothing."""
    return await holding.answer(caller.hosts, user=caller.actor, **body)


OPERATIONS = [
    get("tasks/{task}/questions", replies.list_questions, page_of(AnyQuestionSerializer), Page, mcp=GROUPED),
    post("tasks/{task}/questions", replies.ask, {201: AnyQuestionSerializer}, NewQuestion, commits=True, mcp=ASK),
    get("questions/{id}", control.wait_for_question, AnyQuestionSerializer, Wait, name="get_question"),
    post("questions/{question}/withdraw", replies.withdraw_question, AnyQuestionSerializer, commits=True, mcp=WITHDRAW),
    post(
        "questions/{question}/guest-link",
        make_guest_link,
        inline_serializer("GuestLink", {"url": URLField()}),
        NewGuestLink,
        callers=EITHER,
        replays=False,
        mcp=Mcp(group="questions", needs="guests", destroys=True),
    ),
    post("questions/{question}/reply", reply_to_question, AnyQuestionSerializer, Reply, callers=PEOPLE, tag="people"),
    post("questions/{question}/claim", claim_question, QuestionSerializer, callers=PEOPLE, tag="people"),
    post("answers", answer_question, QuestionSerializer, Answer, callers=PEOPLE, tag="people"),
]

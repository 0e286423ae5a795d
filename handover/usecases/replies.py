"""An agent asks for a choice, a text or an approval, and a person replies."""

from datetime import timedelta

from django.conf import settings

from handover import selectors, serializers
from handover.actions.questions import replies
from handover.actions.questions.questions import Ask
from handover.actions.teams import guests
from handover.infra.db import db
from handover.models import Agent, Question, Task, User
from handover.protocol.errors import Problem, invalid
from handover.serializers import QuestionJson
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page


async def ask(
    caller: AgentCaller,
    task: Task,
    *,
    kind: str,
    instruction: str,
    timeout: float,
    choices: list[str] | None = None,
    multiple: bool = False,
    assignee: str = "",
    space: str = "",
) -> QuestionJson:
    """Ask a person for a choice, a text or an approval. You keep your spaces, and may ask several at once."""
    about, picture = await db(selectors.agent_space, caller.agent, space) if space else None, b""
    if about and about.conversation_id != task.conversation_id:
        raise invalid("space", "That space belongs to another conversation")
    if about and about.agent_drives:
        try:
            picture = await caller.hosts.of(about).picture(about.lease)
        except Problem:
            picture = b""  # A person has just taken the page, or it is gone. The question stands without it.

    def create() -> QuestionJson:
        person = selectors.teammate(caller.agent.team_id, assignee, field="assignee") if assignee else None
        asked = Ask(kind, instruction, assignee=person, timeout=timedelta(seconds=timeout))
        return serializers.question(
            replies.ask(task=task, asked=asked, space=about, picture=picture, choices=choices or [], multiple=multiple)
        )

    return await caller.commit(create)


async def withdraw_question(caller: AgentCaller, question: Question) -> QuestionJson:
    """Withdraw a choice, a text or an approval that you no longer need. A request that waits for it fails."""
    return await caller.commit(lambda: serializers.question(replies.withdraw(question=question)))


async def reply(hosts: Hosts, *, user: User, question: Question, value: object, comment: str = "") -> QuestionJson:
    def act() -> tuple[Question, QuestionJson]:
        answered = replies.reply(user=user, question=question, value=value, comment=comment)
        return answered, serializers.question(answered)

    answered, shown = await db(act)
    await hosts.pass_on_decision(answered)
    return shown


async def make_guest_link(*, actor: User | Agent, question: Question, email: str = "") -> str:
    link = await db(guests.make_link, actor=actor, question=question, email=email)
    return settings.PUBLIC_URL + link.path


async def list_questions(caller: AgentCaller, task: Task, *, limit: int, cursor: str = "") -> Page[QuestionJson]:
    """A task's questions of every kind, newest first."""
    rows = (
        selectors.agent_questions(caller.agent).filter(task=task).select_related("credential_attempt", "ruled_request")
    )
    return await db(page, rows, serializers.question, newest_first=True, cursor=cursor, limit=limit)

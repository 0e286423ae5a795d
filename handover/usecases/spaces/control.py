"""An agent passes a space's controls to a person, takes them back, or waits for them.

Each of these answers only once the host has complied, so that what the agent is told is already true of the browser.
"""

from collections.abc import Callable
from datetime import timedelta
from typing import NotRequired, TypedDict, TypeVar

from handover import selectors, serializers
from handover.actions.questions.questions import Ask
from handover.actions.spaces import spaces
from handover.infra.db import db
from handover.models import Question, Space
from handover.protocol.host import Json
from handover.serializers import QuestionJson, SpaceJson
from handover.usecases.caller import AgentCaller

T = TypeVar("T")
Reading = tuple[Space | None, T]  # an answer, and the space whose control it speaks of


class ControlOutcome(TypedDict):
    done: bool
    skipped: NotRequired[str]
    question: NotRequired[QuestionJson]


DONE, SKIPPED = ControlOutcome(done=True), ControlOutcome(done=False, skipped="user-owned")


async def hand_off(
    caller: AgentCaller,
    space: Space,
    *,
    reason: str,
    timeout: float,
    instruction: str = "",
    assignee: str = "",
    kind: str = Question.Kind.HAND_OFF,
    done_when: Json | None = None,
    sealed: bool = False,
) -> ControlOutcome:
    """Ask a person to take the controls. Until the question ends, every tool gets 423."""

    def ask() -> ControlOutcome:
        person = selectors.teammate(space.team_id, assignee, field="assignee") if assignee else None
        asked = Ask(kind, instruction, reason, person, timedelta(seconds=timeout), done_when, sealed)
        question, _ = spaces.hand_off(space=space, ask=asked)
        return ControlOutcome(done=True, question=serializers.question(question)) if question else SKIPPED

    return await change_control(caller, space, ask)


async def take_over(caller: AgentCaller, space: Space) -> ControlOutcome:
    """Take the controls back. While a person is at them, this needs the force permission."""

    def take() -> ControlOutcome:
        spaces.take_over(space=space)
        return DONE

    return await change_control(caller, space, take)


async def complete_space(caller: AgentCaller, space: Space, *, keep: bool) -> ControlOutcome:
    """Close the space; or, with `keep`, leave its page to the person."""
    return await change_control(caller, space, lambda: DONE if spaces.complete(space=space, keep=keep) else SKIPPED)


async def change_control(caller: AgentCaller, space: Space, action: Callable[[], ControlOutcome]) -> ControlOutcome:
    answer = await caller.commit(action)
    await wait_for_host(caller, space)
    return answer


async def wait_for_host(caller: AgentCaller, space: Space) -> None:
    # The space is read again because a retry replays its answer without running the action, and must wait too.
    await caller.hosts.wait_for_host_or_close(await db(Space.objects.get, pk=space.pk))


async def get_space(caller: AgentCaller, space: Space) -> SpaceJson:
    """A space, by id or name."""

    def read() -> Reading[SpaceJson]:
        found = selectors.agent_space(caller.agent, space.id)
        return found, serializers.space(found)

    return await confirmed(caller, await db(read), read)


async def wait_for_control(caller: AgentCaller, space: Space, *, wait: float) -> Json:
    """Who has the controls. `wait` waits until the agent does, or the space or its task has ended."""

    def read() -> tuple[Space, Json]:
        # One query, so that the space and its question are from the same moment.
        asked = Question.objects.filter(space=space.id).select_related("space__task", "answered_by", "assignee")
        question = asked.order_by("-created_at").first()
        found = (question and question.space) or selectors.agent_space(caller.agent, space.id)
        if question is None and found.epoch and asked.exists():  # The first question came between the two queries.
            return read()
        about = {"task_status": found.task.status, "question": question and serializers.question(question)}
        return found, serializers.control(found) | about

    def over(reading: tuple[Space, Json]) -> bool:
        return reading[0].agent_drives or not reading[0].is_open or reading[0].task.ended

    return await confirmed(caller, await caller.wait(wait, space.id, read, over), read)


async def wait_for_question(
    caller: AgentCaller, question_id: str, *, wait: float, for_people: bool = True
) -> QuestionJson:
    """A question. `wait` waits while it is pending.

    Without `for_people`, the wait also ends when a stored credential has turned out not to be enough.
    """
    question = Question()

    def read() -> Reading[QuestionJson]:
        nonlocal question
        question = selectors.get_or_404(selectors.agent_questions(caller.agent), question_id)
        return question.space, serializers.question(question)

    def is_over(_: object) -> bool:
        return not question.pending or not (for_people or question.is_unattended)

    reading = await caller.wait(wait, question_id, read, is_over)
    await caller.hosts.pass_on_decision(question)
    return await confirmed(caller, reading, read)


async def confirmed(caller: AgentCaller, reading: Reading[T], read: Callable[[], Reading[T]]) -> T:
    """The answer, once the host has complied with it. If the space was lost instead, the answer is read again."""
    space, answer = reading
    if space and not await caller.hosts.wait_for_host(space):
        _, answer = await db(read)
    return answer

"""A person takes a space's controls, hands them back, or ends its work."""

import time

from handover import rights, serializers
from handover.actions.signing_in import sealing, verdicts
from handover.actions.spaces import holding, sign_in_questions, spaces
from handover.infra import metrics
from handover.infra.db import db
from handover.models import Question, Space, User
from handover.protocol.errors import Problem, ignoring_outages
from handover.serializers import QuestionJson
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in import for_checks


async def claim(hosts: Hosts, *, user: User, question: Question) -> QuestionJson:
    """Returns once the host takes this person's input."""
    if question.login_check_id and question.space_id is None:
        await db(sign_in_questions.require_may_take, user=user, question=question)
        question = await for_checks.open_space_for(hosts, question)

    def act() -> tuple[Space, QuestionJson]:
        space, claimed = holding.claim(user=user, question=question)
        return space, serializers.question(claimed)

    space, answer = await db(act)
    await hosts.wait_for_host(space)
    return answer


async def answer(hosts: Hosts, *, user: User, task_id: str, question_id: str, action: str) -> QuestionJson:
    """Done or Cancel."""
    pressed = time.monotonic()

    def act(*, has_carried_over: bool) -> tuple[holding.Answered, QuestionJson]:
        about = {"task_id": task_id, "question_id": question_id, "action": action}
        answered = holding.answer(user=user, **about, has_carried_over=has_carried_over)
        return answered, serializers.question(answered.question)

    answered, question = await db(act, has_carried_over=False)
    if (space := answered.space) and answered.must_carry_over:
        await carry_over(hosts, space, answered.question)
        answered, question = await db(act, has_carried_over=True)
    if space := answered.space:
        await finish_on_host(hosts, space, handed_back=answered.ended_now and action == "done", pressed=pressed)
    return question


async def say_it_worked(hosts: Hosts, *, user: User, space: Space) -> None:
    """A sign-in had no verdict. This is Done first, since it is then that the host says what its page looks like."""
    if not (question := await db(space.pending_question)):
        raise Problem("question_closed", "No question is pending in this space.")
    await answer(hosts, user=user, task_id=question.task_id, question_id=question.pk, action="done")
    await db(verdicts.confirm_at_question, user=user, question=question)


async def carry_over(hosts: Hosts, space: Space, question: Question) -> None:
    """If the login does not work in the agent's browser, the person hears of it once, while they can still choose."""
    try:
        arrived = await hosts.of(space).carry_over(space.lease)
    except Problem as problem:
        if problem.code in ("question_closed", "space_lost"):
            return  # Answering says why, or finds that this was a second press.
        raise
    if not arrived and not question.carry_failed:
        raise Problem("not_carried_over", sealing.NOT_CARRIED_OVER)


async def give_to_agent(hosts: Hosts, *, user: User, space: Space) -> None:
    """Hand over a space that was the person's own."""
    pressed = time.monotonic()
    space = await db(holding.give_to_agent, user=user, space=space)
    await finish_on_host(hosts, space, handed_back=True, pressed=pressed)


async def give_back(hosts: Hosts, *, user: User, space: Space) -> None:
    await finish_on_host(hosts, await db(holding.give_back, user=user, space=space))


async def close_own_space(hosts: Hosts, *, user: User, space: Space) -> None:
    await finish_on_host(hosts, await db(holding.close_own_space, user=user, space=space))


async def close_as_admin(hosts: Hosts, *, user: User, space: Space) -> bool:
    """Returns False if it had ended already."""
    await db(rights.require_admin, user, space.team_id)
    if was_open := space.is_open:
        await finish_on_host(hosts, await db(spaces.close_space, actor=user, space=space, why=f"{user} closed it."))
    return was_open


async def finish_on_host(hosts: Hosts, space: Space, *, handed_back: bool = False, pressed: float = 0) -> None:
    """The second half of ending a person's turn: wait for the host, then start saving the login if they handed back.

    The first half is committed and stands even if the host is away. The reconciler tells the host when it is back.
    """
    with ignoring_outages():
        await hosts.wait_for_host_or_close(space)
        if handed_back and pressed:
            metrics.HAND_BACK.observe(time.monotonic() - pressed)
        if handed_back and space.profile_id and space.is_open:
            hosts.save_login(space, thorough=True)

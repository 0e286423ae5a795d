"""A person takes a space's controls, hands them back, or ends its work."""

import time

from handover import rights, serializers
from handover.actions import holding, spaces
from handover.infra import metrics
from handover.infra.db import db
from handover.models import Question, Space, User
from handover.protocol.errors import ignoring_outages
from handover.protocol.host import Json
from handover.spaces.hosts import Hosts
from handover.usecases import logins


async def claim(hosts: Hosts, *, user: User, question: Question) -> Json:
    """Returns once the host takes this person's input."""
    if question.login_check_id and question.space_id is None:
        question = await logins.open_space_for(hosts, user=user, question=question)

    def act() -> tuple[Space, Json]:
        space, claimed = holding.claim(user=user, question=question)
        return space, serializers.question(claimed)

    space, answer = await db(act)
    await hosts.wait_for_host(space)
    return answer


async def answer(hosts: Hosts, *, user: User, task_id: str, question_id: str, action: str) -> Json:
    """Done or Cancel."""
    pressed = time.monotonic()

    def act() -> tuple[holding.Answered, Json]:
        answered = holding.answer(user=user, task_id=task_id, question_id=question_id, action=action)
        return answered, serializers.question(answered.question)

    answered, question = await db(act)
    handed_back = answered.ended_now and action == "done"
    await finish_on_host(hosts, answered.space, signed_in_by=user if handed_back else None, pressed=pressed)
    return question


async def give_to_agent(hosts: Hosts, *, user: User, space: Space) -> None:
    """Hand over a space that was the person's own."""
    pressed = time.monotonic()
    space = await db(holding.give_to_agent, user=user, space=space)
    await finish_on_host(hosts, space, signed_in_by=user, pressed=pressed)


async def give_back(hosts: Hosts, *, user: User, space: Space) -> None:
    await finish_on_host(hosts, await db(holding.give_back, user=user, space=space))


async def close_own_space(hosts: Hosts, *, user: User, space: Space) -> None:
    await finish_on_host(hosts, await db(holding.close_own_space, user=user, space=space))


async def close_as_admin(hosts: Hosts, *, user: User, space: Space) -> None:
    await db(rights.require_admin, user, space.team_id)
    await finish_on_host(hosts, await db(spaces.close_space, actor=user, space=space, why=f"{user} closed it."))


async def finish_on_host(hosts: Hosts, space: Space, *, signed_in_by: User | None = None, pressed: float = 0) -> None:
    """The second half of ending a person's turn: wait for the host, then start saving the login if they handed back.

    The first half is committed and stands even if the host is away. The reconciler tells the host when it is back.
    """
    with ignoring_outages():
        await hosts.wait_for_host_or_close(space)
        if signed_in_by:
            metrics.HAND_BACK.observe(time.monotonic() - pressed)
            if space.profile_id and space.is_open:
                hosts.save_login(space, thorough=True)

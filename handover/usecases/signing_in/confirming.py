"""A person has looked at a sign-in that had no verdict, and says that it worked."""

from handover.actions.signing_in import verdicts
from handover.infra.db import db
from handover.models import Space, User
from handover.protocol.errors import Problem
from handover.spaces.hosts import Hosts
from handover.usecases import holding


async def say_it_worked(hosts: Hosts, *, user: User, space: Space) -> None:
    """This is Done first, since it is then that the host says what the page looks like."""
    if not (question := await db(space.pending_question)):
        raise Problem("question_closed", "No question is pending in this space.")
    await holding.answer(hosts, user=user, task_id=question.task_id, question_id=question.pk, action="done")
    await db(verdicts.confirm_at_question, user=user, question=question)

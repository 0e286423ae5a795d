"""The browser in which a saved login is renewed, by a stored credential or by a person."""

from typing import Any

from handover.actions.spaces import sign_in_questions, spaces
from handover.infra.db import db
from handover.models import LoginCheck, Question
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.logins.entries import is_credential, kind_of, site_of
from handover.spaces.hosts import Hosts
from handover.usecases.spaces import opening


async def open_space_for(hosts: Hosts, question: Question) -> Question:
    """Give the question of a dead login a browser, at its check's address. Returns the question with its space."""
    check = await db(LoginCheck.objects.select_related("profile__agent", "agent").get, pk=question.login_check_id)

    def is_expiring(key: str, value: Any) -> bool:
        """A login that still works has to be left out, or the site would not offer its sign-in."""
        return (
            bool(check.ends_at)
            and kind_of(key) == "cookie"
            and site_of(key) == check.site
            and is_credential(key, value)
        )

    agent, task = await db(lambda: (question.task.agent, question.task))
    about: Json = {"agent": agent, "profile": check.profile.name, "task": task}
    space, new = await opening.find_or_open(hosts, name=f"sign-in-{question.id[-6:]}", leave_out=is_expiring, **about)
    try:
        question = await db(sign_in_questions.attach_space, question=question, space=space)
    except Problem:
        await db(spaces.close_space, actor=None, space=space, why="Its question had ended.")
        raise
    if new and question.space:
        await hosts.wait_for_host(question.space)
        # If another agent has set the check since, its address must not be opened under this one's rules.
        await hosts.of(space).visit(space.id, check.url if agent == check.agent else check.origin)
    return question

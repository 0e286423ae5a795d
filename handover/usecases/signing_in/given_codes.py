"""A sign-in has asked people for its code or link, and gets it from one of them, or from a message that was late."""

import asyncio
import contextlib

from handover.actions.signing_in import code_use
from handover.actions.signing_in.code_use import Given
from handover.infra.db import db
from handover.models import GuestLink, Question, User
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.sealing import Awaited
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in.ending import conclude
from handover.usecases.signing_in.messages import NoSecretError, listening
from handover.usecases.signing_in.second_factors import noted


async def from_teammate(hosts: Hosts, *, user: User, question: Question, text: str) -> None:
    await answer(hosts, await db(code_use.begin_for_teammate, user=user, question=question, text=text))


async def from_guest(hosts: Hosts, *, link: GuestLink, browser: str, text: str) -> None:
    await answer(hosts, await db(code_use.begin_for_guest, link=link, browser=browser, text=text))


async def answer(hosts: Hosts, given: Given) -> None:
    """It is finished even if the person's connection drops, since the site may have taken the code by then."""
    if why := await asyncio.shield(hosts.sign_ins.start(go_on(hosts, given))):
        raise Problem("tool_failed", why)


async def go_on(hosts: Hosts, given: Given) -> str:
    """Returns why a person is still needed, or nothing once the space is signed in."""
    question, space, person, secret = given
    try:
        result = await noted(question, await hosts.of(space).give_code(space.lease, secret))
        why = await conclude(hosts, question, space, result, person=person)
    except Problem as problem:
        return problem.cause
    if why:
        await db(code_use.say_why, question=question, why=why)
    return why


async def from_late_messages(hosts: Hosts, question: Question) -> None:
    with contextlib.suppress(Problem, NoSecretError):  # Its person has been asked already, and is left to it.
        if not (waiting := await db(code_use.still_waiting, question)) or not (space := waiting.space):
            return
        async with listening(hosts, question, space, is_late=True) as listener:
            while listener and (waiting := await db(code_use.still_waiting, question)) and waiting.space:
                secret = await listener.next_secret(Awaited(waiting.awaits), limits.LATE_MESSAGE_WAIT)
                await go_on(hosts, Given(waiting, waiting.space, None, secret))

"""A stored credential's attempt at a sign-in: its turn, the typing, and the end of its question."""

import asyncio
import dataclasses
from typing import NoReturn

from handover.actions.questions import questions
from handover.actions.signing_in import credential_use, verdicts
from handover.actions.signing_in.credential_use import Turn
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Question, Space
from handover.models.people import team_topic
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import SignInResult
from handover.protocol.sealing import Outcome, Typing
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in import for_checks, vaults

HEARTBEAT_SECONDS = questions.UNATTENDED.total_seconds() / 4
OUTAGES = ("host_unavailable", "unavailable")


async def try_credential(hosts: Hosts, question: Question) -> None:
    """End the question as done, or else ask people. After an outage, the attempt is left to be taken up again."""
    async with hosts.lock(question.id):
        try:
            why = await first_of(attempt(hosts, question), keep_trying(question))
        except Problem as problem:
            why = "" if problem.code in OUTAGES else problem.cause
        if why:
            await db(credential_use.ask_person, question=question, why=why)


async def keep_trying(question: Question) -> NoReturn:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        with ignoring_outages():
            await db(credential_use.keep_trying, question=question)


async def attempt(hosts: Hosts, question: Question) -> str:
    """Returns why a person is needed, or nothing once the space is signed in."""
    if question.space_id is None:
        try:
            question = await for_checks.open_space_for(hosts, question)
        except Problem as problem:
            return problem.cause
    turn = await wait_for_turn(hosts, question)
    host, lease = hosts.of(turn.space), turn.space.lease
    if turn.typing:
        result = await type_credential(hosts, question, turn.space, turn.typing)
        if result["outcome"] == Outcome.NEEDS_CODE:
            result = await type_credential(hosts, question, turn.space, await with_code(question, turn.typing))
        if result["outcome"] != Outcome.SIGNED_IN:
            return result["why"] or "It was interrupted."
        if not await host.carry_over(lease):
            return "The site took it, but its login does not work in the agent’s browser. It may need another site."
    space = await db(credential_use.finish, question=question, is_shared=turn.typing is None)
    await hosts.wait_for_host_or_close(space)
    if space.profile_id and space.is_open:
        hosts.save_login(space, thorough=True)
    return ""


async def type_credential(hosts: Hosts, question: Question, space: Space, typing: Typing) -> SignInResult:
    result = await hosts.of(space).sign_in(space.lease, typing)
    await db(verdicts.note_verdict, question=question, outcome=result["outcome"], why=result["why"])
    return result


async def wait_for_turn(hosts: Hosts, question: Question) -> Turn:
    """The turn has no `typing` if the login of a sign-in that this one waited for has been carried over instead."""
    wakeup, wants_shared = events.Wakeup(), True
    with events.listening(wakeup, team_topic(await db(lambda: question.conversation.team_id))):
        while True:
            turn = await db(credential_use.take_turn, question=question, wants_shared=wants_shared)
            if turn.typing and turn.in_vault:
                return turn._replace(typing=await vaults.with_password(turn.in_vault, turn.typing))
            if turn.typing:
                return turn
            if turn.shared_login is None:
                await wakeup.wait(HEARTBEAT_SECONDS)
            elif await hosts.of(turn.space).carry_over(turn.space.lease, turn.shared_login):
                return turn
            else:
                wants_shared = False


async def with_code(question: Question, typing: Typing) -> Typing:
    while not isinstance(code := await db(credential_use.take_code, question=question), str):
        await asyncio.sleep(code)
    return dataclasses.replace(typing, code=code)

"""A stored credential's attempt at a sign-in: its turn, the typing, and the end of its question."""

import asyncio
from typing import NoReturn

from handover.actions.questions import questions
from handover.actions.signing_in import credential_use
from handover.actions.signing_in.credential_use import Turn
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Question
from handover.models.people import team_topic
from handover.protocol.errors import Problem, ignoring_outages
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in import for_checks, given_codes, vaults
from handover.usecases.signing_in.ending import conclude, finish
from handover.usecases.signing_in.second_factors import type_credential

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
            hosts.sign_ins.start(given_codes.from_late_messages(hosts, question))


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
    if turn.typing is None:
        await finish(hosts, question, is_shared=True)
        return ""
    return await conclude(hosts, question, turn.space, await type_credential(hosts, question, turn.space, turn.typing))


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

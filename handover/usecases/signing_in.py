"""An agent asks to be signed in: with a stored credential if that is enough, and otherwise by a person, sealed."""

import asyncio
import dataclasses
from datetime import timedelta
from typing import NoReturn

from handover import selectors, serializers
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.actions.signing_in import credential_use
from handover.actions.signing_in.credential_use import Turn
from handover.actions.spaces import spaces
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import first_of
from handover.models import Credential, Question, Space
from handover.models.people import team_topic
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import Json
from handover.protocol.sealing import Outcome, Typing
from handover.serializers import CredentialJson
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page
from handover.usecases.spaces import control

HEARTBEAT_SECONDS = questions.UNATTENDED.total_seconds() / 4


async def list_credentials(caller: AgentCaller, *, limit: int, cursor: str = "") -> Page[CredentialJson]:
    """The stored credentials that this agent may sign in with."""
    rows = selectors.agent_credentials(caller.agent)
    return await db(page, rows, serializers.credential, newest_first=False, cursor=cursor, limit=limit)


async def sign_in(
    caller: AgentCaller,
    space: Space,
    *,
    timeout: float,
    credential: str = "",
    instruction: str = "",
    assignee: str = "",
    done_when: Json | None = None,
) -> control.ControlOutcome:
    """Sign in with a stored credential. If there is none, or it is not enough, a person is asked, sealed."""
    origin = await caller.hosts.of(space).front_origin(space.id) if space.is_open and not credential else ""
    new: list[Question] = []

    def ask() -> control.ControlOutcome:
        person = selectors.teammate(space.team_id, assignee, field="assignee") if assignee else None
        said, deadline = instruction or "Please sign in.", timedelta(seconds=timeout)
        asked = Ask(Question.Kind.SIGN_IN, said, Question.Reason.AUTH, person, deadline, done_when, sealed=True)
        if (chosen := credential_use.choose(caller.agent, credential, origin)) and chosen.status == "ready":
            asked = dataclasses.replace(asked, credential=chosen)
        elif chosen:
            why = credential_use.WHY_UNUSABLE[Credential.Status(chosen.status)]
            asked = dataclasses.replace(asked, obstacle=credential_use.obstacle_text(chosen, why))
        question, is_new = spaces.hand_off(space=space, ask=asked)
        new.extend([question] if question and is_new and asked.credential else [])
        return {"done": True, "question": serializers.question(question)} if question else control.SKIPPED

    try:
        return await control.change_control(caller, space, ask)
    finally:
        for question in new:
            caller.hosts.sign_ins.start(try_credential(caller.hosts, question))


async def try_credential(hosts: Hosts, question: Question) -> None:
    """End the question as done, or else ask people."""
    try:
        why = await first_of(attempt(hosts, question), keep_trying(question))
    except Problem as problem:
        why = problem.cause
    if why:
        await db(credential_use.ask_person, question=question, why=why)


async def keep_trying(question: Question) -> NoReturn:
    while True:
        await asyncio.sleep(HEARTBEAT_SECONDS)
        with ignoring_outages():
            await db(credential_use.keep_trying, question=question)


async def attempt(hosts: Hosts, question: Question) -> str:
    """Returns why a person is needed, or nothing once the space is signed in."""
    turn = await wait_for_turn(hosts, question)
    host, lease = hosts.of(turn.space), turn.space.lease
    if turn.typing:
        result = await host.sign_in(lease, turn.typing)
        if result["outcome"] == Outcome.NEEDS_CODE:
            result = await host.sign_in(lease, await with_code(question, turn.typing))
        if result["outcome"] == Outcome.REFUSED and turn.changed_at:
            await db(credential_use.note_refusal, question=question, changed_at=turn.changed_at)
        if result["outcome"] != Outcome.SIGNED_IN:
            return result["why"] or "It was interrupted."
        if not await host.carry_over(lease):
            return "The site took it, but its login does not work in the agent’s browser. It may need another site."
    space = await db(credential_use.finish, question=question, is_shared=turn.typing is None)
    await hosts.wait_for_host_or_close(space)
    if space.profile_id and space.is_open:
        hosts.save_login(space, thorough=True)
    return ""


async def wait_for_turn(hosts: Hosts, question: Question) -> Turn:
    """The turn has no `typing` if the login of a sign-in that this one waited for has been carried over instead."""
    wakeup, wants_shared = events.Wakeup(), True
    with events.listening(wakeup, team_topic(await db(lambda: question.conversation.team_id))):
        while True:
            turn = await db(credential_use.take_turn, question=question, wants_shared=wants_shared)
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

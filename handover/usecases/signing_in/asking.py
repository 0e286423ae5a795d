"""An agent asks to be signed in: with a stored credential if that is enough, and otherwise by a person, sealed."""

from datetime import timedelta

from handover import selectors, serializers
from handover.actions.questions.questions import Ask
from handover.actions.signing_in import credential_use
from handover.actions.spaces import spaces
from handover.infra.db import db
from handover.models import Question, Space
from handover.protocol.host import Json
from handover.serializers import CredentialJson
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page
from handover.usecases.signing_in import vaults
from handover.usecases.signing_in.attempt import try_credential
from handover.usecases.spaces import control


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
    await vaults.mend_before_sign_in(caller.agent, credential, origin)
    new: list[Question] = []

    def ask() -> control.ControlOutcome:
        person = selectors.teammate(space.team_id, assignee, field="assignee") if assignee else None
        said, deadline = instruction or "Please sign in.", timedelta(seconds=timeout)
        asked = Ask(Question.Kind.SIGN_IN, said, Question.Reason.AUTH, person, deadline, done_when, sealed=True)
        asked = credential_use.with_credential(asked, caller.agent, credential, origin)
        question, is_new = spaces.hand_off(space=space, ask=asked)
        new.extend([question] if question and is_new and asked.credential else [])
        return {"done": True, "question": serializers.question(question)} if question else control.SKIPPED

    outcome = await caller.commit(ask)
    for question in new:
        caller.hosts.sign_ins.start(try_credential(caller.hosts, question))
    await control.wait_for_host(caller, space)
    return outcome

"""The end of a sign-in with a stored credential, whether or not a person gave it a code."""

from handover.actions.signing_in import code_use, credential_use
from handover.infra.db import db
from handover.models import Question, Space, User
from handover.protocol.host import SignInResult
from handover.protocol.sealing import AWAITED, Outcome
from handover.spaces.hosts import Hosts


async def conclude(
    hosts: Hosts, question: Question, space: Space, result: SignInResult, *, person: User | None = None
) -> str:
    """Returns why a person is needed, or nothing once the space is signed in."""
    if result["outcome"] == Outcome.SIGNED_IN and await hosts.of(space).carry_over(space.lease):
        await finish(hosts, question, is_shared=False, person=person)
        return ""
    await db(code_use.note_awaited, question=question, awaited=AWAITED.get(result["outcome"], ""))
    if result["outcome"] == Outcome.SIGNED_IN:
        return "The site took it, but its login does not work in the agent’s browser. It may need another site."
    return result["why"] or "It was interrupted."


async def finish(hosts: Hosts, question: Question, *, is_shared: bool, person: User | None = None) -> None:
    space = await db(credential_use.finish, question=question, is_shared=is_shared, person=person)
    await hosts.wait_for_host_or_close(space)
    if space.profile_id and space.is_open:
        hosts.save_login(space, thorough=True)

"""Has the host type a credential, and gives it each code or link that it stops for, as long as there is one."""

import asyncio
import dataclasses

from handover.actions.signing_in import credential_use, verdicts
from handover.infra.db import db
from handover.models import Question, Space
from handover.protocol import limits
from handover.protocol.host import SignInResult
from handover.protocol.sealing import AWAITED, Outcome, Typing
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in.messages import NoSecretError, listening

NO_AUTHENTICATOR = "The site asks for a one-time code, and it has no authenticator's key."


async def type_credential(hosts: Hosts, question: Question, space: Space, typing: Typing) -> SignInResult:
    host = hosts.of(space)
    async with listening(hosts, question, space) as listener:
        result = await noted(question, await host.sign_in(space.lease, typing))
        while (outcome := result["outcome"]) in AWAITED and outcome != Outcome.NEEDS_ANOTHER_CODE:
            if outcome == Outcome.NEEDS_CODE and (code := await authenticators_code(question)):
                result = await noted(question, await host.sign_in(space.lease, dataclasses.replace(typing, code=code)))
            elif listener:
                try:
                    secret = await listener.next_secret(AWAITED[outcome], limits.MESSAGE_WAIT)
                except NoSecretError as error:
                    return {"outcome": outcome, "why": f"{result['why']} {error}"}
                result = await noted(question, await host.give_code(space.lease, secret))
            else:
                return {"outcome": outcome, "why": NO_AUTHENTICATOR} if outcome == Outcome.NEEDS_CODE else result
        return result


async def noted(question: Question, result: SignInResult) -> SignInResult:
    await db(verdicts.note_verdict, question=question, outcome=result["outcome"], why=result["why"])
    return result


async def authenticators_code(question: Question) -> str:
    while not isinstance(code := await db(credential_use.take_code, question=question), str):
        await asyncio.sleep(code)
    return code

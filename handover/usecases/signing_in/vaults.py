"""Fetches a credential's password from its vault, between transactions, and notices when that has been changed."""

import contextlib
import dataclasses

from django.conf import settings

from handover.actions.signing_in import credential_use, vault_use
from handover.infra import vaults
from handover.infra.db import db
from handover.models import Agent, Credential
from handover.protocol.errors import Problem
from handover.protocol.sealing import Typing


async def read_password(credential: Credential) -> str:
    return await vaults.read_password(await db(vault_use.vault_of, credential), credential.vault_reference)


async def with_password(credential: Credential, typing: Typing) -> Typing:
    """Raises a Problem, whose cause is for people, if the vault fails."""
    password = await read_password(credential)
    await db(vault_use.note_tried, credential=credential, password=password)
    return dataclasses.replace(typing, password=password)


async def look_for_a_change(credential: Credential) -> None:
    with contextlib.suppress(Problem):  # The credential stays as it is, and people are asked about that.
        await db(vault_use.mend_if_changed, credential=credential, password=await read_password(credential))


async def mend_before_sign_in(agent: Agent, name: str, origin: str) -> None:
    if settings.VAULTS:
        chosen = await db(credential_use.choose, agent, name, origin)
        is_awaiting = chosen is not None and await db(vault_use.awaits_a_new_password, chosen)
        if chosen and is_awaiting:
            await look_for_a_change(chosen)


async def mend_for_waiting_sign_ins() -> None:
    for credential in await db(vault_use.holding_up_sign_ins):
        await look_for_a_change(credential)

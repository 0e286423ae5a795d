"""Takes up the sign-ins that a stopped process has left, and those that a mended credential can finish."""

from django.utils import timezone

from handover.actions.signing_in import resuming
from handover.infra.db import db
from handover.spaces.hosts import Hosts
from handover.usecases.signing_in.attempt import try_credential


async def take_up_sign_ins(hosts: Hosts) -> None:
    for found in await db(resuming.find_due, now=timezone.now()):
        is_ours = hosts.lock(found.id).locked()
        if not is_ours and (question := await db(resuming.take_up, question=found)):
            hosts.sign_ins.start(try_credential(hosts, question))

"""Saved logins: what an agent may know of them, checking that they are alive, and renewing one that is not."""

import asyncio
import contextlib

from django.db.models import Q
from django.utils import timezone

from handover import selectors, serializers
from handover.actions.logins import login_checks, login_saving, login_versions
from handover.infra.db import db
from handover.models import LoginCheck, Profile
from handover.protocol.addresses import web_url
from handover.protocol.control import State
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login
from handover.protocol.logins.merging import Run
from handover.serializers import ProfileJson
from handover.spaces.hosts import Hosts
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page, page
from handover.usecases.signing_in.attempt import try_credential
from handover.usecases.spaces import opening

# A check waits this long for a credential to mend the login. The sign-in goes on afterwards.
RENEWAL_SECONDS = 15
# What an agent is told of a profile includes what these spaces did: they have ended, or a person has handed them back.
JUST_FINISHED = ~Q(state=State.OPEN) | Q(login_revision__lt=0)


async def list_profiles(caller: AgentCaller, *, limit: int, cursor: str = "") -> Page[ProfileJson]:
    """The saved logins that this agent may open a space with."""
    rows = await db(selectors.agent_profiles, caller.agent)
    await caller.hosts.save_logins(JUST_FINISHED & Q(profile__in=rows.values("pk")))
    return await db(page, rows, serializers.profile, newest_first=False, cursor=cursor, limit=limit)


async def get_profile(caller: AgentCaller, name: str) -> ProfileJson:
    """A saved login's sites and status."""
    await caller.hosts.save_logins(JUST_FINISHED & Q(profile=await db(find, caller, name)))
    return await db(lambda: serializers.profile(find(caller, name)))


async def check_profile(
    caller: AgentCaller, name: str, *, url: str, signed_in: Json, every: float | None = None
) -> ProfileJson:
    """Find out whether a saved login still works. If it does not, a person is asked to sign in again."""
    profile = await db(find, caller, name)
    check = await db(
        login_checks.set_check, agent=caller.agent, profile=profile, url=web_url(url), sign=signed_in, every=every
    )
    # The check goes on if the agent hangs up, since the site may have replaced a token that must then be saved.
    await asyncio.shield(caller.hosts.checks.start(run_check(caller.hosts, check)))
    return await get_profile(caller, name)


def find(caller: AgentCaller, name: str) -> Profile:
    if profile := selectors.agent_profile(caller.agent, selectors.plain_name(name)):
        return profile
    raise Problem("not_found", f"There is no profile {name[:100]!r}. Opening a space with that name makes one.")


async def run_due_checks(hosts: Hosts) -> None:
    while check := await db(login_checks.take_due, now=timezone.now()):
        with contextlib.suppress(Problem):  # The check has its failure, and is due again soon.
            await asyncio.shield(hosts.checks.start(run_check(hosts, check)))


async def run_check(hosts: Hosts, check: LoginCheck) -> None:
    profile, began = check.profile, timezone.now()

    async def record(signed_in: bool | None, why: str, before: Login, after: Login, last_origin: str = "") -> None:
        found: Json = {"signed_in": signed_in, "why": why, "before": before, "after": after, "last_origin": last_origin}
        if question := await db(login_checks.record_result, check=check, began=began, **found):
            await asyncio.wait([hosts.sign_ins.start(try_credential(hosts, question))], timeout=RENEWAL_SECONDS)

    try:
        seed, preferred_hosts = await opening.freshest_login(hosts, profile)
        host = min(await hosts.fleet.candidates("browser"), key=lambda name: name not in preferred_hosts)
        policy = await hosts.policy(await db(lambda: check.agent))
        found = await hosts.fleet[host].check_login(policy, seed, profile.options, check.url, check.sign)
    except Problem as problem:
        await record(None, problem.cause, Login(), Login())
        raise
    if found["signed_in"] is not False:
        parts = await asyncio.to_thread(login_saving.encrypted_parts, found["parts"])
        await db(login_saving.save_check, check=check, run=Run.from_json(found["run"]), parts=parts)
    after = await db(
        lambda: login_versions.login_of(Profile.objects.filter(pk=profile.pk).first() or profile, profile.name)
    )
    await record(found["signed_in"], found["why"], Login(**seed["login"]), after, found["origin"])

"""A guest takes a question's controls, and hands them back."""

import time

from handover.actions.teams import guests
from handover.infra.db import db
from handover.models import GuestLink
from handover.spaces.hosts import Hosts
from handover.usecases import holding
from handover.usecases.signing_in import for_checks


async def start(hosts: Hosts, *, link: GuestLink, browser: str) -> None:
    guests.require_open(link, browser)
    if link.question.login_check_id and link.question.space_id is None:
        await for_checks.open_space_for(hosts, link.question)
    if space := await db(guests.start, link=link, browser=browser):
        await hosts.wait_for_host(space)


async def hand_back(hosts: Hosts, *, link: GuestLink, browser: str) -> None:
    pressed, space = time.monotonic(), guests.require_holding(link, browser)
    if space.hold.seal_epoch:
        await holding.carry_over(hosts, space, link.question)
    space = await db(guests.hand_back, link=link, browser=browser)
    await holding.finish_on_host(hosts, space, handed_back=True, pressed=pressed)

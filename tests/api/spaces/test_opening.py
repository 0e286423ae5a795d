"""What the opening of a space waits for. These run the use case in the tests' own process, so a host can be held up."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from handover.protocol.capacity import Opener
from handover.protocol.errors import Problem
from handover.protocol.host import Config, Lease, Policy
from handover.spaces.fleet import Fleet
from handover.spaces.hosts import Hosts
from handover.usecases.spaces import opening
from tests.support.cast import ok
from tests.support.servers.fake_host import FakeHost

pytestmark = pytest.mark.no_browser


class SlowToClose(FakeHost):
    async def end(self, space):
        if space == "spc_slow":
            await asyncio.Future()


def test_it_waits_for_no_other_spaces_save_and_takes_the_place_of_one_that_has_ended(agent, space, tmp_path):
    ok(space.post("complete"))
    profile = agent.row.profiles.create(team=agent.row.team, name="shop")

    async def run():
        hosts = Hosts(Fleet(host := SlowToClose(Config(tmp_path, max_spaces=1), None), None), None)
        await host.open(Lease(space.id), Policy(), None, "browser")
        slow = hosts.close("", "spc_slow")
        async with asyncio.timeout(30):
            login, _ = await opening.freshest_login(hosts, profile)
            await opening.start_browser(hosts, Lease("spc_new"), Policy(), login, "browser", {}, [], Opener())
            with pytest.raises(Problem, match="1 spaces at once"):
                await opening.start_browser(hosts, Lease("spc_over"), Policy(), login, "browser", {}, [], Opener())
        assert host.spaces() == {"spc_new"} and not slow.done()

    with ThreadPoolExecutor() as pool:  # Playwright's sync API may have an event loop in the tests' own thread.
        pool.submit(asyncio.run, run()).result()

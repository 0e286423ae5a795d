"""When the answer to an `open` is lost, the space opens elsewhere, and the first host keeps a browser of its id."""

import asyncio
import contextlib

import pytest
from anyio.from_thread import start_blocking_portal

from handover.host.rpc.client import RemoteHost
from handover.lib.background import BackgroundTasks
from handover.protocol.host import Lease, Policy
from tests.hosts.conftest import Unobserved
from tests.support.servers.cluster import TOKEN
from tests.support.waiting import becomes


@contextlib.asynccontextmanager
async def linked(address):
    host, link = RemoteHost(address, TOKEN, web_port=1), BackgroundTasks()
    link.start(host.keep_linked(Unobserved(), link))
    await asyncio.sleep(0)
    yield host
    await link.stop()


@pytest.mark.parametrize("its_host", ["runs on", "stops"])
def test_a_leftover_browser_is_closed_and_harms_nothing(cluster, space, site, its_host):
    space.visit(site.page("Healthy"))
    other = 1 - cluster.hosts.index(cluster.host_of(space))
    with start_blocking_portal() as loop, loop.wrap_async_context_manager(linked(cluster.addresses[other])) as host:
        loop.call(host.open, Lease(space.id), Policy(), None, "browser")
        if its_host == "stops":
            assert cluster.hosts[other].stop() == 0  # It reports each of its browsers as lost.
        else:
            becomes(lambda: space.id in loop.call(host.status)["spaces"], False)
    assert space.get()["state"] == "open" and "Healthy" in space.snapshot()

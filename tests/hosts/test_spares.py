"""The browsers that a host keeps ready."""

import asyncio

import psutil
import pytest

from handover.protocol.errors import Problem
from handover.protocol.host import Lease, Policy
from tests.hosts.conftest import running


def playwrights():
    return {
        each for each in psutil.Process().children() if each.status() != "zombie" and "run-driver" in each.cmdline()
    }


async def test_spares_and_spaces_go_on_after_playwright_has_died_during_a_launch(tmp_path):
    others, deaths = playwrights(), asyncio.Queue()

    def die_at_the_next_connection():
        async def serve(socket):
            del host._driver._running
            (playwrights() - others).pop().kill()
            deaths.put_nowait(None)

        async def running_until_it_connects():
            playwright = await type(host._driver)._running(host._driver)
            host._driver._expected.update(dict.fromkeys(host._driver._expected, serve))
            return playwright

        host._driver._running = running_until_it_connects

    async with running("local", tmp_path) as host, asyncio.timeout(90):
        die_at_the_next_connection()
        await host.open(Lease("spc_first"), Policy(), None, "browser")
        await deaths.get()
        while not host._spares._ready:
            await asyncio.sleep(0.05)

        die_at_the_next_connection()
        with pytest.raises(Problem, match="did not start"):
            await host.open(Lease("spc_second"), Policy(), None, "browser", {"locale": "de-DE"})

"""Hosts in the tests' own process, with no web side. Each runs in an event loop in a thread of its own."""

import asyncio
import contextlib
import functools
import inspect
import os
import socket

import pytest
from anyio.from_thread import start_blocking_portal

from handover.host.local import LocalHost
from handover.host.rpc.client import RemoteHost
from handover.host.rpc.server import HostServer
from handover.lib.background import BackgroundTasks
from handover.protocol.errors import Problem
from handover.protocol.host import Config
from tests.support.servers.cluster import TOKEN
from tests.support.servers.fake_host import FakeHost


class Unobserved:
    async def ignore(self, *args, **named):
        pass

    lost = visited = refused = stepped = sign_changed = stored = removed = carried = ignore
    is_trusted = trusted = paused = dropped = over_limit = secret_going = looked_at = ignore


@contextlib.asynccontextmanager
async def running(kind, folder, **settings):
    config = Config(folder, chromium=os.environ.get("HANDOVER_CHROMIUM", ""), runtime="headless", **settings)
    async with contextlib.AsyncExitStack() as cleanup:
        if kind == "remote":
            listener, link = socket.create_server(("127.0.0.1", 0)), BackgroundTasks()
            host = RemoteHost(f"ws://127.0.0.1:{listener.getsockname()[1]}", TOKEN, web_port=1)
            await (server := HostServer(config, TOKEN)).start(listener, None)
            cleanup.push_async_callback(server.stop)
            link.start(host.keep_linked(Unobserved(), link))
            cleanup.push_async_callback(link.stop)
            async with asyncio.timeout(15):
                while not await answers(host):
                    await asyncio.sleep(0.05)
        else:
            await (host := (LocalHost if kind == "local" else FakeHost)(config, Unobserved())).start()
            cleanup.push_async_callback(host.stop)
        yield host


async def answers(host):
    with contextlib.suppress(Problem):
        return await host.status()


@pytest.fixture(scope="module", autouse=True)
def portal():
    with start_blocking_portal() as portal:
        yield portal


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Run an `async def` test in the hosts' loop. This thread's own may belong to Playwright's sync API."""
    if inspect.iscoroutinefunction(test := pyfuncitem.obj):
        arguments = {name: pyfuncitem.funcargs[name] for name in inspect.signature(test).parameters}
        pyfuncitem.funcargs["portal"].call(functools.partial(test, **arguments))
        return True
    return None

"""A condition is looked at when something has changed, and at no other time."""

import asyncio
import math
import time

from handover.lib.changes import Changes


async def test_every_waiter_looks_again_at_a_change_and_only_then():
    changes, state, looks = Changes(), set(), []
    waiters = {
        name: asyncio.create_task(changes.until(lambda name=name: looks.append(name) or name in state)) for name in "ab"
    }
    await asyncio.sleep(0.05)
    assert looks == ["a", "b"]
    state.add("a")
    changes.notify()
    assert await waiters["a"] and not waiters["b"].done()
    state.add("b")
    changes.notify()
    assert await waiters["b"]


async def test_a_wait_says_when_its_time_ran_out():
    assert not await Changes().until(lambda: False, 0.01)
    assert await Changes().until(lambda: True, 0)


async def test_a_moment_comes_without_a_further_change():
    changes, moment = Changes(), math.inf
    waiter = asyncio.create_task(changes.until_past(lambda: moment))
    await asyncio.sleep(0)
    moment = time.monotonic() + 0.02
    changes.notify()
    assert await waiter and time.monotonic() >= moment

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from handover.host.playwright.relay import PlaywrightRelay
from handover.lib import background
from handover.lib.background import ExpectedError, first_of, keeps_running
from tests.support.waiting import awaited


def test_first_of_leaves_no_error_to_be_logged_if_it_is_cancelled_while_it_clears_up():
    logged = []

    async def fail():
        raise ValueError

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: logged.append(context["message"]))
        clearing_up = asyncio.Event()

        async def slow_to_stop():
            try:
                await asyncio.Future()
            finally:
                clearing_up.set()
                await asyncio.sleep(0.01)

        race = asyncio.create_task(first_of(fail(), slow_to_stop()))
        await clearing_up.wait()
        race.cancel()
        await asyncio.wait([race])

    with ThreadPoolExecutor() as pool:  # Playwright's sync API may have an event loop in the tests' own thread.
        pool.submit(asyncio.run, run()).result()
    gc.collect()
    assert logged == []


def test_a_loop_is_started_again_after_an_error_until_it_returns(caplog, monkeypatch):
    monkeypatch.setattr(background, "RESTART_SECONDS", 0)
    errors = [ValueError("a bug"), ExpectedError("an outage")]

    @keeps_running
    async def loop(errors):
        if errors:
            raise errors.pop()

    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, loop(errors)).result()
    assert errors == []
    assert [(each.levelname, bool(each.exc_info)) for each in caplog.records] == [("WARNING", False), ("ERROR", True)]


def test_a_browser_that_dies_while_playwright_connects_for_nobody_leaves_no_error_to_be_logged():
    logged = []

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: logged.append(context["message"]))
        is_connecting, has_died = asyncio.Event(), asyncio.Event()

        async def connect(relay):
            is_connecting.set()
            await has_died.wait()
            raise ValueError

        relay = PlaywrightRelay(None, None, SimpleNamespace(connect=connect), real_focus=False)
        caller = asyncio.create_task(relay.context())
        await is_connecting.wait()
        await background.cancel([caller])
        has_died.set()
        await asyncio.wait(asyncio.all_tasks() - {asyncio.current_task()})

    awaited(run())
    gc.collect()
    assert logged == []

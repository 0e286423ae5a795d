import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

from handover.lib import background
from handover.lib.background import ExpectedError, first_of, keeps_running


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

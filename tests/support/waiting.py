import asyncio
import time
from concurrent.futures import ThreadPoolExecutor


def readings(read, seconds):
    """What `read` gives, again and again. A costly one is read less often, or it would slow down what it waits for."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        yield read()
        if (now := time.monotonic()) >= deadline:
            return
        time.sleep(min(max(0.02, 3 * (now - began)), 0.2))


def eventually(check, seconds=15):
    """The first true result of `check`. Waiting is never the point of a test, so the limit is generous."""
    for result in readings(check, seconds):
        if result:
            return result
    raise AssertionError(f"never became true; last was {result!r}")


def becomes(read, expected, seconds=15):
    for value in readings(read, seconds):
        if value == expected:
            return
    raise AssertionError(f"{value!r} != {expected!r}")


def awaited(coroutine):
    """Its result. It runs in a thread, because Playwright's sync API keeps an event loop in the tests' own."""
    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, coroutine).result()

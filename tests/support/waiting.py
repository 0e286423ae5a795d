import time


def eventually(check, seconds=15):
    """The first true result of `check`. Waiting is never the point of a test, so the limit is generous."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"never became true; last was {result!r}"
        time.sleep(0.02)
    return result


def becomes(read, expected, seconds=15):
    deadline = time.monotonic() + seconds
    while (value := read()) != expected and time.monotonic() < deadline:
        time.sleep(0.02)
    assert value == expected, f"{value!r} != {expected!r}"

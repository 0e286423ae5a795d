import contextlib
import http.client
import json
import statistics
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import psutil

from tests.support.cast import Caller
from tests.support.servers.server import Server
from tests.support.sites.site import Site

median = statistics.median


def p95(samples: Sequence[float]) -> float:
    return statistics.quantiles(samples, n=20, method="inclusive")[-1]


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


@contextlib.contextmanager
def serving(site: Site, runtime: str = "box", **settings: Any) -> Iterator[Server]:
    server = Server(HANDOVER_RUNTIME=runtime, HANDOVER_ALLOW_PRIVATE=site.allow_private, **settings)
    try:
        yield server
    finally:
        server.stop()


def plain_client(caller: Caller) -> Callable[..., Any]:
    """The standard library's client, which adds the least time of its own. A call with a body is a POST.

    Like Handover's own client, it sends an Idempotency-Key with each POST of an agent's.
    """
    connection = http.client.HTTPConnection("127.0.0.1", caller.server.port)
    headers = caller.headers | {"Content-Type": "application/json"}

    def call(path: str, body: Any = None) -> Any:
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        key = {"Idempotency-Key": uuid.uuid4().hex} if content and "Authorization" in headers else {}
        connection.request(method, f"/api/v1{path}", content, headers | key)
        response = connection.getresponse()
        assert response.status == 200, response.read()
        return json.load(response)

    return call


def until_quiet() -> None:
    """Wait for the spare browser and whatever else is starting."""
    for _ in range(60):
        if max(psutil.cpu_percent(0.4), psutil.cpu_percent(0.4)) < 15:
            return


def table(title: str, head: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    def cell(value: object) -> str:
        return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}" if isinstance(value, float) else str(value)

    print(f"\n### {title}\n")
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(cell, row))} |", flush=True)


def target(name: str, ratio: float, limit: float, *, at_least: bool = False) -> list[str]:
    met = ratio >= limit if at_least else ratio <= limit
    return [name, f"{ratio:.3g}", f"{'≥' if at_least else '≤'} {limit:.3g}", "met" if met else "MISSED"]


def targets(*rows: Sequence[str]) -> None:
    table("Against the targets", ["Ratio", "Measured", "Target", ""], rows)

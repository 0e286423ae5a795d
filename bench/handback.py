"""From pressing Done to the agent knowing, beside an agent that polls once a second."""

import contextlib
import resource
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import psutil
from django.db import transaction

from bench.support import crowd, pages
from bench.support.common import median, p95, plain_client, serving, table, target, targets, until_quiet
from tests.support.cast import Cast, Space, next_of, ok
from tests.support.clients.viewer import Remote
from tests.support.servers.server import Server
from tests.support.sites.site import Site

ROUNDS, POLLER_ROUNDS, CROWD = 60, 30, 1000
Wait = Callable[[dict[str, Any]], object]


def measure(
    space: Space, wait: Wait, rounds: int = ROUNDS, pause: Callable[[int], float] = lambda _: 0.12
) -> list[float]:
    """Milliseconds from just before the person's request is sent until `wait` returns."""

    def know(question: dict[str, Any]) -> float:
        wait(question)
        return time.perf_counter()

    samples, person = [], plain_client(space.cast.owner)
    with ThreadPoolExecutor(1) as agent:
        for round in range(rounds):
            question = space.hand_off(reason="auth")
            ok(space.cast.owner.claim(question))
            known = agent.submit(know, question)
            time.sleep(pause(round))
            pressed = time.perf_counter()
            person("/answers", {"task_id": question["task"], "question_id": question["id"], "action": "done"})
            samples.append((known.result() - pressed) * 1000)
    return samples


def by_poller(space: Space) -> list[float]:
    def poll(question: dict[str, Any]) -> None:
        while ok(space.agent.get(f"/questions/{question['id']}"))["status"] == "pending":
            time.sleep(1)

    return measure(space, poll, POLLER_ROUNDS, lambda round: (round + 0.5) / POLLER_ROUNDS)


def by_both(space: Space) -> dict[str, list[float]]:
    with space.agent.socket("/ws/agent") as worker:
        pushed = measure(space, lambda _: next_of(worker, "question_closed"))
    agent = plain_client(space.agent)
    polled = measure(space, lambda question: agent(f"/questions/{question['id']}?wait=50"))
    return {"websocket": pushed, "long poll": polled}


@contextlib.contextmanager
def scrolling(cast: Cast, site: Site, watched: bool) -> Iterator[None]:
    """Two spaces whose pages scroll."""
    stop = threading.Event()

    def watch(space: Space) -> None:
        with Remote(cast.owner, space, paints=False) as person:
            person.press("Enter")
            while not stop.is_set() if watched else len(person.frames) < 10:
                person.read()
            assert len(person.frames) > 100 or not watched

    spaces = [cast.open_space(f"scrolling-{number}") for number in range(2)]
    for space in spaces:
        space.visit(site.page(pages.article()))
        ok(cast.owner.claim(space.hand_off()))
    until_quiet()
    with ThreadPoolExecutor() as pool:
        watching = [pool.submit(watch, space) for space in spaces]
        try:
            yield
        finally:
            stop.set()
        for each in watching:
            each.result()


def footprint(server: Server) -> tuple[float, int, int]:
    process = psutil.Process(server.process.pid)
    connections = sum(file.path.endswith(".sqlite3-wal") for file in process.open_files())
    return process.memory_info().rss / 1e6, process.num_threads(), connections


def run() -> None:
    from agents import tokens
    from handover.actions.teams import teams

    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    results, costs, keys = {}, [], []
    with Site.running() as site:
        for how in ("", *crowd.WAYS, "unwatched", "watched"):
            with serving(site) as server, Cast(server) as cast:
                space = cast.open_space()
                space.visit(site.page(pages.login()))
                until_quiet()
                if not how:
                    poller, results["Alone"] = by_poller(space), by_both(space)
                    with transaction.atomic():
                        keys = [
                            tokens.issue(teams.add_agent(actor=None, team=cast.team, name=str(n))) for n in range(CROWD)
                        ]
                elif how.endswith("watched"):
                    with scrolling(cast, site, how == "watched"):
                        results[f"Two pages scrolling, {how}"] = by_both(space)
                else:
                    before = footprint(server)
                    with crowd.WAYS[how](server, keys):
                        results[f"{CROWD:,} agents waiting on {how}"] = by_both(space)
                        costs.append([how, *(now - then for now, then in zip(footprint(server), before, strict=True))])

    rows = [["Alone", "polling once a second", median(poller), p95(poller)]]
    rows += [[load, way, median(times), p95(times)] for load, ways in results.items() for way, times in ways.items()]
    table("Done to the agent knowing", ["Load", "The agent waits by", "Median ms", "95th ms"], rows)
    table(f"What {CROWD:,} waiting agents add", ["Waiting on", "MB", "Threads", "Database connections"], costs)
    targets(
        *(target(f"{way} / poller", median(times) / median(poller), 0.025) for way, times in results["Alone"].items()),
        *(
            target(f"{way}, {load} / alone", median(times) / median(results["Alone"][way]), 2)
            for load, ways in results.items()
            for way, times in ways.items()
            if "waiting" in load
        ),
        *(
            target(f"{way}, two scrolling viewers / poller", median(times) / median(poller), 0.1)
            for way, times in results["Two pages scrolling, watched"].items()
        ),
    )

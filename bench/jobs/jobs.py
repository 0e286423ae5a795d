"""Whole jobs in three applications, by the same scripted reader through Handover and through two peers.

APPS and SERVERS choose some of those by name, ROUNDS says how often, and TRANSCRIPTS is a folder for every call and result.
"""

import contextlib
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from bench.jobs import peers
from bench.jobs.applications import JOBS, Job
from bench.support.common import median, milliseconds, table, target, targets, until_quiet
from tests.apps.reader import Reader, visit
from tests.apps.through_mcp import Handover
from tests.support.cast import Cast
from tests.support.clients.mcp import connected
from tests.support.servers.server import ROOT, Server, free_port

ROUNDS = int(os.environ.get("ROUNDS", 3))
PORT = free_port()  # The applications take turns on it.


@contextlib.contextmanager
def handover(server: Server, *, changes: bool) -> Iterator[Handover]:
    with Cast(server) as cast, connected(cast.agent) as model:
        yield Handover(model, cast.agent, "main", changes=changes)


Start = Callable[[Server, Path], contextlib.AbstractContextManager[Any]]
SERVERS: dict[str, Start] = {
    "handover": lambda ours, _: handover(ours, changes=True),
    "handover-find": lambda ours, _: handover(ours, changes=False),
    "playwright-mcp": lambda _, folder: peers.playwright_mcp(folder),
    "agent-browser": lambda _, folder: peers.agent_browser(folder),
}
# These run only when they are named.
VARIANTS: dict[str, Start] = {
    "playwright-mcp-hasty": lambda _, folder: peers.playwright_mcp(folder, "--timeout-settle=100"),
    "agent-browser-grep": lambda _, folder: peers.agent_browser(folder, grep=True),
}


class Figures(NamedTuple):
    calls: float
    characters: float
    seconds: float
    stale_reads: int


def chosen(variable: str, usual: dict[str, Any], others: dict[str, Any]) -> dict[str, Any]:
    names, known = os.environ.get(variable, "").replace(",", " ").lower().split() or list(usual), usual | others
    if unknown := set(names) - set(known):
        raise SystemExit(f"{variable} has no {', '.join(unknown)}. There are: {', '.join(known)}.")
    return {name: known[name] for name in names}


def once(job: Job, server: Any, name: str) -> Figures:
    Reader(server).do([visit("about:blank")])
    server.transcript.clear()
    reader = Reader(server)
    try:
        with job.fresh(server.downloaded) as steps:
            if ROUNDS > 1:  # One round is for the calls and characters, which a busy machine gives too.
                until_quiet()
            seconds = milliseconds(lambda: reader.do(steps)) / 1000
    finally:
        if folder := os.environ.get("TRANSCRIPTS"):
            Path(folder).mkdir(parents=True, exist_ok=True)
            calls = (f">>> {call}\n{result}\n<<< {len(result)} characters\n\n" for call, result in server.transcript)
            Path(folder, f"{name}.txt").write_text("".join(calls))
    characters = sum(len(result) for _, result in server.transcript)
    return Figures(len(server.transcript), characters, seconds, len(reader.stale_reads))


def run() -> None:
    jobs, starts = chosen("APPS", JOBS, {}), chosen("SERVERS", SERVERS, VARIANTS)
    subprocess.run([ROOT / "scripts/setup-apps", *jobs], check=True)
    runs: dict[tuple[str, str], list[Figures]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as stack:
        ours = Server(HANDOVER_ALLOW_PRIVATE=f"127.0.0.1:{PORT}")
        stack.callback(ours.stop)
        servers = {name: stack.enter_context(start(ours, Path(folder, name))) for name, start in starts.items()}
        for application, kind in jobs.items():
            with contextlib.ExitStack() as running:
                (home := Path(folder, application)).mkdir()
                job = kind(home, PORT, running)
                for server in servers.values():
                    if isinstance(server, peers.AgentBrowser):
                        server.falls_idle = job.falls_idle
                    Reader(server).do(job.sign_in())
                for number in range(ROUNDS):
                    for name, server in servers.items():
                        # Most of agent-browser's time is the waits that it is given here, so one run of it is enough.
                        if number == 0 or not isinstance(server, peers.AgentBrowser):
                            runs[application, name].append(once(job, server, f"{application}-{name}"))
    report(runs)


def report(runs: dict[tuple[str, str], list[Figures]]) -> None:
    medians = {
        key: Figures(*map(median, zip(*each, strict=True)))._replace(stale_reads=sum(run.stale_reads for run in each))
        for key, each in runs.items()
    }
    totals = {
        name: Figures(*map(sum, zip(*(each for key, each in medians.items() if key[1] == name), strict=True)))
        for _, name in medians
    }
    rows = [
        [*key, round(each.calls), float(each.characters), each.seconds, each.stale_reads]
        for key, each in (medians | {("all", name): total for name, total in totals.items()}).items()
    ]
    table("Whole jobs, medians", ["Application", "Server", "Calls", "Characters", "Seconds", "Stale reads"], rows)
    if SERVERS.keys() <= totals.keys():
        targets(*(row for name in ("handover", "handover-find") for row in ratios(name, totals)))


def ratios(name: str, totals: dict[str, Figures]) -> Iterator[list[str]]:
    ours, playwright, other = totals[name], totals["playwright-mcp"], totals["agent-browser"]
    fewest_characters = min(playwright.characters, other.characters)
    yield target(f"{name}: calls / the better peer's", ours.calls / min(playwright.calls, other.calls), 0.5)
    yield target(f"{name}: characters / the better peer's", ours.characters / fewest_characters, 0.5)
    yield target(f"{name}: time / Playwright MCP's", ours.seconds / playwright.seconds, 0.4)
    yield target(f"{name}: stale reads", ours.stale_reads, 0)

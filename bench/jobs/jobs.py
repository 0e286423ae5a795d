"""Whole jobs in three applications, by the same scripted reader through Handover and through two peers.

APPS and SERVERS choose some of those by name, ROUNDS says how often, and TRANSCRIPTS is a folder for every call and result.
"""

import contextlib
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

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
def handover(*, changes: bool) -> Iterator[Handover]:
    server = Server(HANDOVER_ALLOW_PRIVATE=f"127.0.0.1:{PORT}")
    try:
        with Cast(server) as cast, connected(cast.agent) as model:
            yield Handover(model, cast.agent, "main", changes=changes)
    finally:
        server.stop()


SERVERS: dict[str, Callable[[Path], contextlib.AbstractContextManager[Any]]] = {
    "handover": lambda folder: handover(changes=True),
    "playwright-mcp": peers.playwright_mcp,
    "agent-browser": peers.agent_browser,
}
# These run only when they are named.
VARIANTS: dict[str, Callable[[Path], contextlib.AbstractContextManager[Any]]] = {
    "handover-find": lambda folder: handover(changes=False),
    "agent-browser-grep": lambda folder: peers.agent_browser(folder, grep=True),
    "playwright-mcp-hasty": lambda folder: peers.playwright_mcp(folder, "--timeout-settle=100"),
}


@dataclass
class Figures:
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
        servers = {name: stack.enter_context(start(Path(folder, name))) for name, start in starts.items()}
        for application, kind in jobs.items():
            with contextlib.ExitStack() as running:
                (home := Path(folder, application)).mkdir()
                job = kind(home, PORT, running)
                for server in servers.values():
                    if isinstance(server, peers.AgentBrowser):
                        server.falls_idle = job.falls_idle
                    Reader(server).do(job.sign_in())
                for _ in range(ROUNDS):
                    for name, server in servers.items():
                        runs[application, name].append(once(job, server, f"{application}-{name}"))
    report(runs)


def report(runs: dict[tuple[str, str], list[Figures]]) -> None:
    rows, totals = [], defaultdict(lambda: Figures(0, 0, 0, 0))
    for (application, name), each in runs.items():
        calls, characters = median(run.calls for run in each), median(run.characters for run in each)
        seconds, stale_reads = median(run.seconds for run in each), sum(run.stale_reads for run in each)
        rows.append([application, name, round(calls), float(characters), seconds, stale_reads])
        total = totals[name]
        totals[name] = Figures(
            total.calls + calls, total.characters + characters, total.seconds + seconds, total.stale_reads + stale_reads
        )
    rows += [
        ["all", name, round(each.calls), float(each.characters), each.seconds, each.stale_reads]
        for name, each in totals.items()
    ]
    table("Whole jobs, medians", ["Application", "Server", "Calls", "Characters", "Seconds", "Stale reads"], rows)
    if SERVERS.keys() <= totals.keys():
        ours, playwright, other = (totals[name] for name in SERVERS)
        targets(
            target("calls / the better peer's", ours.calls / min(playwright.calls, other.calls), 0.5),
            target(
                "characters / the better peer's", ours.characters / min(playwright.characters, other.characters), 0.5
            ),
            target("time / Playwright MCP's", ours.seconds / playwright.seconds, 0.4),
            target("stale reads", ours.stale_reads, 0),
        )

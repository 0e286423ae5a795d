"""A job in Gitea through our MCP server and through Playwright MCP, with the same steps."""

import contextlib
import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from bench.support.common import median, milliseconds, table, target, targets, until_quiet
from handover.host.runtimes import chromium
from tests.apps import gitea_job
from tests.apps.applications import PASSWORD, USER, Gitea
from tests.apps.steps import Steps
from tests.support.cast import Cast
from tests.support.clients.mcp import Model, connected, model_of
from tests.support.servers.server import ROOT, Server

PEER = "@playwright/mcp@0.0.86"
RUNS, PEER_EVERY = 50, 5
CODE = "print(sum([1, 2]))"  # one line, which both can type into Monaco


class Runner:
    def __init__(self, model: Model, **every_call: str) -> None:
        self._model, self._every_call = model, every_call
        self._characters = 0
        self.seconds: list[float] = []
        self.characters: list[float] = []
        self.stale_reads: list[str] = []

    def call(self, tool: str, **args: Any) -> str:
        result = self._model.raw(f"browser_{tool}", **args, **self._every_call)
        text = "\n".join(part.text for part in result.content)
        assert not result.is_error, text
        self._characters += len(text)
        return text

    def sign_in(self, gitea: Gitea) -> None:
        steps = Steps(self.call)
        steps.call("navigate", url=f"{gitea.url}/user/login")
        steps.type('textbox "Username', USER)
        steps.type('textbox "Password', PASSWORD, submit=True)
        steps.find('link "Issues"')

    def do_job(self, gitea: Gitea, name: str) -> None:
        repository, steps, self._characters = gitea.add_repository(name), Steps(self.call), 0
        until_quiet()
        self.seconds.append(milliseconds(lambda: gitea_job.do(steps, repository, CODE)) / 1000)
        self.characters.append(self._characters)
        self.stale_reads += steps.stale_reads
        assert gitea_job.result_in(gitea, name) == (CODE, ["bug"])


@contextlib.contextmanager
def playwright_mcp(folder: Path) -> Iterator[Model]:
    """As it is shipped, on the same Chromium with the same flags."""
    home = ROOT / ".peers/playwright-mcp"
    subprocess.run(["npm", "install", "--silent", "--ignore-scripts", "--prefix", home, PEER], check=True)
    flags = [*chromium.QUIET_FLAGS, *chromium.RENDERING_FLAGS]
    launch = {"executablePath": chromium.find(), "args": flags, "chromiumSandbox": os.geteuid() != 0}
    (config := folder / "config.json").write_text(json.dumps({"browser": {"launchOptions": launch}}))
    args = ["--headless", "--isolated", "--viewport-size=1280x720", f"--config={config}"]
    program = StdioServerParameters(command=str(home / "node_modules/.bin/playwright-mcp"), args=args, cwd=folder)
    with model_of(Client(stdio_client(program), mode="legacy")) as model:
        yield model


def run() -> None:
    subprocess.run([ROOT / "scripts/setup-apps", "gitea"], check=True)
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        gitea = stack.enter_context(Gitea(folder))
        server = Server(HANDOVER_ALLOW_PRIVATE=f"127.0.0.1:{gitea.port}")
        stack.callback(server.stop)
        ours = Runner(stack.enter_context(connected(stack.enter_context(Cast(server)).agent)), space="main")
        theirs = Runner(stack.enter_context(playwright_mcp(folder)))
        ours.sign_in(gitea)
        theirs.sign_in(gitea)
        for number in range(RUNS):
            ours.do_job(gitea, f"ours-{number}")
            if number % PEER_EVERY == 0:
                theirs.do_job(gitea, f"peer-{number}")

    rows = [
        [name, len(each.seconds), median(each.seconds), float(median(each.characters)), len(each.stale_reads)]
        for name, each in (("Handover", ours), (PEER, theirs))
    ]
    table("The Gitea job, medians", ["Server", "Runs", "Seconds", "Characters to the model", "Stale reads"], rows)
    targets(
        target("time / Playwright MCP's", median(ours.seconds) / median(theirs.seconds), 0.5),
        target("characters / Playwright MCP's", median(ours.characters) / median(theirs.characters), 0.7),
        target(f"stale reads in {RUNS} runs", len(ours.stale_reads), 0),
    )

"""The two peers, as the scripted reader uses them. Each is set up to need as few calls and characters as it can."""

import contextlib
import itertools
import json
import os
import re
import shlex
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.client.stdio import stdio_client

from bench.support.peers import agent_browser_command, installed
from handover.host.runtimes import chromium
from tests.apps.reader import Ready, Step, any_of
from tests.apps.through_mcp import Counted, ThroughMcp
from tests.support.clients.mcp import Model, model_of
from tests.support.waiting import eventually

PLAYWRIGHT_MCP = "@playwright/mcp@0.0.86"
FIELDS = {"type": "textbox", "choose": "combobox", "tick": "checkbox"}


class PlaywrightMcp(ThroughMcp):
    """It has no batch, but fills several fields in one call. One search finds its controls and its confirmation."""

    def __init__(self, model: Model, folder: Path) -> None:
        super().__init__(model)
        self._folder = folder

    def act(self, steps: Ready, wanted: list[Step]) -> str:
        results = []
        for is_field, group in itertools.groupby(steps, lambda each: each[0].action in FIELDS and not each[0].enter):
            if is_field:
                results.append(self.call("fill_form", fields=[self._field(*each) for each in group]))
            else:
                results += [self._take(*each) for each in group]
        return "\n".join(results)

    def look(self, wanted: list[Step]) -> str:
        has_searched = self.transcript[-1][0].startswith("find")
        if wanted[0].action == "see" and (len(wanted) == 1 or has_searched):
            return self.call("wait_for", text=wanted[0].words)
        return self.call("find", regex=any_of(wanted)).partition("\n\n")[2]  # Its first line repeats the search.

    def downloaded(self) -> bytes:
        [file] = eventually(lambda: list(self._folder.rglob("*.zip")))
        content = file.read_bytes()
        file.unlink()
        return content

    @staticmethod
    def _field(step: Step, ref: str) -> dict[str, str]:
        return {"target": ref, "name": step.words, "type": FIELDS[step.action], "value": step.text or "true"}

    def _take(self, step: Step, ref: str) -> str:
        if step.action == "open":
            return self.call("navigate", url=step.words)
        if step.action == "type":
            return self.call("type", target=ref, text=step.text, submit=True)
        return self.call("click", target=ref)


@contextlib.contextmanager
def playwright_mcp(folder: Path, *options: str) -> Iterator[PlaywrightMcp]:
    folder.mkdir()
    flags = [*chromium.QUIET_FLAGS, *chromium.RENDERING_FLAGS]
    launch = {"executablePath": chromium.find(), "args": flags, "chromiumSandbox": os.geteuid() != 0}
    (config := folder / "config.json").write_text(json.dumps({"browser": {"launchOptions": launch}}))
    args = ["--headless", "--isolated", "--viewport-size=1280x720", f"--config={config}", *options]
    args += ["--snapshot-mode=none", "--codegen=none", "--timeout-action=30000"]
    program = StdioServerParameters(command=str(installed(PLAYWRIGHT_MCP, "playwright-mcp")), args=args, cwd=folder)
    with model_of(Client(stdio_client(program), mode="legacy")) as model:
        yield PlaywrightMcp(model, folder)


class AgentBrowser(Counted):
    """Each call is one batch: the actions, a wait for what they started, and the read that the next ones need."""

    # No snapshot of its gives these a ref, so it clicks them by their text, at no extra cost.
    WITHOUT_A_REF, BY_TEXT = {"Add File"}, "byText"

    def __init__(self, command: Callable[..., str], folder: Path, *, grep: bool) -> None:
        """With `grep`, the output of its actions goes through that, as it can in a shell. A second read is whole."""
        super().__init__()
        self._command, self._download, self._grep = command, folder / "a.zip", grep
        self.falls_idle = False  # whether the application's network ever does

    def act(self, steps: Ready, wanted: list[Step]) -> str:
        commands = [command for step, ref in steps for command in self._commands_for(step, f"@{ref}")]
        awaited = [step.words for step in wanted if step.action == "see"]
        commands += [["wait", "--text", words] for words in awaited]
        if len(awaited) < len(wanted):
            commands.append(["snapshot", "-i", "-c", *([] if self._grep else ["--delta"])])
        text = self._command("batch", "--bail", input=json.dumps(commands))
        if self._grep and steps:
            words = [step.words.lower() for step in wanted]
            text = "".join(line for line in text.splitlines(True) if any(each in line.lower() for each in words))
        self.transcript.append(("batch " + " ; ".join(map(shlex.join, commands)), text))
        by_text = [f"- {step.words} [ref={self.BY_TEXT}]" for step in wanted if step.words in self.WITHOUT_A_REF]
        changed = [json.loads(line) for line in re.findall(r'^ +(" *- .*"),?$', text, re.MULTILINE)]  # A delta is JSON.
        return "\n".join([text, *changed, *awaited, *by_text])

    def look(self, wanted: list[Step]) -> str:
        return self.act([], wanted)

    def downloaded(self) -> bytes:
        content = self._download.read_bytes()
        self._download.unlink()
        return content

    def _commands_for(self, step: Step, ref: str) -> list[list[str]]:
        # Its actions wait for nothing. Where the network is never idle, it pauses as long as Playwright MCP does.
        pause = ["wait", "--load", "networkidle"] if self.falls_idle else ["wait", "500"]
        is_loaded = f"performance.timeOrigin > {time.time() * 1000:.0f} && document.readyState == 'complete'"
        settle = [["wait", "--fn", is_loaded], pause] if step.loads else [pause]
        match step.action:
            case "open":
                return [["open", step.words], pause]
            case "type":
                return [["fill", ref, step.text], *([["press", "Enter"], *settle] if step.enter else [])]
            case "choose":
                return [["select", ref, step.text]]
            case "tick":
                return [["check", ref]]
            case "download":
                return [["download", ref, str(self._download)]]
        by_text = f"xpath=//*[text()[contains(., '{step.words}')]]"
        return [["click", by_text if self.BY_TEXT in ref else ref], *settle]


@contextlib.contextmanager
def agent_browser(folder: Path, *, grep: bool = False) -> Iterator[AgentBrowser]:
    folder.mkdir()
    with agent_browser_command() as command:
        yield AgentBrowser(command, folder, grep=grep)

"""One scripted reader, which does a job through any server of browser tools as a frugal model would.

1. It acts only on refs that earlier results gave it, and forgets them when another page loads.
2. It sends at once all the steps whose refs it has.
3. It reads only when it lacks its next ref, or a confirmation. It then asks for all that it needs of this page.
"""

import re
import time
from dataclasses import dataclass
from typing import Literal, Protocol

from tests.apps.steps import refs_in

PATIENCE = 30


@dataclass(frozen=True)
class Step:
    action: Literal["open", "click", "type", "choose", "tick", "download", "see"]
    words: str  # the address to open, or what a person would search the page for
    line: str = ""  # a pattern that picks the control among the lines that come back
    text: str = ""
    enter: bool = False
    loads: bool = False  # whether another page follows
    last: bool = False  # whether it is the last of several lines that match, and not the first
    is_caused: bool = False  # whether only results since the step before it count
    # Words that come by a timer, before which the page ignores clicks. The peers' pause after a click covers that.
    brings: str = ""


def visit(url: str) -> Step:
    return Step("open", url, loads=True)


def click(words: str, line: str, *, loads: bool = False, last: bool = False) -> Step:
    return Step("click", words, line, loads=loads, last=last)


def fill(words: str, line: str, text: str, *, enter: bool = False, last: bool = False) -> Step:
    return Step("type", words, line, text, enter, loads=enter, last=last)


def see(words: str) -> Step:
    return Step("see", words, is_caused=True)


Ready = list[tuple[Step, str]]  # each step with its ref


class Server(Protocol):
    def act(self, steps: Ready, wanted: list[Step]) -> str:
        """Take the steps in as few calls as it can. It may look for `wanted` too, if that costs no call."""

    def look(self, wanted: list[Step]) -> str:
        """Its cheapest read that shows those controls, and those confirmations."""


class Reader:
    def __init__(self, server: Server) -> None:
        self.server = server
        self.stale_reads: list[str] = []  # what a read lacked, although the action before it should have put it there
        self._results: list[str] = []  # since the page loaded
        self._since_acting: list[str] = []

    def do(self, job: list[Step]) -> None:
        steps = list(job)
        while steps:
            self._read_until_known(steps)
            if steps[0].action == "see":
                del steps[0]
                continue
            ready = self._take_ready(steps)
            if ready[-1][0].loads:
                self._results.clear()
            self._since_acting.clear()
            self._note(self.server.act(ready, self._lacking(steps)))

    def _note(self, result: str) -> None:
        self._results.append(result)
        self._since_acting.append(result)

    def _ref_of(self, step: Step) -> str:
        for result in reversed(self._since_acting if step.is_caused else self._results):
            if refs := refs_in(result, step.line):
                return refs[-1 if step.last else 0]
        return ""

    def _knows(self, step: Step) -> bool:
        if step.action == "see":
            return any(step.words in result for result in self._since_acting)
        return step.action == "open" or bool(self._ref_of(step))

    def _take_ready(self, steps: list[Step]) -> Ready:
        ready: Ready = []
        while steps and not (ready and steps[0].is_caused) and self._knows(steps[0]):
            ready.append((step := steps.pop(0), self._ref_of(step) if step.line else ""))
            if step.loads:
                break
        return ready

    def _lacking(self, steps: list[Step]) -> list[Step]:
        wanted = []
        for number, step in enumerate(steps):
            if not self._knows(step) and (number == 0 or not step.is_caused):
                wanted.append(step)
            if step.loads:
                break
        return wanted

    def _read_until_known(self, steps: list[Step]) -> None:
        deadline, reads = time.monotonic() + PATIENCE, 0
        while not self._knows(steps[0]):
            assert time.monotonic() < deadline, f"{steps[0]} never showed in {self._results[-1]}"
            if reads == 1:
                self.stale_reads.append(steps[0].words)
            self._note(self.server.look(self._lacking(steps)))
            reads += 1


def any_of(steps: list[Step]) -> str:
    """A search for the words of these steps, in any letter case."""
    words = dict.fromkeys(re.sub(r"[^\w #]", r"\\\g<0>", step.words) for step in steps)
    return f"/{'|'.join(words)}/i"

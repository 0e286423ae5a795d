"""Handover's MCP server, as the scripted reader uses it."""

import json
import re
from typing import Any

from tests.apps.reader import Ready, Step, any_of
from tests.support.cast import Agent
from tests.support.clients.mcp import Model


class Counted:
    """Keeps each call with the text that a model would get for it."""

    def __init__(self) -> None:
        self.transcript: list[tuple[str, str]] = []


class ThroughMcp(Counted):
    def __init__(self, model: Model) -> None:
        super().__init__()
        self._model = model

    def call(self, tool: str, **args: Any) -> str:
        result = self._model.raw(f"browser_{tool}", **args)
        text = "\n".join(part.text for part in result.content)
        self.transcript.append((f"{tool} {json.dumps(args, ensure_ascii=False)}", text))
        assert not result.is_error, self.transcript[-1]
        return text


class Handover(ThroughMcp):
    """With `changes`, it reads only if those lack what it needs. Without, each batch ends with the read."""

    def __init__(self, model: Model, agent: Agent, space: str, *, changes: bool = True) -> None:
        super().__init__(model)
        self._agent, self._space, self._changes = agent, space, changes

    def act(self, steps: Ready, wanted: list[Step]) -> str:
        calls = []
        for step, ref in steps:
            calls.append(self._call_for(step, ref))
            if step.brings:
                calls.append({"tool": "wait_for", "text": step.brings})
        return self._send(calls, []) if self._changes else self._send(calls, wanted)

    def look(self, wanted: list[Step]) -> str:
        return self._send([], wanted)

    def downloaded(self) -> bytes:
        id = re.findall(r"\bfil_\w+", self.transcript[-1][1])[-1]
        return self._agent.get(f"/files/{id}/content").content

    @staticmethod
    def _call_for(step: Step, ref: str) -> dict[str, Any]:
        if step.action == "open":
            return {"tool": "navigate", "url": step.words}
        if step.action == "type":
            return {"tool": "type", "target": ref, "text": step.text, "submit": step.enter}
        if step.action == "choose":
            return {"tool": "select_option", "target": ref, "values": [step.text]}
        return {"tool": "click", "target": ref}

    def _send(self, calls: list[dict[str, Any]], wanted: list[Step]) -> str:
        awaited = [step.words for step in wanted if step.action == "see"]
        calls = [*calls, *({"tool": "wait_for", "text": words} for words in awaited)]
        if controls := [step for step in wanted if step.action != "see"]:
            calls.append({"tool": "find", "regex": any_of(controls)})
        options = {"space": self._space} | ({} if self._changes else {"changes": False})
        is_batch = len(calls) > 1 or not self._changes
        text = self.call("batch", calls=calls, **options) if is_batch else self.call(**calls[0], **options)
        return "\n".join([text, *awaited])

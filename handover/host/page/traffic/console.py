"""What the pages log during the agent's turn, for `console_messages`."""

import json
import time
from collections import deque
from typing import NamedTuple

from handover.host.cdp import Session
from handover.host.page.tabs import Tab, Tabs
from handover.protocol.host import Json

REMEMBERED = 200
KEPT_CHARACTERS = 10_000
LEVELS = {"error": "error", "assert": "error", "warning": "warning", "info": "info", "debug": "debug"}


class Message(NamedTuple):
    tab: Tab
    level: str
    text: str
    page: str  # its tab's address then
    at: float


class Console:
    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs
        self._recording = True
        self._messages: deque[Message] = deque(maxlen=REMEMBERED)
        tabs.pipe.on("Runtime.consoleAPICalled", self._logged)
        tabs.pipe.on("Runtime.exceptionThrown", self._thrown)

    def record(self, on: bool) -> None:
        """Each change of hands forgets everything, so that nothing from a person's turn is ever listed."""
        self._recording = on
        self._messages.clear()

    def of(self, tab: Tab) -> list[Message]:
        return [message for message in self._messages if message.tab is tab]

    def _logged(self, session: Session, event: Json) -> None:
        self._add(session, LEVELS.get(event["type"], "log"), " ".join(map(as_text, event["args"])))

    def _thrown(self, session: Session, event: Json) -> None:
        details = event["exceptionDetails"]
        self._add(session, "error", f"{details['text']} {as_text(details.get('exception', {}))}".strip())

    def _add(self, session: Session, level: str, text: str) -> None:
        if self._recording and (target := self._tabs.target(session)):
            self._messages.append(Message(target.tab, level, text[:KEPT_CHARACTERS], target.tab.url, time.monotonic()))


def as_text(value: Json) -> str:
    """A logged value, from CDP's description of it."""
    if "preview" in value and value.get("subtype") in (None, "array"):
        # Chromium cuts the middle out of a long property. What is left of a secret could not be masked.
        shown = [
            (p["name"], "…" if "…" in p.get("value", "") else p.get("value", ""))
            for p in value["preview"]["properties"]
        ]
        if value.get("subtype") == "array":
            return f"[{', '.join(text for _, text in shown)}]"
        return f"{{{', '.join(f'{name}: {text}' for name, text in shown)}}}"
    if isinstance(value.get("value"), str):
        return value["value"]
    return value.get("description") or (json.dumps(value["value"]) if "value" in value else value.get("type", ""))

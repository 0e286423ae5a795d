"""Notices a model that goes round in circles, tells it so, and in the end stops it."""

import json

from handover_browser.tools import ONLY_WAIT

from handover_client import HandoverError
from handover_client.api import Json

WARN_AFTER, STOP_AFTER = 3, 10
WARNING = (
    "You have made this call before, with this same result. Do something else: take a snapshot and use a ref from it,"
    " ask for help with hand_off, or end with finish."
)


class Loops:
    """A call gets nowhere if it fails, or has been made before with the same result. Any other resets the count."""

    def __init__(self) -> None:
        self._seen: set[int] = set()
        self._fruitless = 0

    def advice(self, tool: str, args: Json, result: Json) -> str:
        call = hash(json.dumps([tool, args, result], sort_keys=True, default=str))
        is_repeated, has_failed = call in self._seen, "error" in result
        self._seen.add(call)
        # A page that takes minutes is rightly waited for again and again.
        self._fruitless = self._fruitless + 1 if has_failed or (is_repeated and tool not in ONLY_WAIT) else 0
        if self._fruitless >= STOP_AFTER:
            last = f"failed: {result['error']}" if has_failed else "changed nothing."
            raise HandoverError(f"I stopped, because {STOP_AFTER} steps in a row got nowhere. The last, {tool}, {last}")
        return WARNING if is_repeated and self._fruitless >= WARN_AFTER else ""

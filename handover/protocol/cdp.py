"""The reply to a CDP command that Chromium never sees, because the host or the web side answers it."""

from handover.protocol.errors import Problem
from handover.protocol.host import Json


def reply(command: Json, outcome: Json | Problem) -> Json:
    to = {name: command[name] for name in ("id", "sessionId") if name in command}
    if isinstance(outcome, Problem):
        return to | {"error": {"code": -32000, "message": f"{outcome.code}: {outcome.cause}"}}
    return to | {"result": outcome}

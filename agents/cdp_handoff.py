"""Handing off over CDP alone, under the names that Cloudflare's Browser Run gave these commands."""

from collections.abc import Callable

from django.conf import settings
from django.utils import timezone

from agents import bodies
from handover.models import Question, Space
from handover.protocol.cdp import reply
from handover.protocol.errors import Problem, ignoring_outages, invalid
from handover.protocol.host import Json
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import cdp, control


class HandOffs:
    def __init__(self, caller: AgentCaller, space: Space, tell: Callable[[Json], None]) -> None:
        self._caller = caller
        self._space = space
        self._tell = tell
        # By question id: each CDP session that is to hear of its end, with the target id that it was given.
        self._awaited: dict[str, dict[str | None, str]] = {}

    async def carry_out(self, command: Json) -> None:
        commands = {"handoff": self._hand_off, "getHandoffState": self._state, "getLiveView": self._live_view}
        try:
            if (run := commands.get(command["method"].removeprefix("Cloudflare."))) is None:
                raise Problem("forbidden", f"Only a person can end a hand-off. Known are: {', '.join(commands)}.")
            self._tell(reply(command, await run(command.get("sessionId"), command["target"], command["params"])))
        except Problem as problem:
            self._tell(reply(command, problem))
        with ignoring_outages():
            await self.announce_endings()

    async def announce_endings(self) -> None:
        for id in list(self._awaited):
            if (status := await cdp.status_of_question(self._caller, id)) == Question.Status.PENDING:
                continue
            for session, target in self._awaited.pop(id, {}).items():
                params = {"targetId": target, "handoffId": id, "success": status == "done", "reason": status}
                event = {"method": "Cloudflare.handoffComplete", "params": params}
                self._tell(event | ({"sessionId": session} if session else {}))

    async def _hand_off(self, session: str | None, target: str, params: Json) -> Json:
        body = {name: params.get(name) for name in ("reason", "assignee")} | {"instruction": params.get("instructions")}
        if (timeout := params.get("timeout")) is not None:
            if type(timeout) not in (int, float):
                raise invalid("timeout", "Give a number of milliseconds")
            body["timeout"] = min(timeout, 1e12) / 1000
        outcome = await control.hand_off(self._caller, self._space, **bodies.check(bodies.HandOff, body))
        if "question" not in outcome:
            raise Problem("user_in_control", "This space is already a person's.")
        self._awaited.setdefault(id := outcome["question"]["id"], {})[session] = target
        return {"targetId": target, "handoffId": id}

    async def _state(self, session: str | None, target: str, params: Json) -> Json:
        if (question := await cdp.pending_question(self._space)) is None:
            return {"active": False}
        # A script that reconnected during the hand-off is also told when it ends.
        self._awaited.setdefault(question.id, {}).setdefault(session, target)
        elapsed = int((timezone.now() - question.created_at).total_seconds() * 1000)
        return {"active": True, "handoffId": question.id, "instructions": question.instruction, "durationMs": elapsed}

    async def _live_view(self, session: str | None, target: str, params: Json) -> Json:
        url = settings.PUBLIC_URL + self._space.get_absolute_url()
        return {"id": target, "devtoolsFrontendUrl": url, "options": {"mode": "tab"}}

"""Handing off over CDP alone, under the names that Cloudflare's Browser Run gave these commands."""

from collections.abc import Callable
from typing import Any

from django.utils import timezone

from agents.api import bodies
from agents.api.spaces import ask_from
from handover import shapes
from handover.actions import spaces
from handover.db import db
from handover.errors import Problem, invalid
from handover.host.outside.commands import reply
from handover.hosting.keeper import keeper
from handover.models import Question, Space
from handover.sockets import despite_an_outage

Json = dict[str, Any]


class HandOffs:
    def __init__(self, space_id: str, tell: Callable[[Json], None]) -> None:
        self._space_id = space_id
        self._tell = tell
        # For each question, the sessions that will hear of its end, and the target that they were told.
        self._awaited: dict[str, dict[str | None, str]] = {}

    async def carry_out(self, command: Json) -> None:
        commands = {"handoff": self._hand_off, "getHandoffState": self._state, "getLiveView": self._live_view}
        try:
            if (run := commands.get(command["method"].removeprefix("Cloudflare."))) is None:
                raise Problem("forbidden", f"Only a person can end a hand-off. Known are: {', '.join(commands)}.")
            self._tell(reply(command, await run(command.get("sessionId"), command["target"], command["params"])))
        except Problem as problem:
            self._tell(reply(command, problem))
        with despite_an_outage():
            await self.announce_endings()

    async def announce_endings(self) -> None:
        for id in list(self._awaited):
            question = await db(Question.objects.select_related("space").get, pk=id)
            if question.pending:
                continue
            await keeper.agree(question.space)
            done = question.status == Question.Status.DONE
            for session, target in self._awaited.pop(id, {}).items():
                params = {"targetId": target, "handoffId": id, "success": done, "reason": question.status}
                event = {"method": "Cloudflare.handoffComplete", "params": params}
                self._tell(event | ({"sessionId": session} if session else {}))

    def _space(self) -> Space:
        return Space.objects.select_related("agent").get(pk=self._space_id)

    async def _hand_off(self, session: str | None, target: str, params: Json) -> Json:
        body = {name: params.get(name) for name in ("reason", "assignee")} | {"instruction": params.get("instructions")}
        if (timeout := params.get("timeout")) is not None:
            if type(timeout) not in (int, float):
                raise invalid("timeout", "Give a number of milliseconds")
            body["timeout"] = min(timeout, 1e12) / 1000
        checked = bodies.check(bodies.HandOff, body)

        def ask() -> tuple[Question | None, Space]:
            space = self._space()
            question = spaces.hand_off(space=space, ask=ask_from(checked, space.agent, Question.Kind.HAND_OFF))
            return question, self._space()

        question, space = await db(ask)
        if question is None:
            raise Problem("user_in_control", "This space is already a person's.")
        await keeper.agree(space)
        self._awaited.setdefault(question.id, {})[session] = target
        return {"targetId": target, "handoffId": question.id}

    async def _state(self, session: str | None, target: str, params: Json) -> Json:
        if (question := await db(lambda: self._space().pending_question())) is None:
            return {"active": False}
        # A script that has connected again hears of the end too.
        self._awaited.setdefault(question.id, {}).setdefault(session, target)
        elapsed = int((timezone.now() - question.created_at).total_seconds() * 1000)
        return {"active": True, "handoffId": question.id, "instructions": question.instruction, "durationMs": elapsed}

    async def _live_view(self, session: str | None, target: str, params: Json) -> Json:
        url = await db(lambda: shapes.space(self._space())["url"])
        return {"id": target, "devtoolsFrontendUrl": url, "options": {"mode": "tab"}}

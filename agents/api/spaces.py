"""Spaces, and passing their control to a person and back."""

from collections.abc import Awaitable
from datetime import timedelta

from django.http import HttpResponse
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents.api import bodies, paging
from agents.api.endpoint import Answer, Endpoint, Json
from agents.api.schema import operation, page_of
from handover import selectors, shapes
from handover.actions import spaces
from handover.actions.moves import Ask
from handover.db import db
from handover.hosting import gate, opening
from handover.hosting.keeper import keeper
from handover.models import Agent, Question, Space
from handover.web.responses import json_response

SKIPPED = {"done": False, "skipped": "user-owned"}
OUTCOME = inline_serializer(
    "ControlOutcome",
    {
        "done": serializers.BooleanField(),
        "skipped": serializers.CharField(required=False, help_text="Why nothing was done: user-owned."),
        "question": shapes.QuestionSerializer(required=False),
    },
)


class ControlSerializer(shapes.ControlStateSerializer):
    task_status = serializers.CharField()
    question = shapes.QuestionSerializer(allow_null=True, help_text="The latest one.")


async def once_agreed(space: Space, answer: Json) -> HttpResponse:
    await keeper.agree(space)
    return json_response(answer)


def ask_from(body: Json, agent: Agent, kind: str) -> Ask:
    name = body.get("assignee")
    assignee = selectors.teammate(agent.team_id, name, field="assignee") if name else None
    return Ask(kind, body.get("instruction", ""), body["reason"], assignee, timedelta(seconds=body["timeout"]))


class SpaceEndpoint(Endpoint):
    def space(self, id_or_name: str) -> Space:
        return selectors.agent_space(self.agent, id_or_name)


class ControlEndpoint(SpaceEndpoint):
    all_in_the_database = True

    async def before_answering(self, **route: str) -> None:
        await keeper.settle(await db(self.space, route["space"]))


class Spaces(SpaceEndpoint):
    @operation("list_spaces", page_of(shapes.SpaceSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """This agent's spaces, newest first."""
        rows = selectors.agent_spaces(self.agent).select_related("holder", "profile").defer("profile__sealed")
        return paging.page(self, rows, shapes.space, newest_first=True)

    @operation("open_space", {200: shapes.SpaceSerializer, 201: shapes.SpaceSerializer}, body=bodies.NewSpace)
    def post(self, request: Request) -> Answer:
        """Open a space, or get the open one of that name."""
        body = self.body(bodies.NewSpace)
        task = selectors.one(selectors.agent_tasks(self.agent), body["task"]) if body.get("task") else None
        if body.get("kind") == "desktop":
            gate.require_permission(self.agent, None, "desktop", "A desktop")

        asked = {field: body.get(field, "") for field in ("name", "profile", "kind")}
        return opened(opening.open_space(agent=self.agent, task=task, **asked))


async def opened(opening: Awaitable[tuple[Space, bool]]) -> HttpResponse:
    space, new = await opening
    await keeper.agree(space)
    return json_response(await db(shapes.space, space), 201 if new else 200)


class Reopen(SpaceEndpoint):
    @operation("reopen_space", {200: shapes.SpaceSerializer, 201: shapes.SpaceSerializer})
    def post(self, request: Request, space: str) -> Answer:
        """Replace a lost space by a new one of the same name, from its profile and at its last address."""
        self.body(bodies.Nothing)
        if (found := self.space(space)).kind == "desktop":
            gate.require_permission(self.agent, None, "desktop", "A desktop")
        return opened(opening.reopen(lost=found))


class OneSpace(SpaceEndpoint):
    @operation("get_space", shapes.SpaceSerializer)
    def get(self, request: Request, space: str) -> Answer:
        """A space, by id or name."""
        found = self.space(space)
        return once_agreed(found, shapes.space(found))


class HandOff(ControlEndpoint):
    kind = Question.Kind.HAND_OFF

    @operation("hand_off", OUTCOME, body=bodies.HandOff)
    def post(self, request: Request, space: str) -> Answer:
        """Ask a person to take the controls. Until the question ends, every tool gets 423."""
        found, body = self.space(space), self.body(bodies.HandOff)
        question = spaces.hand_off(space=found, ask=ask_from(body, self.agent, self.kind))
        return json_response({"done": True, "question": shapes.question(question)} if question else SKIPPED)


class BoxHelp(HandOff):
    kind = Question.Kind.BOX_HELP

    @operation("box_help", OUTCOME, body=bodies.HandOff)
    def post(self, request: Request, space: str) -> Answer:
        """Like hand-off, with a question of kind box_help."""
        return super().post(request, space)


class TakeOver(ControlEndpoint):
    @operation("take_over", OUTCOME)
    def post(self, request: Request, space: str) -> Answer:
        """Take the controls back. While a person is at them, this needs the force permission."""
        self.body(bodies.Nothing)
        found = self.space(space)
        spaces.take_over(space=found)
        return json_response({"done": True})


class Complete(ControlEndpoint):
    @operation("complete_space", OUTCOME, body=bodies.Complete)
    def post(self, request: Request, space: str) -> Answer:
        """Close the space; or, with `keep`, leave its page to the person."""
        found = self.space(space)
        done = spaces.complete(space=found, **self.body(bodies.Complete))
        return json_response({"done": True} if done else SKIPPED)


class Control(SpaceEndpoint):
    @operation("get_control", ControlSerializer, query=bodies.Wait)
    def get(self, request: Request, space: str) -> Answer:
        """Who has the controls. `wait` waits until the agent does, or the space or its task has ended."""
        id, seconds = self.space(space).id, self.query(bodies.Wait)["wait"]

        def read() -> tuple[Space, Json]:
            # One query, so that the space and its question are from the same moment.
            asked = Question.objects.filter(space=id).select_related("space__task", "answered_by", "assignee")
            question = asked.order_by("-created_at").first()
            found = question.space if question else self.space(id)
            if question is None and found.epoch and asked.exists():
                return read()
            about = {"task_status": found.task.status, "question": question and shapes.question(question)}
            return found, shapes.control(found) | about

        def over(result: tuple[Space, Json]) -> bool:
            return result[0].agent_drives or not result[0].is_open or result[0].task.ended

        async def wait() -> HttpResponse:
            return await once_agreed(*await self.wait(seconds, id, read, over))

        return wait()


class OneQuestion(Endpoint):
    @operation("get_question", shapes.QuestionSerializer, query=bodies.Wait)
    async def get(self, request: Request, id: str) -> HttpResponse:
        """A question. `wait` waits while it is pending."""

        def read() -> tuple[Space, Json]:
            question = selectors.one(selectors.agent_questions(self.agent), id)
            return question.space, shapes.question(question)

        seconds = self.query(bodies.Wait)["wait"]
        return await once_agreed(*await self.wait(seconds, id, read, lambda result: result[1]["status"] != "pending"))

"""Spaces, and passing their control to a person and back."""

from collections.abc import Awaitable

from django.http import HttpResponse
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from handover.models import Question
from handover.protocol.host import Json
from handover.serializers import ControlStateSerializer, QuestionSerializer, SpaceSerializer
from handover.transport.responses import json_response
from handover.usecases.spaces import control, opening

OUTCOME = inline_serializer(
    "ControlOutcome",
    {
        "done": serializers.BooleanField(),
        "skipped": serializers.CharField(required=False, help_text="Why nothing was done: user-owned."),
        "question": QuestionSerializer(required=False),
    },
)


class ControlSerializer(ControlStateSerializer):
    task_status = serializers.CharField()
    question = QuestionSerializer(allow_null=True, help_text="The latest one.")


async def reply_opened(use_case: Awaitable[tuple[Json, bool]]) -> HttpResponse:
    space, new = await use_case
    return json_response(space, 201 if new else 200)


class Spaces(Endpoint):
    @operation("list_spaces", page_of(SpaceSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """This agent's spaces, newest first."""
        return self.reply_with_page(opening.list_spaces(self.caller, **self.query(bodies.Page)))

    @operation("open_space", {200: SpaceSerializer, 201: SpaceSerializer}, body=bodies.NewSpace)
    def post(self, request: Request) -> Answer:
        """Open a space, or get the open one of that name."""
        return reply_opened(opening.open_space(self.caller, **self.body(bodies.NewSpace)))


class Reopen(Endpoint):
    @operation("reopen_space", {200: SpaceSerializer, 201: SpaceSerializer})
    def post(self, request: Request, space: str) -> Answer:
        """Replace a lost space by a new one of the same name, from its profile and at its last address."""
        self.body(bodies.Nothing)
        return reply_opened(opening.reopen_space(self.caller, self.space(space)))


class OneSpace(Endpoint):
    @operation("get_space", SpaceSerializer)
    def get(self, request: Request, space: str) -> Answer:
        """A space, by id or name."""
        return self.reply(control.get_space(self.caller, self.space(space)))


class HandOff(Endpoint):
    commits_with_its_key = True
    kind = Question.Kind.HAND_OFF

    @operation("hand_off", OUTCOME, body=bodies.HandOff)
    def post(self, request: Request, space: str) -> Answer:
        """Ask a person to take the controls. Until the question ends, every tool gets 423."""
        return self.reply(control.hand_off(self.caller, self.space(space), kind=self.kind, **self.body(bodies.HandOff)))


class BoxHelp(HandOff):
    kind = Question.Kind.BOX_HELP

    @operation("box_help", OUTCOME, body=bodies.HandOff)
    def post(self, request: Request, space: str) -> Answer:
        """Like hand-off, with a question of kind box_help."""
        return super().post(request, space)


class TakeOver(Endpoint):
    commits_with_its_key = True

    @operation("take_over", OUTCOME)
    def post(self, request: Request, space: str) -> Answer:
        """Take the controls back. While a person is at them, this needs the force permission."""
        self.body(bodies.Nothing)
        return self.reply(control.take_over(self.caller, self.space(space)))


class Complete(Endpoint):
    commits_with_its_key = True

    @operation("complete_space", OUTCOME, body=bodies.Complete)
    def post(self, request: Request, space: str) -> Answer:
        """Close the space; or, with `keep`, leave its page to the person."""
        return self.reply(control.complete_space(self.caller, self.space(space), **self.body(bodies.Complete)))


class Control(Endpoint):
    @operation("get_control", ControlSerializer, query=bodies.Wait)
    def get(self, request: Request, space: str) -> Answer:
        """Who has the controls. `wait` waits until the agent does, or the space or its task has ended."""
        return self.reply(control.wait_for_control(self.caller, self.space(space), **self.query(bodies.Wait)))

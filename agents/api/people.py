"""The two routes for people. They take a login cookie, and never an agent's token."""

import time

from django.http import HttpResponse
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request

from agents.api import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation
from agents.api.spaces import once_agreed
from handover import metrics, selectors, shapes
from handover.actions import holding
from handover.errors import Problem
from handover.hosting.keeper import keeper
from handover.models import User
from handover.sockets import despite_an_outage, signed_in_user
from handover.web.responses import json_response


class LoginCookie(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, None]:
        if request.META.get("HTTP_AUTHORIZATION", "").lower().startswith("bearer"):
            raise Problem("forbidden", "Only a signed-in person may do this. An agent cannot answer a question.")
        user = signed_in_user(request.META.get("HTTP_COOKIE", ""))
        try:
            SessionAuthentication().enforce_csrf(request._request)  # type: ignore[arg-type]
        except PermissionDenied as refusal:
            raise Problem("forbidden", f"{refusal} Reload the page.") from None
        return user, None


class PersonEndpoint(Endpoint):
    authentication_classes = [LoginCookie]


class Claim(PersonEndpoint):
    @operation("claim_question", shapes.QuestionSerializer, tags=["people"])
    def post(self, request: Request, id: str) -> Answer:
        """Take the controls for a question."""
        self.body(bodies.Nothing)
        question = holding.claim(user=self.caller, question=selectors.one(selectors.questions(self.caller), id))
        return once_agreed(question.space, shapes.question(question))


class Answers(PersonEndpoint):
    @operation("answer_question", shapes.QuestionSerializer, body=bodies.Answer, tags=["people"])
    def post(self, request: Request) -> Answer:
        """Press Done or Cancel. The same answer again changes nothing."""
        pressed = time.monotonic()
        question, ended_now = holding.answer(user=self.caller, **self.body(bodies.Answer))
        space, answer = question.space, shapes.question(question)

        async def settle() -> HttpResponse:
            # The answer stands, whether or not the host can be reached.
            with despite_an_outage():
                await keeper.settle(space)
                if ended_now and question.status == question.Status.DONE:
                    metrics.HAND_BACK.observe(time.monotonic() - pressed)
                    await keeper.save_login(space, signed_in_by=self.caller.pk)
            return json_response(answer)

        return settle()

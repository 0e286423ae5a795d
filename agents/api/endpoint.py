"""The view of every API route. It carries out one of `agents/operations/`.

DRF's own `dispatch` is synchronous, and would hold a thread for as long as a request waits. This one authenticates,
throttles and parses in a database thread, and then awaits the operation on the event loop.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.http.multipartparser import MultiPartParserError
from rest_framework.authentication import BaseAuthentication, SessionAuthentication
from rest_framework.exceptions import PermissionDenied
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from agents import bodies, tokens
from agents.api import idempotency
from agents.models import Token
from agents.operations.declaring import Operation, Run, as_json
from agents.throttling import CallerThrottle
from handover.infra import events
from handover.infra.db import db
from handover.models import Agent, User
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.transport.requests import hosts_of, signed_in_user
from handover.transport.responses import json_response, problem_response
from handover.usecases.caller import AgentCaller, PersonCaller
from handover.usecases.spaces.opening import Opened


def show_problem(error: Exception, context: Json) -> HttpResponse | None:
    """DRF's EXCEPTION_HANDLER. Any other error is a bug, which `ApiHandler` logs and answers with a 500."""
    if isinstance(error, SuspiciousOperation | MultiPartParserError):
        error = Problem("invalid", f"The request cannot be read: {str(error)[:200]}")
    return problem_response(error) if isinstance(error, Problem) else None


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Agent, Token]:
        token = tokens.authenticate(request.META.get("HTTP_AUTHORIZATION", ""))
        return token.agent, token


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


AUTHENTICATION = {Agent: BearerToken, User: LoginCookie}


class Endpoint(APIView):
    throttle_classes = [CallerThrottle]
    http_method_names = ["get", "post"]
    view_is_async = True
    operations: dict[str | None, Operation]  # by method
    request: Any
    _key: idempotency.Key | None = None
    _replayed = False

    async def dispatch(self, request: HttpRequest, **in_path: str) -> HttpResponseBase:  # type: ignore[override]
        if events.shutting_down.is_set():
            return problem_response(Problem("unavailable", "This process is stopping."), Connection="close")
        if request.method not in self.operations:
            allow = ", ".join(self.allowed_methods)
            return problem_response(Problem("method_not_allowed", f"This route takes {allow}."), Allow=allow)
        self.operation = operation = self.operations[request.method]
        self.in_path = in_path
        # Where both may call, an agent is known by its header.
        kind = operation.callers[0 if "HTTP_AUTHORIZATION" in request.META else -1]
        self.request = Request(request, authenticators=[AUTHENTICATION[kind]()])
        try:
            has_key = "HTTP_IDEMPOTENCY_KEY" in request.META and request.method == "POST"
            if has_key and not operation.commits:
                key = await db(self._admit)
                assert key
                run = partial(self._run, self._parse)
                return await idempotency.once(key, run, self._check_credential, operation.replays)
            return await self._run(self._admit, self._parse)
        except Exception as error:
            if (response := self.get_exception_handler()(error, {})) is None:
                raise
            return response

    def _admit(self) -> idempotency.Key | None:
        self.perform_authentication(self.request)
        self.check_throttles(self.request)
        self._key = idempotency.key_of(self.request._request, str(self.request.user.pk))
        return self._key

    def _parse(self) -> Run:
        """The operation's function, with all of its arguments."""
        operation, request, args = self.operation, self.request, dict[str, Any](self.in_path)
        found = [subject.find(request.user, args.pop(subject.in_path))] if (subject := operation.subject) else []
        shape = operation.arguments
        if operation.query:
            args |= bodies.check(shape, {name: value for name, value in request.GET.items() if value})
        elif request.method == "POST" and isinstance(shape, type) and issubclass(shape, Serializer):
            args |= bodies.check(shape, bodies.parse_json(request.body))
        if operation.from_request:
            args |= operation.from_request(request)
        return partial(operation.run, self._caller(), *found, **args)

    async def _run(self, *steps: Callable[[], Any]) -> HttpResponseBase:
        """Take the steps in one visit to a database thread. The last is `_parse`."""
        *_, run = await db(lambda: [step() for step in steps])
        result = await run()
        if isinstance(result, HttpResponseBase):
            return result
        if result is None:
            return HttpResponse(status=204)
        status = 201 if isinstance(result, Opened) and result.is_new else self.operation.status
        response = json_response(as_json(result, self.request.path), status)
        if self._replayed:
            response.headers[idempotency.REPLAYED] = "true"
        return response

    def _caller(self) -> AgentCaller | PersonCaller:
        request = self.request
        if isinstance(request.user, User):
            return PersonCaller(hosts_of(request), request.user)
        return AgentCaller(hosts_of(request), request.user, self._check_credential, self._commit, request.scope["gone"])

    def _check_credential(self) -> None:
        if self.request.auth:
            tokens.require_still_valid(self.request.auth)
        else:
            signed_in_user(self.request.META["HTTP_COOKIE"])

    async def _commit(self, action: Callable[[], Any]) -> Any:
        if self._key is None:
            return await db(action)
        answer, self._replayed = await db(idempotency.once_with, self._key, self.operation.status, action)
        return answer

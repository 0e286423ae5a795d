"""The base of every API view."""

import asyncio
import inspect
from collections.abc import Awaitable, Callable
from functools import cache, cached_property, partial
from typing import Any, TypeVar, cast

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.http import HttpRequest, HttpResponseBase
from django.http.multipartparser import MultiPartParserError
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.views import APIView

from agents import tokens
from agents.api import bodies, idempotency
from handover import events
from handover.db import db
from handover.errors import Problem
from handover.models import Agent
from handover.rates import Rate
from handover.web.responses import problem_response

T = TypeVar("T")
Json = dict[str, Any]
# A handler begins in a database thread. If it has to wait, it returns an awaitable, which runs in the event loop.
Answer = HttpResponseBase | Awaitable[HttpResponseBase]

closing = asyncio.Event()  # The server is about to stop, so nobody waits any longer.


@cache
def rate_of(caller: str, limit: int) -> Rate:
    return Rate(limit, burst=limit * 5)


class BearerToken(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Agent, None]:
        return tokens.authenticate(request.META.get("HTTP_AUTHORIZATION", "")), None


class Endpoint(APIView):
    authentication_classes: Any = [BearerToken]
    http_method_names = ["get", "post"]
    view_is_async = True
    # False where the answer holds what a page said, which is never stored.
    replays = True
    # True where a POST answers without waiting, and changes nothing outside the database.
    all_in_the_database = False
    caller: Any

    @property
    def agent(self) -> Agent:
        return self.caller

    async def dispatch(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        self.request = Request(request)
        try:
            if closing.is_set():
                return problem_response(Problem("unavailable", "This process is stopping."), Connection="close")
            handler = getattr(self, (request.method or "").lower(), None)
            if handler is None or request.method not in self.allowed_methods:
                allow = ", ".join(self.allowed_methods)
                return problem_response(Problem("method_not_allowed", f"This route takes {allow}."), Allow=allow)
            response = await self._respond(request, partial(handler, self.request, **kwargs))
            if request.method == "POST":
                await self.before_answering(**kwargs)
            return response
        except Problem as problem:
            return problem_response(problem)
        except (SuspiciousOperation, MultiPartParserError) as error:
            return problem_response(Problem("invalid", f"The request cannot be read: {str(error)[:200]}"))

    async def before_answering(self, **route: str) -> None:
        """What a POST waits for once it has taken effect, also when its answer is a replay."""

    async def _respond(self, request: HttpRequest, handle: Callable[[], Any]) -> HttpResponseBase:
        if request.method != "POST" or "HTTP_IDEMPOTENCY_KEY" not in request.META:
            return await self._finish(self._identify, handle)
        if self.all_in_the_database:
            return await db(lambda: idempotency.once_with(*idempotency.identify(request, self._identify()), handle))
        key, fingerprint = await db(lambda: idempotency.identify(request, self._identify()))
        return await idempotency.once(key, fingerprint, partial(self._finish, handle), replays=self.replays)

    def _identify(self) -> str:
        self.caller = self.authentication_classes[0]().authenticate(self.request)[0]
        limit = getattr(self.caller, "rate_limit", None) or settings.RATE_LIMIT
        if not rate_of(name := str(self.caller.pk), limit).allows():
            raise Problem("rate_limited", f"This caller may make {limit} requests a second.")
        return name

    async def _finish(self, *steps: Callable[[], Any]) -> HttpResponseBase:
        """Take the steps in one visit to a database thread. The last is the handler."""
        *_, answer = await db(lambda: [step() for step in steps])
        return await answer if inspect.isawaitable(answer) else answer

    @cached_property
    def json(self) -> Json:
        return bodies.parse_json(self.request.body)

    def body(self, shape: type[Serializer]) -> Json:
        return bodies.check(shape, self.json)

    def query(self, shape: type[Serializer]) -> Json:
        return bodies.check(shape, {name: value for name, value in self.request.GET.items() if value})

    async def wait(self, seconds: float, topic: str, read: Callable[[], T], ready: Callable[[T], object]) -> T:
        """Read until the result is ready, the time is up, or the client has gone."""
        loop, bell, gone = asyncio.get_running_loop(), events.Bell(), cast(Any, self.request).scope["gone"]
        deadline = loop.time() + seconds
        gone.add_done_callback(bell)
        with events.listening(bell, topic):
            while not ready(result := await db(read)) and loop.time() < deadline:
                await bell.wait(deadline - loop.time())
                if gone.done() or closing.is_set():
                    break
        return result

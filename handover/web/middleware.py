from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from handover.db import outage
from handover.errors import Problem
from handover.web.responses import json_response


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response


class ShowProblems(MiddlewareMixin):
    """A refused action becomes a page; or, for the pages' own scripts, a sentence to show."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = error if isinstance(error, Problem) else outage(error)
        if problem is None:
            return None
        if request.accepts("text/html"):
            return render(request, "problem.html", {"problem": problem}, status=problem.kind.status)
        return json_response({"code": problem.code, "detail": problem.cause}, problem.kind.status)

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.deprecation import MiddlewareMixin

from handover.errors import Problem
from handover.web.responses import json_response


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response


class ShowProblems(MiddlewareMixin):
    """A refused action becomes a page; or, for the pages' own scripts, a sentence to show."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Problem):
            return None
        if request.accepts("text/html"):
            return render(request, "problem.html", {"problem": error}, status=error.kind.status)
        return json_response({"code": error.code, "detail": error.cause}, error.kind.status)

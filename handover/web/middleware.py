from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.utils.log import log_response

from handover.infra.db import outage
from handover.protocol.errors import Problem
from handover.transport.responses import json_response
from handover.web.tasks.pages import page


class ContentSecurityPolicy(MiddlewareMixin):
    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        response.headers.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        return response


class ShowProblems(MiddlewareMixin):
    """A refused action becomes a page; or, for the pages' own scripts, a sentence to show."""

    def process_view(self, request: HttpRequest, view: object, *route: object) -> HttpResponse | None:
        """Read the user here, where an outage becomes a 503.

        If the login check were first to read it, Django would answer 500.
        """
        try:
            _ = getattr(view, "login_required", True) and request.user.is_authenticated
        except Error as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        problem = error if isinstance(error, Problem) else outage(error)
        if problem is None:
            return None
        return refusal(request, problem)

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        """A script cannot read a redirect without following it, which would use up the next page's messages."""
        if "X-Form" in request.headers and response.status_code == 302:
            response.status_code = 204
        return response


def refusal(request: HttpRequest, problem: Problem) -> HttpResponse:
    status, context = problem.kind.status, {"problem": problem}
    if not request.accepts("text/html"):
        response = json_response({"code": problem.code, "detail": problem.cause}, status)
    elif status < 500 and request.user.is_authenticated:
        response = page(request, "problem.html", context | {"frame": "app.html"}, status)
    else:
        # Without the request, whose user and messages may be in a database that is away.
        response = HttpResponse(render_to_string("problem.html", context), status=status)
    # Log it now at a low level, or Django would log it as an error.
    log_response("%s", problem.code, response=response, request=request, level="info")
    return response


def refuse_stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    return refusal(request, Problem("forbidden", "This form has expired. Reload the page, and send it again."))

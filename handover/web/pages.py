"""The inbox and the conversation."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from handover import rights, selectors
from handover.actions import transcript
from handover.demo.runner import start_demo
from handover.models import Role
from handover.web import parts
from handover.web.forms import message_text
from handover.web.requests import person
from handover.web.responses import attachment


def page(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    user = person(request)
    frame = {"is_admin": user.memberships.filter(role=Role.ADMIN).exists, "sidebar": lambda: parts.sidebar(user)}
    return render(request, template, frame | context, status=status)


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    connection.ensure_connection()
    return HttpResponse("ok\n", content_type="text/plain")


@never_cache
@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    user = person(request)
    teams = user.memberships.filter(role__in=rights.WORKERS).values("team")
    context = {
        "view": parts.inbox(user, page=request.GET.get("page", "")),
        "can_work": teams.exists(),
        "agents": selectors.agents(user).filter(team__in=teams, is_demo=False),
        "team": selectors.teams(user).first(),
    }
    return page(request, "inbox.html", context)


@never_cache
@require_safe
def conversation(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    found = selectors.one(selectors.conversations(user), id)
    view = parts.conversation(user, found, request.GET.get("space", ""), everything="all" in request.GET)
    return page(request, "conversation.html", {"conversation": found, "view": view, "sidebar": parts.sidebar(user, id)})


@require_POST
def start_conversation(request: HttpRequest) -> HttpResponse:
    agent = selectors.one(selectors.agents(person(request)), request.POST.get("agent", ""))
    text = message_text(request.POST.get("text", ""))
    return redirect(transcript.start_conversation(user=person(request), agent=agent, text=text))


@require_POST
def run_demo(request: HttpRequest) -> HttpResponse:
    return redirect(start_demo(user=person(request)))


@require_safe
def download(request: HttpRequest, id: str) -> HttpResponseBase:
    return attachment(selectors.one(selectors.files(person(request)), id))

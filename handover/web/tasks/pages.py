"""The inbox, the board and the conversation."""

from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from handover import rights, selectors
from handover.actions.tasks import transcript
from handover.demo.runner import start_demo
from handover.models import Role
from handover.transport.responses import attachment, inline
from handover.usecases.spaces import opening
from handover.web.forms import OwnSpaceForm, form_for, message_text
from handover.web.requests import person, run_use_case
from handover.web.tasks import cards, overview, parts


def page(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    user = person(request)
    here = context["conversation"].id if "conversation" in context else ""
    roles = selectors.roles(user).values()
    frame = {"is_admin": Role.ADMIN in roles, "names_teams": len(roles) > 1, "sidebar": overview.sidebar(user, here)}
    return render(request, template, frame | context, status=status)


@never_cache
@require_safe
def inbox(request: HttpRequest) -> HttpResponse:
    user = person(request)
    context = {
        "view": overview.inbox(user, page=request.GET.get("page", ""), search=request.GET.get("q", "")),
        "can_work": user.memberships.filter(role__in=rights.WORKERS).exists(),
        "agents": selectors.agents_to_work_with(user),
        "team": selectors.teams(user).first(),
        "failing_webhooks": selectors.failing_webhooks(user),
    }
    return page(request, "tasks/inbox.html", context)


@never_cache
def board(request: HttpRequest) -> HttpResponse:
    user = person(request)
    form = form_for(request, OwnSpaceForm, "open", agents=(agents := selectors.agents_to_work_with(user)))
    if form.is_valid():
        with form.showing_problems():
            return redirect(run_use_case(request, opening.open_for_person, user=user, **form.cleaned_data))
    return page(request, "tasks/board.html", {"view": overview.board(user), "form": form, "agents": agents})


@never_cache
@require_safe
def conversation(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    found = selectors.get_or_404(selectors.conversations(user), id)
    view = parts.conversation(user, found, request.GET.get("space", ""), everything="all" in request.GET)
    return page(request, "tasks/conversation.html", {"conversation": found, "view": view})


@require_POST
def start_conversation(request: HttpRequest) -> HttpResponse:
    agent = selectors.get_or_404(selectors.agents(person(request)), request.POST.get("agent", ""))
    text = message_text(request.POST.get("text", ""))
    return redirect(transcript.start_conversation(user=person(request), agent=agent, text=text))


@require_POST
def run_demo(request: HttpRequest) -> HttpResponse:
    return redirect(start_demo(user=person(request)))


@require_safe
def question_picture(request: HttpRequest, id: str) -> HttpResponse:
    return cards.picture_of(selectors.get_or_404(selectors.questions(person(request)), id))


@require_safe
def download(request: HttpRequest, id: str) -> HttpResponseBase:
    return attachment(selectors.get_or_404(selectors.files(person(request)), id))


@require_safe
def view_file(request: HttpRequest, id: str) -> HttpResponseBase:
    return inline(selectors.get_or_404(selectors.files(person(request)), id))

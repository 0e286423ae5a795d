"""What the conversation page's buttons post to. The page's socket then shows the result."""

from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions.signing_in import sealing
from handover.actions.spaces import holding as holding_actions
from handover.actions.tasks import tasks, transcript
from handover.actions.teams import dispatch
from handover.models import Question, Space
from handover.protocol.errors import Problem
from handover.transport.responses import json_response, uploaded_file
from handover.usecases import holding, replies
from handover.usecases.spaces import files, opening
from handover.web.forms import message_text
from handover.web.requests import person, run_use_case
from handover.web.tasks import cards

# These change only the database. The host follows by itself, and the page's socket shows when it has.
ACTIONS: dict[str, Callable[..., object]] = {
    "take-control": holding_actions.take_control,
    "release": holding_actions.release,
    "stay": holding_actions.stop_countdown,
    "keep-login": partial(holding_actions.choose_keeping_login, keep=True),
    "decline-login": partial(holding_actions.choose_keeping_login, keep=False),
    "seal": sealing.seal,
    "unseal": sealing.unseal,
    "remember": partial(sealing.choose_remembering, remember=True),
    "do-not-remember": partial(sealing.choose_remembering, remember=False),
}
USE_CASES: dict[str, Callable[..., Any]] = {
    "give": holding.give_to_agent,
    "give-back": holding.give_back,
    "it-worked": holding.say_it_worked,
    "close": holding.close_own_space,
    "reopen": opening.reopen_for_person,
}


def space_of(request: HttpRequest, id: str) -> Space:
    return selectors.get_or_404(selectors.spaces(person(request)), id)


def question_of(request: HttpRequest, id: str) -> Question:
    return selectors.get_or_404(selectors.questions(person(request)), id)


@require_POST
def act_on_space(request: HttpRequest, id: str, verb: str) -> HttpResponse:
    if verb in ACTIONS:
        ACTIONS[verb](user=person(request), space=space_of(request, id))
    elif verb in USE_CASES:
        run_use_case(request, USE_CASES[verb], user=person(request), space=space_of(request, id))
    else:
        raise Problem("not_found")
    return HttpResponse(status=204)


@require_POST
def claim(request: HttpRequest, id: str) -> HttpResponse:
    run_use_case(request, holding.claim, user=person(request), question=question_of(request, id))
    return HttpResponse(status=204)


@require_POST
def reply(request: HttpRequest, id: str) -> HttpResponse:
    question = question_of(request, id)
    run_use_case(
        request, replies.reply, user=person(request), question=question, **cards.posted_reply(request, question)
    )
    return HttpResponse(status=204)


@require_POST
def reassign(request: HttpRequest, id: str) -> HttpResponse:
    question, name = question_of(request, id), request.POST.get("to", "")
    assignee = selectors.teammate(question.conversation.team_id, name, field="to") if name.strip() else None
    dispatch.reassign(user=person(request), question=question, assignee=assignee)
    return HttpResponse(status=204)


@require_POST
def extend(request: HttpRequest, id: str) -> HttpResponse:
    dispatch.extend_deadline(user=person(request), question=question_of(request, id))
    return HttpResponse(status=204)


@require_POST
def stop_task(request: HttpRequest, id: str) -> HttpResponse:
    tasks.stop_task(user=person(request), task=selectors.get_or_404(selectors.tasks(person(request)), id))
    return HttpResponse(status=204)


@require_POST
def send_message(request: HttpRequest, id: str) -> HttpResponse:
    conversation = selectors.get_or_404(selectors.conversations(person(request)), id)
    text = message_text(request.POST.get("text", ""))
    transcript.post_person_message(user=person(request), conversation=conversation, text=text)
    return HttpResponse(status=204)


@require_POST
def upload(request: HttpRequest, id: str) -> HttpResponse:
    space = space_of(request, id)
    file = run_use_case(request, files.upload, actor=person(request), space=space, content=uploaded_file(request))
    return json_response({"id": file["id"]}, 201)

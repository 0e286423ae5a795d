"""What the conversation page's buttons post to. The page's socket then shows the result."""

from collections.abc import Callable
from functools import partial

from asgiref.sync import async_to_sync
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions import dispatch, files, holding, tasks, transcript
from handover.errors import Problem
from handover.hosting import opening
from handover.hosting.keeper import keeper
from handover.web.forms import message_text
from handover.web.requests import person
from handover.web.responses import json_response, uploaded_file

VERBS: dict[str, Callable[..., object]] = {
    "take-control": holding.take_control,
    "release": holding.release,
    "give": holding.give_to_agent,
    "close": holding.close_own_space,
    "extend": holding.extend_deadline,
    "keep-login": partial(holding.choose_keeping_login, keep=True),
    "decline-login": partial(holding.choose_keeping_login, keep=False),
}


@require_POST
def act_on_space(request: HttpRequest, id: str, verb: str) -> HttpResponse:
    if verb not in VERBS:
        raise Problem("not_found")
    user = person(request)
    VERBS[verb](user=user, space=(space := selectors.one(selectors.spaces(user), id)))
    if verb == "give":
        async_to_sync(keeper.save_login)(space, signed_in_by=user.pk)
    return HttpResponse(status=204)


@require_POST
def reassign(request: HttpRequest, id: str) -> HttpResponse:
    space, name = selectors.one(selectors.spaces(person(request)), id), request.POST.get("to", "")
    assignee = selectors.teammate(space.team_id, name, field="to") if name.strip() else None
    dispatch.reassign(user=person(request), space=space, assignee=assignee)
    return HttpResponse(status=204)


@require_POST
def reopen(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    space = selectors.one(selectors.spaces(user), id)
    holding.require_say(user, space)
    async_to_sync(opening.reopen)(lost=space, person=user)
    return HttpResponse(status=204)


@require_POST
def stop_task(request: HttpRequest, id: str) -> HttpResponse:
    tasks.stop_task(user=person(request), task=selectors.one(selectors.tasks(person(request)), id))
    return HttpResponse(status=204)


@require_POST
def send_message(request: HttpRequest, id: str) -> HttpResponse:
    conversation = selectors.one(selectors.conversations(person(request)), id)
    text = message_text(request.POST.get("text", ""))
    transcript.post_person_message(user=person(request), conversation=conversation, text=text)
    return HttpResponse(status=204)


@require_POST
def upload(request: HttpRequest, id: str) -> HttpResponse:
    space = selectors.one(selectors.spaces(person(request)), id)
    file = files.upload(actor=person(request), space=space, content=uploaded_file(request))
    async_to_sync(keeper.give)(file)
    return json_response({"id": file.id}, 201)

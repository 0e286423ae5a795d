"""Where a code comes in: a credential's code address, and the one field in which a person gives it."""

import json

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.debug import sensitive_post_parameters
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions.signing_in import code_sources
from handover.protocol.errors import Problem
from handover.protocol.messages.message import Message, from_email, from_text
from handover.transport.responses import problem_response
from handover.usecases.signing_in import given_codes, messages
from handover.web.requests import person, run_use_case

FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
SHAPES = "Send JSON with `from` and `text`, a form with `From` and `Body`, or an email as message/rfc822."
# Twilio counts any other answer as an error, or texts it back to the sender.
NO_REPLY = "<Response></Response>"


@csrf_exempt
@login_not_required
@sensitive_post_parameters()
@require_POST
def code_address(request: HttpRequest, address: str) -> HttpResponse:
    """The answer is the same whether or not the message was of use, so that no gateway sends it again."""
    try:
        source = code_sources.find(address)
        messages.count_post(source)
        run_use_case(request, messages.receive, source=source, message=posted_message(request))
    except Problem as problem:
        return problem_response(problem)
    return HttpResponse(NO_REPLY, "text/xml") if request.content_type in FORMS else HttpResponse(status=204)


def posted_message(request: HttpRequest) -> Message:
    if request.content_type == "message/rfc822":
        return from_email(request.body)
    try:
        posted = request.POST.dict() if request.content_type in FORMS else json.loads(request.body)
        fields = {name.lower(): value for name, value in posted.items()}
    except (ValueError, AttributeError, RecursionError):
        raise Problem("invalid", SHAPES) from None
    sender, text = fields.get("from"), fields.get("text", fields.get("body"))
    if not isinstance(sender, str | int) or not isinstance(text, str | int):
        raise Problem("invalid", SHAPES)
    subject = fields.get("subject")
    return from_text(str(sender), str(text), subject if isinstance(subject, str) else "")


@sensitive_post_parameters()
@require_POST
def send_code(request: HttpRequest, id: str) -> HttpResponse:
    question = selectors.get_or_404(selectors.questions(user := person(request)), id)
    run_use_case(request, given_codes.from_teammate, user=user, question=question, text=request.POST.get("code", ""))
    return HttpResponse(status=204)

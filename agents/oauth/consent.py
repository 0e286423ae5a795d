"""The page on which a team admin lets an OAuth client act as one of the team's agents."""

import contextlib
from datetime import timedelta
from typing import Any

from django.core import signing
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.cache import never_cache

from agents.oauth import addresses, grants
from handover import selectors
from handover.models import Agent
from handover.protocol.errors import Problem
from handover.web.forms import AgentField, Form, form_for
from handover.web.requests import person

REQUESTS = signing.Signer(salt="oauth request")
PATIENCE = timedelta(minutes=30)


def signed(asked: dict[str, Any]) -> str:
    """What a client asks for travels in the page's address, so that nothing is stored for a stranger."""
    return REQUESTS.sign_object(asked | {"until": int((timezone.now() + PATIENCE).timestamp())})


def unsigned(text: str) -> dict[str, Any]:
    with contextlib.suppress(signing.BadSignature):
        if (asked := REQUESTS.unsign_object(text)).pop("until") > timezone.now().timestamp():
            return asked
    raise Problem("not_found", "This request has expired. Connect again from the app.")


class ConsentForm(Form):
    def __init__(self, *args: Any, agents: QuerySet[Agent], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["agent"] = AgentField(agents, label="Act as")


@never_cache
def consent(request: HttpRequest) -> HttpResponse:
    asked = unsigned(request.GET.get("request", ""))
    user, answer = person(request), {}
    agents = selectors.agents_to_work_with(user).filter(team__in=selectors.administered(user), is_assistant=False)
    form = form_for(request, ConsentForm, "allow", agents=agents)
    if form.is_valid():
        answer = {"code": grants.give(user=user, agent=form.cleaned_data["agent"], request=asked)}
    elif request.POST.get("do") == "deny":
        answer = {"error": "access_denied"}
    context = {"name": asked["name"], "returns_to": addresses.in_words(asked["redirect_uri"])}
    if not answer:
        is_admin = selectors.administered(user).exists()
        return render(request, "agents/consent.html", context | {"form": form, "agents": agents, "is_admin": is_admin})
    # A redirect would count as the form's own destination, which the content security policy keeps to this server.
    back = addresses.with_answer(asked["redirect_uri"], **answer, state=asked["state"])
    response = render(request, "agents/consent.html", context | {"back": back})
    response["Refresh"] = f"0; url={back}"
    return response

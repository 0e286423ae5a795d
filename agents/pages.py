"""The pages on which a team manages its agents and their tokens."""

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Max
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import path
from django.views.decorators.cache import never_cache

from agents import tokens
from agents.oauth import addresses, grants
from agents.oauth.consent import consent
from handover import selectors
from handover.actions.teams import teams
from handover.models import Agent, Role
from handover.protocol.errors import invalid
from handover.web.forms import Form, NameForm, form_for
from handover.web.once import acting_once
from handover.web.requests import chosen_team, person
from handover.web.tasks.pages import page

PERMISSIONS = {
    "script": "Script: run JavaScript, and connect over CDP",
    "desktop": "Desktop: open desktops, and run commands",
    "force": "Force: take a page from a person",
    "guests": "Guests: make links with which somebody who has no account answers a question",
}


class PermissionsForm(Form):
    permissions = forms.MultipleChoiceField(choices=PERMISSIONS, widget=forms.CheckboxSelectMultiple, required=False)
    replay = forms.BooleanField(
        label="Record a replay of each task",
        required=False,
        help_text="Each step, with a picture of the page. The task’s owner and the team’s admins can watch it.",
    )


class NewAgentForm(PermissionsForm, NameForm):
    pass


class AgentForm(PermissionsForm):
    sealing_policy = forms.ChoiceField(
        label="Sealed sign-ins",
        choices=Agent.SealingPolicy.choices,
        required=False,
        help_text="In a sealed sign-in, a person types in a fresh browser that the agent cannot reach. "
        "By default they are also stopped before any secret in a page where it has run code.",
    )
    rate_limit = forms.IntegerField(
        label="Requests a second",
        required=False,
        min_value=1,
        max_value=100_000,
        help_text="Empty for the server's limit.",
    )


@never_cache
def agents(request: HttpRequest) -> HttpResponse:
    user, form = person(request), form_for(request, NewAgentForm, "add")
    chosen = chosen_team(request, selectors.teams(user), "You are not on that team.")
    team = chosen["team"]
    if form.is_valid():
        with form.showing_problems():
            return show(request, *tokens.add_agent(actor=user, team=team, **form.cleaned_data))
    found = selectors.agents(user).filter(team=team, is_demo=False).annotate(used=Max("tokens__last_used_at"))
    manages = selectors.role(user, team.pk) == Role.ADMIN
    return page(
        request, "teams/agents.html", chosen | {"agents": found.order_by("name"), "form": form, "manages": manages}
    )


@never_cache
def agent(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    found = selectors.get_or_404(selectors.agents(user), id)
    if request.method != "POST":
        return show(request, found)
    match request.POST.get("do"):
        case "new-token":
            return show(request, found, new_token=tokens.issue(found, actor=user))
        case "rotate":
            token = selectors.get_or_404(tokens.live_tokens(found), request.POST.get("token", ""))
            return show(request, found, new_token=tokens.rotate(actor=user, token=token))
        case "revoke-token":
            tokens.revoke(actor=user, token=selectors.get_or_404(found.tokens.all(), request.POST.get("token", "")))
        case "revoke":
            teams.revoke_agent(actor=user, agent=found)
            messages.success(request, f"{found} is revoked.")
            return redirect(f"/agents?team={found.team_id}")
        case "save":
            if not (form := form_for(request, AgentForm, "save")).is_valid():
                return show(request, found, form=form)
            teams.change_agent(actor=user, agent=found, **form.cleaned_data)
            messages.success(request, "Saved.")
        case _:
            raise invalid("form", "That is not a change to an agent")
    return redirect(found)


def show(request: HttpRequest, agent: Agent, new_token: str = "", form: Form | None = None) -> HttpResponse:
    """An agent's page. Only a hash of a token is stored, so a `new_token` can be shown in this one response alone."""
    context = {
        "agent": agent,
        "tokens": tokens.live_tokens(agent).order_by("created_at"),
        "grants": grants.live_grants(agent).order_by("token__created_at"),
        "offers_oauth": addresses.is_offered(),
        "new_token": new_token,
        "token": new_token or "YOUR_TOKEN",
        "url": settings.PUBLIC_URL,
        "manages": selectors.role(person(request), agent.team_id) == Role.ADMIN,
        "form": form or AgentForm(initial={name: getattr(agent, name) for name in AgentForm.base_fields}),
    }
    return page(request, "teams/agent.html", context)


urlpatterns = acting_once(
    [
        path("agents", agents, name="agents"),
        path("agents/<id>", agent, name="agent"),
        path("oauth/consent", consent, name="consent"),
    ]
)

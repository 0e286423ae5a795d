"""A team's network rules: what each means, and what they do to an address."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from handover import selectors
from handover.actions.teams import teams
from handover.models import Team
from handover.protocol import network_rules
from handover.usecases import network as use_cases
from handover.web.forms import AddressForm, NetworkForm
from handover.web.requests import chosen_team, person, run_use_case
from handover.web.tasks.pages import page


def network(request: HttpRequest) -> HttpResponse:
    user = person(request)
    chosen = chosen_team(request, selectors.administered(user), "Only a team's admin may see its network rules.")
    team = chosen["team"]
    is_trying = request.POST.get("do") == "try"
    initial = {"allow": "\n".join(team.allowed_hosts), "deny": "\n".join(team.denied_hosts)}
    form = NetworkForm(request.POST if request.method == "POST" and not is_trying else None, initial=initial)
    if form.is_valid():
        with form.showing_problems():
            teams.set_network_rules(user=user, team=team, allow=form.rules("allow"), deny=form.rules("deny"))
            messages.success(request, "Saved. The rules apply at once, to open spaces too.")
            return redirect(request.get_full_path())
    trial, verdict = AddressForm(request.POST if is_trying else None), None
    if trial.is_valid():
        verdict = run_use_case(request, use_cases.try_address, user=user, team=team, **trial.cleaned_data)
    return page(
        request, "teams/network.html", chosen | {"form": form, "trial": trial, "verdict": verdict, "rules": told(team)}
    )


def told(team: Team) -> list[dict[str, Any]]:
    return [
        {"text": text, "denies": denies, "meaning": network_rules.meaning(text, covers_names=denies)}
        for denies, rules in ((True, team.denied_hosts), (False, team.allowed_hosts))
        for text in rules
    ]

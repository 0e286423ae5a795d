"""A team's approval rules."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions.teams import approvals
from handover.models import Agent, ApprovalRule, Team, User
from handover.protocol import limits
from handover.protocol.addresses import MAX_URL_LENGTH, web_url
from handover.protocol.approvals import METHODS, Rule
from handover.protocol.errors import Problem
from handover.web.forms import Form, form_for
from handover.web.requests import chosen_team, person
from handover.web.tasks.pages import page

ADDRESS = {"inputmode": "url", "autocapitalize": "off", "spellcheck": "false"}


class RuleForm(Form):
    text = forms.CharField(
        label="Method and address",
        max_length=limits.APPROVAL_RULE,
        widget=forms.TextInput(ADDRESS | {"placeholder": "POST https://bank.example/transfer*"}),
        help_text="A * stands for anything. Without a method, it is for every one.",
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(),
        label="For",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, it is for every agent.",
    )
    approvers = forms.ModelMultipleChoiceField(
        User.objects.none(),
        label="Who may approve",
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text="With none ticked, the task's owner is asked, and then the team.",
    )

    def __init__(self, *args: Any, team: Team, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["agents"].queryset = team.agents.filter(revoked_at=None, is_demo=False)  # type: ignore[attr-defined]
        self.fields["approvers"].queryset = selectors.workers(team.pk).order_by("username")  # type: ignore[attr-defined]


class TrialForm(Form):
    url = forms.CharField(label="Address", max_length=MAX_URL_LENGTH, widget=forms.TextInput(ADDRESS))
    method = forms.ChoiceField(choices=[(each, each) for each in METHODS], initial="POST")

    def clean_url(self) -> str:
        try:
            return web_url(self.cleaned_data["url"])
        except Problem as problem:
            raise forms.ValidationError(problem.cause.removeprefix("url: ")) from None


@never_cache
def rules(request: HttpRequest) -> HttpResponse:
    user = person(request)
    chosen = chosen_team(request, selectors.administered(user), "Only a team's admin may see its approval rules.")
    team = chosen["team"]
    form, trial = form_for(request, RuleForm, "add", team=team), form_for(request, TrialForm, "try")
    if form.is_valid():
        with form.showing_problems():
            added = approvals.add_rule(user=user, team=team, **form.cleaned_data)
            messages.success(request, f"This now needs an approval: {added.meaning}.")
            return redirect(request.get_full_path())
    listed = list(team.approval_rules.prefetch_related("agents", "approvers"))
    context = {
        "rules": listed,
        "form": form,
        "trial": trial,
        "matched": trial.is_valid()
        and [each for each in listed if Rule.parse(each.text).matches(**trial.cleaned_data)],
        "running_code": [agent for agent in team.agents.filter(revoked_at=None) if agent.may_run_code],
    }
    return page(request, "teams/approvals.html", chosen | context)


@require_POST
def remove_rule(request: HttpRequest, id: str) -> HttpResponse:
    rule = selectors.get_or_404(ApprovalRule.objects.filter(team__in=selectors.teams(person(request))), id)
    approvals.remove_rule(user=person(request), rule=rule)
    return redirect(f"/approvals?team={rule.team_id}")

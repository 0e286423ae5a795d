"""The pages of stored credentials. A secret is never put into a page, not even into a form that is shown again."""

from datetime import datetime, time
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from handover import rights, selectors
from handover.actions.signing_in import credentials as credential_actions
from handover.actions.signing_in import sealing
from handover.models import Agent, Team, TrustedOrigin
from handover.protocol import limits
from handover.web.forms import Form, form_for
from handover.web.requests import chosen_team, person
from handover.web.tasks.pages import page

PLAIN = {"autocomplete": "off", "autocapitalize": "off", "spellcheck": "false"}
# "new-password" keeps the browser from filling in the person's password for Handover itself.
SECRET = forms.PasswordInput({"autocomplete": "new-password"})
SHOWN_ORIGINS = 500


class CredentialForm(Form):
    name = forms.CharField(max_length=limits.NAME, help_text="An agent may ask for it by this name.")
    origins = forms.CharField(
        label="Sites",
        max_length=10_000,
        widget=forms.Textarea(PLAIN | {"rows": 2, "placeholder": "https://app.example.com"}),
        help_text="It is typed only at exactly these. If the site sends you elsewhere to sign in, list that second.",
    )
    lent_sites = forms.CharField(
        label="Sites whose login the agents get (optional)",
        max_length=10_000,
        required=False,
        widget=forms.TextInput(PLAIN | {"placeholder": "example.com"}),
        help_text="Empty gives them the site that they asked about, and not an identity provider on the way to it.",
    )
    username = forms.CharField(max_length=limits.USERNAME, required=False, widget=forms.TextInput(PLAIN))
    password = forms.CharField(max_length=limits.PASSWORD, strip=False, widget=SECRET)
    authenticator = forms.CharField(
        label="Authenticator’s key (optional)",
        max_length=2000,
        required=False,
        widget=SECRET,
        help_text="The letters beside the site’s QR code, or its otpauth:// address.",
    )
    agents = forms.ModelMultipleChoiceField(
        Agent.objects.none(), label="Agents that may use it", widget=forms.CheckboxSelectMultiple
    )
    expires = forms.DateField(label="Last day (optional)", required=False, widget=forms.DateInput({"type": "date"}))

    def __init__(self, *args: Any, team: Team, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["agents"].queryset = team.agents.filter(revoked_at=None, is_demo=False)  # type: ignore[attr-defined]

    @property
    def details(self) -> credential_actions.Details:
        given: dict[str, Any] = self.cleaned_data | {
            name: [self.cleaned_data[name]] for name in ("origins", "lent_sites")
        }
        day = given.pop("expires")
        return credential_actions.Details(
            **given, expires_at=day and timezone.make_aware(datetime.combine(day, time.max))
        )


class ChangeForm(CredentialForm):
    password = forms.CharField(
        max_length=limits.PASSWORD, strip=False, required=False, widget=SECRET, help_text="Empty keeps the stored one."
    )


@never_cache
def credentials(request: HttpRequest) -> HttpResponse:
    user = person(request)
    chosen = chosen_team(request, selectors.teams(user), "You are not on that team.")
    team = chosen["team"]
    if (form := form_for(request, CredentialForm, "add", team=team)).is_valid():
        with form.showing_problems():
            added = credential_actions.add_credential(user=user, team=team, details=form.details)
            messages.success(request, f"{added} is stored.")
            return redirect(f"/credentials?team={team.pk}")
    role = selectors.role(user, team.pk)
    found = selectors.credentials(user).filter(team=team).select_related("added_by").prefetch_related("agents")
    trusted = team.trusted_origins.select_related("person").order_by("-created_at")[:SHOWN_ORIGINS]
    context = {
        "rows": [(each, rights.may_change_credential(user, role, each)) for each in found.order_by("name")],
        "trusted": [(each, rights.may_distrust(user, role, each)) for each in trusted],
        "form": form,
        "role": role,
    }
    return page(request, "signing_in/credentials.html", chosen | context)


@never_cache
def credential(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    found = selectors.get_or_404(selectors.credentials(user), id)
    credential_actions.require_may_change(user, found)
    back = redirect(f"/credentials?team={found.team_id}")
    if request.POST.get("do") == "remove":
        credential_actions.remove_credential(user=user, credential=found)
        messages.success(request, f"{found} is removed. Spaces and saved logins that it signed in stay signed in.")
        return back
    initial = {
        "name": found.name,
        "origins": "\n".join(found.origins),
        "lent_sites": ", ".join(found.lent_sites),
        "username": found.username,
        "agents": found.agents.all(),
        "expires": found.expires_at and timezone.localdate(found.expires_at).isoformat(),
    }
    if (form := form_for(request, ChangeForm, "save", team=found.team, initial=initial)).is_valid():
        with form.showing_problems():
            credential_actions.change_credential(user=user, credential=found, details=form.details)
            messages.success(request, "Saved.")
            return back
    return page(request, "signing_in/credential.html", {"credential": found, "form": form})


@require_POST
def distrust(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    trusted = selectors.get_or_404(TrustedOrigin.objects.filter(team__in=selectors.teams(user)), id)
    sealing.distrust_origin(user=user, trusted=trusted)
    return redirect(f"/credentials?team={trusted.team_id}")

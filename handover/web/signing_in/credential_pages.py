"""The pages of stored credentials."""

import contextlib

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from handover import rights, selectors
from handover.actions.signing_in import code_sources, plain_http, sealing, verdicts
from handover.actions.signing_in import credentials as credential_actions
from handover.models import Credential, TrustedOrigin
from handover.protocol.errors import Problem, invalid
from handover.web.forms import form_for
from handover.web.requests import chosen_team, person
from handover.web.signing_in.credential_forms import CredentialForm, PlainHttpForm
from handover.web.tasks.pages import page

SHOWN_ORIGINS = 500


@never_cache
def credentials(request: HttpRequest) -> HttpResponse:
    user = person(request)
    chosen = chosen_team(request, selectors.teams(user), "You are not on that team.")
    team = chosen["team"]
    role, back = selectors.role(user, team.pk), redirect(f"/credentials?team={team.pk}")
    if (form := form_for(request, CredentialForm, "add", team=team, role=role)).is_valid():
        with form.showing_problems():
            added = credential_actions.add_credential(user=user, team=team, details=form.details)
            messages.success(request, f"{added} is stored.")
            return redirect(added) if added.codes and not added.codes.mailbox else back  # That shows its code address.
    if (http_form := form_for(request, PlainHttpForm, "allow-http")).is_valid():
        with http_form.showing_problems():
            if not plain_http.allow(user=user, team=team, origins=[http_form.cleaned_data["origins"]]):
                raise invalid("origins", "That site is not on plain http. Write it like http://wiki.office")
            return back
    if request.POST.get("do") == "withdraw-http":
        plain_http.withdraw(user=user, team=team, origin=request.POST.get("origin", ""))
        return back
    found = selectors.credentials(user).filter(team=team).select_related("added_by").prefetch_related("agents")
    trusted = team.trusted_origins.select_related("person").order_by("-created_at")[:SHOWN_ORIGINS]
    context = {
        "rows": [(each, rights.may_change_credential(user, role, each)) for each in found.order_by("name")],
        "trusted": [(each, rights.may_distrust(user, role, each)) for each in trusted],
        "form": form,
        "http_form": http_form,
        "role": role,
    }
    return page(request, "signing_in/credentials.html", chosen | context)


@never_cache
def credential(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    found = selectors.get_or_404(selectors.credentials(user), id)
    credential_actions.require_may_change(user, found)
    back = redirect(f"/credentials?team={found.team_id}")
    if request.POST.get("do") == "confirm":
        verdicts.confirm_credential(user=user, credential=found)
        messages.success(request, f"{found} is used again.")
        return back
    if request.POST.get("do") == "remove":
        credential_actions.remove_credential(user=user, credential=found)
        messages.success(request, f"{found} is removed. Spaces and saved logins that it signed in stay signed in.")
        return back
    role, had_code_address = selectors.role(user, found.team_id), bool(found.codes)
    if (form := form_for(request, CredentialForm, "save", team=found.team, role=role, credential=found)).is_valid():
        with form.showing_problems():
            credential_actions.change_credential(user=user, credential=found, details=form.details)
            messages.success(request, "Saved.")
            codes = form.details.codes
            return redirect(found) if codes.replaces_address or (any(codes.senders) and not had_code_address) else back
    return page(
        request,
        "signing_in/credential.html",
        {"credential": found, "form": form, "code_address": code_address_of(found)},
    )


def code_address_of(credential: Credential) -> str:
    with contextlib.suppress(Problem):  # One whose key is lost still has a page, on which to mend it.
        return settings.PUBLIC_URL + code_sources.path_of(credential.codes) if credential.codes else ""
    return ""


@require_POST
def distrust(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    trusted = selectors.get_or_404(TrustedOrigin.objects.filter(team__in=selectors.teams(user)), id)
    sealing.distrust_origin(user=user, trusted=trusted)
    return redirect(f"/credentials?team={trusted.team_id}")

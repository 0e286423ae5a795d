"""A person's own settings, and a team's webhooks and deliveries."""

from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.db.models import Q
from django.forms import model_to_dict
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from handover import selectors
from handover.actions.notices import subscriptions
from handover.actions.teams import people
from handover.models import Team, Webhook
from handover.protocol.errors import invalid
from handover.usecases import notifications as notifying
from handover.web.forms import PreferencesForm, PushDeviceForm, WebhookForm, form_for
from handover.web.requests import PUSH_DEVICE, chosen_team, person
from handover.web.tasks.pages import page

DELIVERIES = 100


def with_webhooks(request: HttpRequest, team: Team | None, template: str, context: dict[str, Any]) -> HttpResponse:
    user, form = person(request), form_for(request, WebhookForm, "webhook")
    if form.is_valid():
        with form.showing_problems():
            subscriptions.add_webhook(user=user, team=team, **form.cleaned_data)
            return redirect(request.get_full_path())
    webhooks = (team or user).webhooks.order_by("created_at")
    return page(request, template, context | {"webhook_form": form, "webhooks": webhooks})


@never_cache
def own_settings(request: HttpRequest) -> HttpResponse:
    user = person(request)
    if request.POST.get("do") == "test":
        return send_test(request, None)
    saved = model_to_dict(user, PreferencesForm.base_fields) | ({} if user.email else {"notify_by_email": False})
    form = form_for(request, PreferencesForm, "save", initial=saved)
    if form.is_valid():
        with form.showing_problems():
            people.set_preferences(user=user, **form.cleaned_data)
            messages.success(request, "Saved.")
            return redirect("settings")
    return with_webhooks(request, None, "teams/settings.html", {"form": form})


@require_POST
def add_push_device(request: HttpRequest) -> HttpResponse:
    if not (form := PushDeviceForm(request.POST)).is_valid():
        raise invalid("subscription", "Send a push subscription's endpoint and its two keys")
    request.session[PUSH_DEVICE] = subscriptions.add_push_device(user=person(request), **form.cleaned_data).id
    return HttpResponse(status=204)


@require_POST
def remove_push_device(request: HttpRequest) -> HttpResponse:
    subscriptions.remove_push_device(user=person(request), id=request.session.pop(PUSH_DEVICE, ""))
    return HttpResponse(status=204)


@never_cache
def notifications(request: HttpRequest) -> HttpResponse:
    chosen = chosen_team(request, selectors.administered(person(request)), "Only a team's admin may see this.")
    deliveries = chosen["team"].deliveries.select_related("webhook").order_by("-created_at")[:DELIVERIES]
    return with_webhooks(request, chosen["team"], "notices/notifications.html", chosen | {"deliveries": deliveries})


@require_POST
def change_webhook(request: HttpRequest, id: str) -> HttpResponse:
    user = person(request)
    webhook = selectors.get_or_404(Webhook.objects.filter(Q(person=user) | Q(team__in=selectors.teams(user))), id)
    match request.POST.get("do", "remove"):
        case "test":
            return send_test(request, webhook)
        case "hear-endings" | "no-endings" as change:
            subscriptions.choose_endings(user=user, webhook=webhook, hears=change == "hear-endings")
        case "remove":
            subscriptions.remove_webhook(user=user, webhook=webhook)
        case _:
            raise invalid("form", "That is not a change to a webhook")
    return redirect(webhook)


def send_test(request: HttpRequest, webhook: Webhook | None) -> HttpResponse:
    to = webhook.shown_url if webhook else person(request).email
    if error := async_to_sync(notifying.send_test)(user=person(request), webhook=webhook):
        messages.error(request, f"The test to {to} failed. {error}")
    else:
        messages.success(request, f"The test to {to} was {'received' if webhook else 'sent'}.")
    return redirect(webhook or "settings")

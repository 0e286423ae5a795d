"""The page on which a superuser is shown the recovery key, until they have kept it."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache

from handover.actions.upkeep import recovery
from handover.infra import encryption
from handover.protocol.errors import invalid
from handover.web.requests import person
from handover.web.tasks.pages import page


@never_cache
def recovery_key(request: HttpRequest) -> HttpResponse:
    user = person(request)
    if request.method != "POST":
        key = recovery.current(user=user)
        context = {"key": key, "can_be_shown": encryption.can_decrypt(key.encrypted), "locked": recovery.awaited()}
        return page(request, "upkeep/recovery_key.html", context)
    match request.POST.get("do"):
        case "kept":
            recovery.confirm_kept(user=user, name=request.POST.get("name", ""))
        case "replace":
            recovery.replace(user=user)
        case "give-up":
            recovery.give_up(user=user)
        case _:
            raise invalid("form", "That is not a change to the recovery key")
    return redirect("recovery_key")

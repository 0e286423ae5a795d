"""The page of saved logins."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from handover import rights, selectors
from handover.actions import profiles as profile_actions
from handover.protocol.errors import Problem
from handover.web.pages import page
from handover.web.requests import person


@require_safe
def profiles(request: HttpRequest) -> HttpResponse:
    user = person(request)
    found = selectors.profiles(user).select_related("agent").prefetch_related("signed_in_by").order_by("name")
    uses, roles = selectors.profile_uses(found), selectors.roles(user)
    rows = [
        {
            "profile": profile,
            "uses": [use for use in uses if use["profile"] == profile.id],
            "may_share": rights.may_share_profile(roles[profile.team_id]),
            "may_forget": rights.may_forget_profile(user, roles[profile.team_id], profile),
        }
        for profile in found
    ]
    return page(request, "profiles.html", {"rows": rows})


@require_POST
def change_profile(request: HttpRequest, id: str) -> HttpResponse:
    user, change = person(request), request.POST.get("change")
    profile = selectors.get_or_404(selectors.profiles(user), id)
    if change == "forget":
        profile_actions.forget_profile(user=user, profile=profile)
        messages.success(request, f"{profile} is forgotten. The next run will ask for a sign-in.")
    elif change in ("share", "unshare"):
        profile_actions.share_profile(user=user, profile=profile, shared=change == "share")
    else:
        raise Problem("invalid", "Choose forget, share or unshare.")
    return redirect("profiles")

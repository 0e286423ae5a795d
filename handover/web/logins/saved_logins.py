"""The page of saved logins."""

from typing import Any

from django.contrib import messages
from django.db.models import Prefetch
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from handover import rights, selectors
from handover.actions.logins import login_checks, login_versions
from handover.actions.logins import profiles as profile_actions
from handover.models import Profile, ProfileVersion, Question, User
from handover.protocol.errors import Problem
from handover.web.requests import person
from handover.web.tasks.pages import page


@never_cache
@require_safe
def profiles(request: HttpRequest) -> HttpResponse:
    user = person(request)
    return page(
        request,
        "logins/profiles.html",
        {"rows": cards(user), "may_import": selectors.agents_to_work_with(user).exists()},
    )


def cards(user: User) -> list[dict[str, Any]]:
    versions = Prefetch(
        "versions", ProfileVersion.objects.defer("encrypted").select_related("person").order_by("-number")
    )
    found = (
        selectors.profiles(user).select_related("agent", "team").prefetch_related("signed_in_by", "checks", versions)
    )
    uses, roles = selectors.profile_uses(selectors.profiles(user)), selectors.roles(user)
    asking = Question.objects.filter(login_check__profile__team__in=roles, ended_at=None)
    questions = {question.login_check_id: question for question in asking}
    return [
        {
            "profile": profile,
            "uses": [use for use in uses if use["profile"] == profile.id],
            "checks": [(check, questions.get(check.id)) for check in profile.checks.all()],
            "has_sign_in": any(version.cause not in ("run", "check") for version in profile.versions.all()),
            "may_sign_in": roles[profile.team_id] in rights.WORKERS,
            "may_share": rights.may_share_profile(roles[profile.team_id]),
            "may_change": rights.may_change_profile(user, roles[profile.team_id], profile),
        }
        for profile in found.order_by("name")
    ]


@require_POST
def change_profile(request: HttpRequest, id: str) -> HttpResponse:
    user, change = person(request), request.POST.get("change")
    profile = selectors.get_or_404(selectors.profiles(user), id)
    if change in ("forget", "remove"):
        said = f"{profile} is {'forgotten' if change == 'forget' else 'removed'}. {what_stays_signed_in(profile)}"
        (profile_actions.forget_profile if change == "forget" else profile_actions.remove_profile)(
            user=user, profile=profile
        )
        messages.success(request, said)
    elif change == "remove-site":
        profile_actions.remove_site(user=user, profile=profile, site=(site := request.POST.get("site", "")))
        messages.success(request, f"{site} is removed from {profile}. {open_spaces_in_words(profile)}".strip())
    elif change in ("share", "unshare"):
        profile_actions.share_profile(user=user, profile=profile, shared=change == "share")
    elif change == "sign-in":
        return redirect(login_checks.volunteer(user=user, profile=profile, check_id=request.POST.get("check", "")))
    elif change == "stop-checking":
        profile_actions.stop_checking(user=user, profile=profile, check_id=request.POST.get("check", ""))
    elif change == "go-back" and (number := request.POST.get("version", "")[:9]).isdecimal():
        login_versions.go_back(user=user, profile=profile, number=int(number))
        messages.success(request, f"{profile} is back at version {number}. Spaces that are open keep what they have.")
    else:
        raise Problem("invalid", "That is not a change to a saved login.")
    return redirect("profiles")


def open_spaces_in_words(profile: Profile) -> str:
    if count := login_versions.open_spaces(profile).count():
        return f"{count} open space{pluralize(count)} {pluralize(count, 'is,are')} still signed in, until closed."
    return ""


def what_stays_signed_in(profile: Profile) -> str:
    still = [open_spaces_in_words(profile)]
    if (
        profile.team.profiles.filter(name=profile.name, shared=True)
        .exclude(pk=profile.pk)
        .exclude(saved_at=None)
        .exists()
    ):
        still.append("The next run gets the team's shared login of that name, which is still saved.")
    return " ".join(still).strip() or "The next run starts signed out."

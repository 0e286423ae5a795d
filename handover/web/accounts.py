"""Signing in is django-allauth's. Nobody signs themselves up, except the first admin by a printed link."""

from allauth.account.adapter import DefaultAccountAdapter
from django.contrib import auth
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from handover.actions import teams
from handover.errors import Problem
from handover.models import User
from handover.web.forms import FirstAdminForm


class NoSignUp(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *args: object, **kwargs: object
    ) -> None:
        if "logged_in" not in template:  # The page that follows says as much.
            super().add_message(request, level, template, *args, **kwargs)


def setup_token() -> str:
    return salted_hmac("first admin", "", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str:
    return reverse("setup", args=[setup_token()])


@login_not_required
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not constant_time_compare(token, setup_token()) or User.objects.exists():
        raise Problem("not_found", "This link is wrong, or has been used. Sign in instead.")
    form = FirstAdminForm(request.POST or None)
    if form.is_valid():
        with form.showing_problems():
            auth.login(request, teams.add_first_admin(**form.cleaned_data))
            return redirect("inbox")
    return render(request, "setup.html", {"form": form})

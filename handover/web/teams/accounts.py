"""Getting an account: the first admin's link, and invitations."""

from django.contrib import auth, messages
from django.contrib.auth.decorators import login_not_required
from django.core.signing import BadSignature
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from handover import rights, selectors
from handover.actions.teams import invitations, people
from handover.models import User
from handover.notifying import texts
from handover.protocol.errors import Problem
from handover.web.forms import FirstAdminForm, NewPersonForm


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
            auth.login(request, people.add_first_admin(**form.cleaned_data))
            return redirect("inbox")
    return render(request, "teams/setup.html", {"form": form})


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    try:
        invitation = selectors.open_invitations().filter(pk=texts.invitations.unsign(token)).first()
    except BadSignature:
        invitation = None
    if invitation is None and request.user.is_authenticated:
        messages.info(request, "That invitation has been used, or is no longer open.")
        return redirect("inbox")
    if invitation is None:
        raise Problem("not_found", "This invitation has been used, withdrawn, or has expired. Ask for a new one.")
    user = request.user if isinstance(request.user, User) else None
    if why_not := rights.why_not_invited(invitation, user):
        return render(request, "teams/join.html", {"invitation": invitation, "why_not": why_not})
    if request.method == "POST" and user:
        invitations.accept_invitation(invitation=invitation, user=user)
        return redirect("inbox")
    form = NewPersonForm(request.POST or None)
    if invitation.email:
        del form.fields["email"]
    if form.is_valid():
        with form.showing_problems():
            auth.login(request, invitations.accept_invitation(invitation=invitation, user=None, **form.cleaned_data))
            return redirect("inbox")
    return render(request, "teams/join.html", {"form": form, "invitation": invitation})

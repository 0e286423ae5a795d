"""A guest's one page, and the page on which a teammate makes the link to it."""

import secrets

from django import forms
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST, require_safe

from handover import rights, selectors
from handover.actions.teams import guests as guest_actions
from handover.models import GuestLink
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.usecases import guests
from handover.usecases.signing_in import given_codes
from handover.web.forms import Form, form_for
from handover.web.requests import person, run_use_case
from handover.web.tasks import cards
from handover.web.tasks.pages import page

# A browser gets this random cookie with the page, before Start. So a double tap on Start comes from one browser.
COOKIE = "guest"
COOKIE_BYTES = 32


class LinkForm(Form):
    email = forms.EmailField(label="Also email it to (optional)", required=False)


@never_cache
def invite(request: HttpRequest, id: str) -> HttpResponse:
    user, form = person(request), form_for(request, LinkForm, "make")
    question, url = selectors.get_or_404(selectors.questions(user), id), ""
    guest_actions.require_may_invite(user, question)
    if request.POST.get("do") == "revoke":
        guest_actions.revoke_link(user=user, question=question)
        return redirect(question)
    if form.is_valid():
        with form.showing_problems():
            url = settings.PUBLIC_URL + guest_actions.make_link(actor=user, question=question, **form.cleaned_data).path
    context = {
        "question": question,
        "form": form,
        "url": url,
        "link": selectors.live_guest_links().filter(question=question).first(),
        "is_sealed": rights.is_sealed_for_a_guest(question),
        "why_not": rights.why_no_guest(question) if question.pending else "This question has ended.",
    }
    return page(request, "guest/link.html", context)


@login_not_required
@never_cache
@require_safe
def guest(request: HttpRequest, token: str) -> HttpResponse:
    browser = request.COOKIES.get(COOKIE) or secrets.token_urlsafe(COOKIE_BYTES)
    try:
        response = page_of(request, guest_actions.find_link(token), browser)
    except Problem as problem:
        if problem.kind.status >= 500:
            raise
        response = render(request, "guest/closed.html", {"said": problem.cause}, status=problem.kind.status)
    is_https = settings.SESSION_COOKIE_SECURE
    response.set_cookie(COOKIE, browser, limits.LONGEST_DEADLINE, secure=is_https, httponly=True, samesite="Lax")
    return response


def page_of(request: HttpRequest, link: GuestLink, browser: str) -> HttpResponse:
    question, agent = link.question, link.question.task.agent
    if link.guest and question.answered_by_id == link.guest_id and guest_actions.is_theirs(link, browser):
        return render(request, "guest/closed.html", {"thanks_from": agent.team})
    guest_actions.require_open(link, browser)
    context = {"link": link, "question": question, "agent": agent, "is_sealed": rights.is_sealed_for_a_guest(question)}
    if link.guest and question.takes_a_reply:
        own = {"post_to": f"{link.path}/reply", "picture": f"{link.path}/picture", "may_reply": True}
        return render(request, "guest/reply.html", context | {"card": {"question": question} | own})
    if link.guest and question.holder == link.guest:
        return render(request, "guest/live.html", context | {"space": question.space})
    return render(request, "guest/start.html", context)


def browser_of(request: HttpRequest) -> str:
    if len(browser := request.COOKIES.get(COOKIE, "")) < COOKIE_BYTES:
        raise Problem("forbidden", "This page needs cookies. Allow them, and open the link again.")
    return browser


@login_not_required
@require_POST
def act(request: HttpRequest, token: str, verb: str) -> HttpResponse:
    link, browser = guest_actions.find_link(token), browser_of(request)
    if verb in ("start", "done"):
        run_use_case(request, guests.start if verb == "start" else guests.hand_back, link=link, browser=browser)
    elif verb == "reply":
        guest_actions.reply(link=link, browser=browser, **cards.posted_reply(request, link.question))
    elif verb == "code":
        run_use_case(request, given_codes.from_guest, link=link, browser=browser, text=request.POST.get("code", ""))
    elif verb == "decline":
        guest_actions.decline(link=link, browser=browser)
    elif verb in ("keep-login", "decline-login"):
        guest_actions.choose_keeping_login(link=link, browser=browser, keep=verb == "keep-login")
        return HttpResponse(status=204)
    else:
        raise Problem("not_found")
    return redirect(link.path)


@login_not_required
@require_safe
def picture(request: HttpRequest, token: str) -> HttpResponse:
    guest_actions.require_guest(link := guest_actions.find_link(token), browser_of(request))
    return cards.picture_of(link.question)

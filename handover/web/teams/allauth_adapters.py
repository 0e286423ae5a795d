"""How django-allauth signs people in here. Nobody signs themselves up."""

import re
from typing import Any
from urllib.parse import urlsplit

from allauth.account import forms
from allauth.account.adapter import DefaultAccountAdapter
from allauth.mfa.adapter import DefaultMFAAdapter
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.http import HttpRequest

from handover import selectors
from handover.actions.notices import subscriptions
from handover.actions.teams import invitations
from handover.infra import encryption
from handover.protocol.errors import Problem
from handover.web.requests import PUSH_DEVICE, person

GOOGLE = "accounts.google.com"


class Accounts(DefaultAccountAdapter):
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def logout(self, request: HttpRequest) -> None:
        """Whoever uses this browser next must not get this person's notifications."""
        subscriptions.remove_push_device(user=person(request), id=request.session.get(PUSH_DEVICE, ""))
        super().logout(request)

    def add_message(self, request: HttpRequest, level: int, template: str = "", *args: Any, **kwargs: Any) -> None:
        # Leave out "You have signed in" and "You have signed out". The next page shows that.
        if not re.search("logged_(in|out)|account_connected", template or ""):
            super().add_message(request, level, template, *args, **kwargs)

    def get_reset_password_from_key_url(self, key: str) -> str:
        """Build links from the public URL, because whoever asks for a reset can choose the request's Host header."""
        return settings.PUBLIC_URL + urlsplit(super().get_reset_password_from_key_url(key)).path

    def _get_login_attempts_cache_key(self, request: HttpRequest, **credentials: Any) -> str:
        """Guesses are counted for a name and its present password, so a new password ends a lock-out however it is set.

        allauth's own key includes the Host header, so naming another port there would give five more guesses.
        """
        name = credentials.get("email", credentials.get("username", "")).lower()
        named = selectors.person_named(name)
        return f"{name}:{named.get_session_auth_hash() if named else ''}"

    def send_mail(self, *args: Any) -> None:
        if not settings.SENDS_EMAIL:
            raise Problem("forbidden", "This server sends no email. Ask whoever runs it to set your password.")
        try:
            super().send_mail(*args)
        except OSError:
            raise Problem("unavailable", "The mail server did not take the message. Try again later.") from None


class SecondFactors(DefaultMFAAdapter):
    def encrypt(self, text: str) -> str:
        return encryption.cipher().encrypt(text.encode()).decode()

    def decrypt(self, encrypted_text: str) -> str:
        try:
            return encryption.decrypt(encrypted_text.encode(), "this account", what="The second factor of").decode()
        except Problem as problem:
            way_in = "Whoever runs this server can also let you in without it, by `handover reset2fa`."
            raise Problem(problem.code, f"{problem.cause} {way_in}") from None


class LoginForm(forms.LoginForm):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["login"].label = "Username or email"
        self.fields["password"].help_text = ""

    def clean_login(self) -> str:
        named = selectors.person_named(login := super().clean_login())
        return named.username if named else login


class SingleSignOn(DefaultSocialAccountAdapter):
    def pre_social_login(self, request: HttpRequest, login: Any) -> None:
        """allauth finds a known person by their verified address. A new one needs an invitation, or an open team."""
        email = next((address.email.lower() for address in login.email_addresses if address.verified), "")
        if login.is_existing:
            # Anybody can type a colleague's address into their own settings. So refuse if the account that has this
            # address already signs in through the provider under another one.
            others = [] if login.account.pk else login.user.socialaccount_set.all()
            if any(vouched_address(account.extra_data) != email for account in others):
                raise Problem("forbidden", f"Another person's account has {email}. Ask whoever runs this server.")
            return
        if not email:
            raise Problem("forbidden", why_unverified(login))
        if invitations.add_by_single_sign_on(email=email, managed_by=managing_domain(login.account.extra_data)):
            login.state["next"] = "/"  # They came from the invitation's page, which no longer exists.
        login.lookup()


def why_unverified(login: Any) -> str:
    if not login.email_addresses:
        return "The provider sent no email address. Ask whoever runs it to give your account one."
    address = login.email_addresses[0].email
    return (
        f"The provider did not vouch for {address}. If it controls who gets such an address, whoever runs this server"
        f" can add {address.rpartition('@')[2]} to HANDOVER_OIDC_VERIFIED_DOMAINS."
    )


def managing_domain(claims: dict[str, Any]) -> str | None:
    """Anybody can open a personal Google account with a company's address, and keep it after leaving. Only `hd` says
    that the company controls the account.
    """
    token = claims.get("id_token") or {}
    issuers = (settings.OIDC["settings"]["server_url"] if settings.OIDC else "", token.get("iss", ""))
    if GOOGLE not in (issuer.lower().removeprefix("https://").partition("/")[0] for issuer in issuers):
        return None
    return str(token.get("hd") or "")


def vouched_address(claims: dict[str, Any]) -> str:
    return ((claims.get("userinfo") or claims.get("id_token") or {}).get("email") or "").lower()

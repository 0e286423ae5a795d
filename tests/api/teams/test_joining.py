"""Who may join HANDOVER_OIDC_TEAM with no invitation."""

import secrets

import pytest

from handover.actions.teams import invitations
from handover.models import User
from handover.protocol.errors import Problem
from tests.api.teams.test_accounts import OPEN_TO_ONE_TEAM
from tests.support.cast import Visitor

pytestmark = pytest.mark.no_browser


@pytest.fixture
def google(identity):
    identity.claim_to_be("https://accounts.google.com")
    yield identity
    identity.claim_to_be(identity.issuer)


def refusal(server, identity, domain, **claims):
    """What the page says to a new person whom the provider vouches for, or None if they are let in."""
    email = f"new-{secrets.token_hex(4)}@{domain}"
    identity.claims = {"sub": email, "email": email, "email_verified": True} | claims
    landed = (visitor := Visitor(server)).post("/accounts/oidc/sso/login/")
    assert visitor.signed_in == User.objects.filter(email__iexact=email).exists()
    return None if visitor.signed_in else landed.text


@OPEN_TO_ONE_TEAM
def test_only_a_listed_domain_joins(server, identity):
    assert refusal(server, identity, "Example.COM") is None
    for domain in ("gmail.com", "sub.example.com", "notexample.com", "example.com.example.net"):
        assert "has not been invited" in refusal(server, identity, domain)


@OPEN_TO_ONE_TEAM
def test_google_must_also_say_that_a_listed_domain_manages_the_account(cast, server, google):
    assert refusal(server, google, "example.com", hd="Example.com") is None
    assert "Google Workspace" in refusal(server, google, "example.com")
    assert "Google Workspace" in refusal(server, google, "example.com", hd="example.net")
    assert "has not been invited" in refusal(server, google, "gmail.com", hd="example.com")

    cast.admin.submit("/team", do="invite", email=(email := f"{cast.team}@gmail.com"), role="viewer")
    google.claims = {"sub": email, "email": email, "email_verified": True}
    (visitor := Visitor(server)).post("/accounts/oidc/sso/login/")
    assert visitor.signed_in and cast.team.memberships.get(user__email=email).role == "viewer"


def test_a_team_with_no_list_of_domains_lets_nobody_in_and_says_what_to_set(tables, settings):
    settings.OIDC_TEAM, settings.OIDC_TEAM_DOMAINS = "Everyone", []
    with pytest.raises(Problem, match="HANDOVER_OIDC_TEAM_DOMAINS"):
        invitations.add_by_single_sign_on(email="unlisted@example.com", managed_by=None)
    assert not User.objects.filter(email="unlisted@example.com").exists()

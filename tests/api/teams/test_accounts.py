"""Passwords, second factors, single sign-on and invitations."""

import base64
import re
import secrets
import time

import pytest
from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP

from handover.actions.teams import invitations, people
from handover.models import User
from tests.support.cast import Visitor, ok, refused
from tests.support.servers.server import handover

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]

PASSWORD = "correct horse"
OPEN_TO_ONE_TEAM = pytest.mark.server_settings(
    HANDOVER_OIDC_TEAM="Everyone",
    HANDOVER_OIDC_TEAM_DOMAINS="@EXAMPLE.com, example.org notexample.org;sub.example.org",
    HANDOVER_OIDC_VERIFIED_DOMAINS="a.example; @Example.ORG",
)


@pytest.fixture
def user(cast):
    name = f"person-{secrets.token_hex(3)}"
    return people.add_person(
        username=name, password=PASSWORD, team=cast.team.name, role="admin", email=f"{name}@example.com"
    )


@pytest.fixture
def visitor(server):
    return Visitor(server)


def test_guessing_is_throttled_however_the_name_is_written(user, visitor):
    for login in (user.username, user.username.upper(), f" {user.email} ", user.email.upper(), user.username):
        assert "not correct" in visitor.sign_in(login, "wrong").text
    assert "Too many failed" in visitor.sign_in(user.username, PASSWORD).text
    assert not visitor.signed_in


def test_naming_another_port_gives_no_more_guesses(user, visitor):
    for port in range(5):
        visitor.http.headers["Host"] = f"127.0.0.1:{port + 1}"
        assert "not correct" in visitor.sign_in(user.username, "wrong").text
    del visitor.http.headers["Host"]
    assert "Too many failed" in visitor.sign_in(user.username, PASSWORD).text


def test_a_forgotten_password_is_reset_by_email_and_that_ends_a_lock_out(user, visitor, mailbox, server):
    for _ in range(5):
        visitor.sign_in(user.username, "wrong")
    assert "Too many failed" in visitor.sign_in(user.username, PASSWORD).text
    visitor.post("/accounts/password/reset/", email=f" {user.email.upper()} ")
    link = re.search(r"http\S+", mailbox.next_to(user.email).get_content())[0]
    visitor.post(str(visitor.get(link).url), password1="another horse", password2="another horse")
    assert "Bad Token" in Visitor(server).get(link).text
    visitor.sign_in(user.email, "another horse")
    assert visitor.signed_in and link.split("/")[-2] not in server.log


def test_a_reset_for_an_address_that_no_account_has_does_not_claim_a_message(visitor):
    said = visitor.post("/accounts/password/reset/", email="nobody@example.com").text
    assert "An account with no address, or with another, gets no link" in said and "have sent" not in said


def test_an_address_that_a_superuser_replaced_opens_nothing(cast, user, visitor, server, mailbox, identity):
    User.objects.filter(pk=cast.admin.row.pk).update(is_superuser=True)
    old, new, form = user.email, f"new-{user.email}", f"/admin/handover/user/{user.pk}/change/"
    assert single_sign_on(server, identity, old)[0].signed_in
    visitor.post("/accounts/password/reset/", email=old)
    link = re.search(r"http\S+", mailbox.next_to(old).get_content())[0]

    taken = cast.owner.with_email().email.upper()
    assert "already has that address" in cast.admin.submit(form, username=user.username, email=taken).text
    assert "name is taken" in cast.admin.submit(form, username=taken, email=old).text
    assert cast.admin.submit(form, username=user.username, email=new.title(), is_active="on").status_code == 302

    assert "Bad Token" in visitor.get(link).text
    for address in (old, new):
        visitor.post("/accounts/password/reset/", email=address)
    assert (len(mailbox.to(old)), len(mailbox.to(new))) == (1, 1)
    assert not single_sign_on(server, identity, old)[0].signed_in


def test_a_second_factor_guards_the_pages_and_the_admin_site(user, visitor, server):
    visitor.sign_in(user.username, PASSWORD)
    form = visitor.post(str(visitor.get("/accounts/2fa/totp/activate/").url), password=PASSWORD)
    secret = re.search(r'value="([A-Z2-7]{32})"', form.text)[1]
    codes = TOTP(base64.b32decode(secret), 6, SHA1(), 30)
    visitor.post("/accounts/2fa/totp/activate/", code=codes.generate(time.time()).decode())

    admin = Visitor(server)
    assert admin.post("/admin/login/", username=user.username, password=PASSWORD).url.path == "/accounts/login/"
    asked = admin.post("/accounts/login/", login=user.username, password=PASSWORD, next="/admin/")
    assert asked.url.path == "/accounts/2fa/authenticate/"
    assert "Incorrect code" in admin.post(asked.url.path, code="000000").text
    assert admin.post(asked.url.path, code=codes.generate(time.time() + 30).decode()).url.path == "/admin/"

    assert handover("reset2fa", user.email).returncode == 0
    assert Visitor(server).sign_in(user.username, PASSWORD).url.path == "/"


def single_sign_on(server, identity, email, *, verified=True, subject=None):
    identity.claims = {"sub": subject or email, "email": email, "email_verified": verified}
    visitor = Visitor(server)
    return visitor, visitor.post("/accounts/oidc/sso/login/", next="/spaces")


def test_single_sign_on_lets_in_the_known_and_the_invited(cast, user, server, identity):
    visitor, _ = single_sign_on(server, identity, user.email, verified=False)
    assert not visitor.signed_in
    visitor, landed = single_sign_on(server, identity, user.email.upper(), subject="42")
    assert landed.url.path == "/spaces" and user.username in landed.text

    email = f"new-{secrets.token_hex(3)}@example.com"
    visitor, landed = single_sign_on(server, identity, email)
    assert landed.status_code == 403 and not User.objects.filter(email=email).exists()
    cast.admin.submit("/team", do="invite", email=email.title(), role="viewer")
    assert single_sign_on(server, identity, email)[0].signed_in
    assert cast.team.memberships.get(user__email=email).role == "viewer"


# For each provider: what its user information and its ID token say besides the address; and whether that vouches.
PROVIDERS = {
    "Entra": ({"name": "A B"}, {"ver": "2.0", "tid": "72f988bf", "oid": "00000000", "preferred_username": "a"}, False),
    "Google": ({"email_verified": True, "hd": "example.org"}, {"email_verified": "true", "azp": "handover"}, True),
    "Okta": ({"email_verified": True, "zoneinfo": "UTC"}, {"ver": 1, "amr": ["pwd"], "idp": "00o1"}, True),
    "Keycloak": ({"email_verified": True}, {"typ": "ID", "azp": "handover", "email_verified": True}, True),
    "Authentik": ({"email_verified": False, "groups": []}, {"email_verified": False, "nickname": "a"}, False),
}


@pytest.mark.parametrize("provider", PROVIDERS)
@OPEN_TO_ONE_TEAM
def test_each_provider_signs_in_at_a_verified_domain_and_elsewhere_if_it_vouches(server, identity, provider, request):
    request.addfinalizer(lambda: setattr(identity, "token_claims", None))
    information, token, vouches = PROVIDERS[provider]
    for domain, is_let_in in [("example.org", True), ("notexample.org", vouches), ("sub.example.org", vouches)]:
        about = {"sub": secrets.token_hex(), "email": f"{provider}-{secrets.token_hex(3)}@{domain.title()}"}
        identity.claims, identity.token_claims = about | information, about | token
        landed = (visitor := Visitor(server)).post("/accounts/oidc/sso/login/")
        assert visitor.signed_in == is_let_in == (f"add {domain} to HANDOVER_OIDC_VERIFIED" not in landed.text)
    identity.claims = identity.token_claims = {"sub": secrets.token_hex(), "preferred_username": "boss@example.org"}
    assert "sent no email address" in Visitor(server).post("/accounts/oidc/sso/login/").text


def test_taking_a_colleagues_address_does_not_share_their_account(user, server, identity):
    for subject in ("before", "after"):  # A new provider knows the same person by another number.
        assert single_sign_on(server, identity, user.email, subject=f"{subject}-{user.pk}")[0].signed_in
    people.set_preferences(user=user, email=(taken := f"boss-{user.email}"))
    visitor, landed = single_sign_on(server, identity, taken)
    assert landed.status_code == 403 and not visitor.signed_in
    assert single_sign_on(server, identity, user.email, subject=f"after-{user.pk}")[0].signed_in


def test_a_deactivated_admin_leaves_no_invitation_and_does_not_count(cast, user):
    invitations.invite(user=user, team=cast.team, email="", role="admin")
    user.is_active = False
    user.save()
    people.record_edit(actor=cast.admin.row, person=user)
    assert not cast.team.invitations.exists()
    leaving = cast.admin.submit(f"/team/members/{cast.admin.row.memberships.get().pk}", role="viewer")
    assert "needs an admin" in leaving.json()["detail"]


@OPEN_TO_ONE_TEAM
def test_single_sign_on_can_be_open_to_one_team(server, identity):
    assert single_sign_on(server, identity, "anyone@example.com")[0].signed_in
    assert list(User.objects.get(username="anyone").memberships.values_list("team__name", "role")) == [
        ("Everyone", "operator")
    ]


def test_an_invitation_works_once_and_a_person_can_be_on_two_teams(cast, user, visitor, server, mailbox):
    email = f"invited-{secrets.token_hex(3)}@example.com"
    cast.admin.submit("/team", do="invite", email=email, role="operator")
    link = re.search(r"http\S+", mailbox.next_to(email).get_content())[0]
    assert link in cast.admin.page("/team").text and link not in cast.owner.page("/team").text
    assert server.stores(link.rpartition(".")[2]) == [] and visitor.get(link[:-1]).status_code == 404
    assert visitor.get(link).status_code == 200
    assert "too short" in visitor.post(link, username=email[:14], password="x").text
    visitor.post(link, username=email[:14], password=PASSWORD)
    assert visitor.signed_in and Visitor(server).get(link).status_code == 404

    other = cast.outsider
    other.submit("/team", do="invite", role="admin")
    visitor.post(re.search(r'data-copy="(\S+)"', other.page("/team").text)[1])
    joined = User.objects.get(email=email)
    assert sorted(joined.memberships.values_list("role", flat=True)) == ["admin", "operator"]
    assert visitor.get(f"/admin/handover/auditentry/?team={cast.team.pk}").status_code == 403


def test_a_team_keeps_an_admin_and_the_admin_site_follows_the_role(cast):
    def set_role(person, role):
        return cast.admin.submit(f"/team/members/{person.row.memberships.get().pk}", role=role)

    assert "needs an admin" in set_role(cast.admin, "operator").json()["detail"]
    set_role(cast.owner, "admin")
    set_role(cast.admin, "viewer")
    assert (cast.owner.page("/admin/").status_code, cast.admin.page("/admin/").status_code) == (200, 302)


def test_a_token_is_shown_once_rotated_and_revoked(cast, server):
    def token_in(response):
        [token] = set(re.findall(r"hnd_[\w-]{43}", response.text))
        assert "no-store" in response.headers["cache-control"]
        return token

    def call(token):
        return cast.agent.http.get("/tools", headers={"Authorization": f"Bearer {token}"})

    first = token_in(cast.admin.submit("/agents", do="add", name=" Scout ", permissions="script"))
    scout = cast.team.agents.get(name="Scout")
    path = scout.get_absolute_url()
    assert "never used" in cast.admin.page(path).text
    assert "evaluate" in call(first).text
    assert "last used" in cast.admin.page(path).text and first not in cast.admin.page(path).text
    second = token_in(cast.admin.submit(path, do="rotate", token=scout.tokens.get().pk))
    refused(call(first), 401, "unauthenticated")
    cast.admin.submit(path, do="save")
    assert "evaluate" not in str(ok(call(second)))
    cast.admin.submit(path, do="revoke-token", token=scout.tokens.get(revoked_at=None).pk)
    refused(call(second), 401, "unauthenticated")
    assert server.stores(first) == server.stores(second) == []

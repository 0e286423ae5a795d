"""An invitation is used up only by whoever it helps, and its admin can see how it fares."""

import re
import secrets

import pytest

from handover.models import User
from tests.support.cast import Visitor
from tests.support.waiting import eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def invite(admin, role, email=""):
    admin.submit("/team", do="invite", role=role, email=email)
    return re.search(r'data-copy="http://[^/]+(\S+)"', admin.page("/team").text)[1]


def test_somebody_on_the_team_uses_an_invitation_only_to_rise(cast):
    link = invite(cast.admin, "operator")
    for member in (cast.admin, cast.owner):
        assert "still open" in member.page(link).text and "still open" in member.submit(link).text
    assert cast.team.invitations.count() == 1

    cast.owner.submit(invite(cast.admin, "admin"))
    assert cast.owner.row.memberships.get().role == "admin" and cast.owner.page("/admin/").status_code == 200


def test_an_invited_address_that_has_an_account_is_asked_to_sign_in(cast, server):
    invited, stranger = cast.outsider.with_email(), Visitor(server)
    link = invite(cast.admin, "operator", invited.email.upper())
    for page in (stranger.get(link), stranger.post(link, username="second", password="correct horse")):
        assert "has an account already" in page.text and 'name="password"' not in page.text
    assert f"This invitation is for {invited.email}" in cast.viewer.submit(link).text
    invited.submit(link)
    assert cast.team.memberships.get(user=invited.row).role == "operator"


def test_a_newcomer_whose_invitation_has_no_address_is_asked_for_one(cast, server):
    name, link = f"new-{secrets.token_hex(3)}", invite(cast.admin, "viewer")
    (newcomer := Visitor(server)).get(link)
    newcomer.post(link, username=name, password="correct horse", email=f"{name}@Example.com")
    assert User.objects.get(username=name).email == f"{name}@example.com"


def test_a_demoted_admins_invitations_stay_open_only_if_they_give_no_more_than_that_person_has(cast):
    def set_role(role):
        cast.admin.submit(f"/team/members/{cast.owner.row.memberships.get().pk}", role=role)

    set_role("admin")
    first, second, higher = (invite(cast.owner, role) for role in ("operator", "operator", "admin"))
    set_role("operator")
    assert "still open" in cast.owner.submit(first).text and cast.owner.row.memberships.get().role == "operator"
    cast.outsider.submit(first)
    cast.outsider.submit(higher)
    assert cast.team.memberships.get(user=cast.outsider.row).role == "operator"
    set_role("none")
    cast.viewer.submit(second)
    assert cast.viewer.row.memberships.get().role == "viewer" and not cast.team.invitations.exists()


def test_an_email_that_failed_shows_beside_its_invitation(cast, mailbox, clock):
    mailbox.refusals[email := f"{secrets.token_hex(3)}@example.com"] = 100
    invite(cast.admin, "viewer", email)
    eventually(lambda: re.search("email has not gone out.*Try again later", cast.admin.page("/team").text))
    mailbox.refusals[email] = 0
    clock.advance(15)
    eventually(lambda: "· emailed" in cast.admin.page("/team").text)

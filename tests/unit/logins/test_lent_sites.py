"""Which sites a sign-in lends. The browser's part is in tests/api/signing_in/test_lending.py."""

import pytest

from handover.host.lending.arrivals import Start
from handover.host.login.journal import Journal
from handover.protocol.logins.entries import key_of
from handover.protocol.sealing import Typing


@pytest.mark.parametrize(
    ("start", "last_site", "sites"),
    [
        (Start("portal.com"), "portal.com", {"portal.com"}),
        (Start("portal.com"), "app.net", {"portal.com", "app.net"}),
        (Start("portal.com", ("search.org",)), "app.net", {"portal.com", "app.net"}),
        (Start("id.com", ("portal.com", "broker.com")), "portal.com", {"portal.com"}),
        (Start("", ("portal.com",)), "app.net", {"app.net"}),
        (Start("portal.com"), "", {"portal.com"}),
        (Start("id.com", ("portal.com",)), "", set()),
    ],
)
def test_a_person_lends_where_the_sign_in_began_and_ended(start, last_site, sites):
    assert start.sites(last_site=last_site) == sites


@pytest.mark.parametrize(
    ("named", "first_site", "last_site", "password_site", "sites"),
    [
        ([], "portal.com", "portal.com", "portal.com", {"portal.com"}),
        ([], "portal.com", "portal.com", "id.com", {"portal.com"}),
        ([], "portal.com", "id.com", "id.com", {"portal.com", "id.com"}),
        ([], "id.com", "id.com", "id.com", set()),
        ([], "short.link", "id.com", "id.com", {"short.link"}),
        (["app.net"], "id.com", "id.com", "id.com", {"app.net"}),
    ],
)
def test_a_credential_lends_what_it_names_or_else_not_its_provider(named, first_site, last_site, password_site, sites):
    typing = Typing(["https://www.portal.com", "https://login.id.com"], "ada", "secret", lent_sites=named)
    assert typing.lends({first_site, last_site}, first_site=first_site, password_site=password_site) == sites


def test_what_is_recorded_during_a_hold_is_held_back_whatever_its_date():
    mine, theirs = key_of("local", "https://portal.com", "token"), key_of("local", "https://id.com", "token")
    journal = Journal({theirs: "old"})
    journal.hold_back()
    for key in (mine, theirs):
        journal.record(key, "new", at=1)
    assert journal.changes == []
    journal.release(without={"id.com"})
    assert [change.key for change in journal.changes] == [mine] and journal.entries == {mine: "new", theirs: "old"}

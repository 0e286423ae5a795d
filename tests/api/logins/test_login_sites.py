"""Removing one site from a saved login."""

import pytest

from handover.actions.logins import login_versions
from handover.protocol.logins.entries import Login, key_of
from tests.api.logins.test_login_contents import in_page
from tests.support.cast import ok
from tests.support.sessions import SIGN


def remove(person, profile, site):
    return person.submit(f"/logins/{profile.id}", change="remove-site", site=site).status_code


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_site_goes_with_its_subdomains_from_every_version(cast, agent):
    def store(*hosts):
        places = {host: f"https://{host}" for host in hosts}
        entries = {}
        for host, place in places.items():
            entries[key_of("cookie", f".{host}", "sid", "/", "")] = {"name": "sid", "value": "1"}
            entries |= {key_of(kind, place, "name"): "1" for kind in ("local", "session", "http")}
            entries |= {key_of("passkey", host, "id"): {}, key_of("playwright", place): []}
        about = {"user": cast.owner.row, "agent": agent.row, "name": "shop"}
        return login_versions.import_login(**about, login=Login(entries), hosts=set(hosts))

    def hosts():
        rows = [agent.row.profiles.get(), *profile.versions.order_by("number")]
        assert all(login_versions.login_of(row, "").hosts == row.sites for row in rows)
        return [row.sites for row in rows]

    store("login.idp.co.uk", "shop.co.uk")
    profile = store("idp.co.uk", "notidp.co.uk")
    for host in ("login.idp.co.uk", "shop.co.uk"):
        profile.checks.create(agent=profile.agent, origin=f"https://{host}", sign=SIGN)
    assert [remove(person, profile, "idp.co.uk") for person in (cast.teammate, cast.outsider)] == [403, 404]
    assert [remove(cast.owner, profile, site) for site in ("co.uk", "", "idp.co.uk", "idp.co.uk")] == [
        404,
        404,
        302,
        404,
    ]
    assert hosts() == [["notidp.co.uk", "shop.co.uk"], ["shop.co.uk"], ["notidp.co.uk", "shop.co.uk"]]
    assert [check.site for check in profile.checks.all()] == ["shop.co.uk"]

    profile.checks.all().delete()
    assert [remove(cast.owner, profile, site) for site in ("shop.co.uk", "notidp.co.uk")] == [302, 302]
    assert ok(agent.get("/profiles/shop"))["status"] == "empty" and hosts() == [[]]


def test_an_open_space_does_not_write_a_removed_site_back(cast, agent, site):
    def write(value):
        return f'document.cookie = "sid={value}"; localStorage.token = {value}; await put("token", {value})'

    read = 'return [document.cookie, localStorage.token, await get("token")]'
    first = cast.open_space("first", profile="app")
    for place in (site.origin, site.other):
        in_page(first, site, write(1), place)
    ok(first.post("complete"))
    still_open, profile = cast.open_space("open", profile="app"), agent.row.profiles.get()
    assert profile.parts.count() == 2
    assert remove(cast.admin, profile, "127.0.0.1") == 302 and profile.parts.count() == 1
    for place in (site.origin, site.other):
        in_page(still_open, site, write(2), place)
    ok(still_open.post("complete"))
    assert ok(agent.get("/profiles/app"))["sites"] == ["localhost"]

    later = cast.open_space("later", profile="app")
    assert in_page(later, site, read) == ["sid=2", "2", 2]
    assert in_page(later, site, read, site.other) == ["", None, None]
    in_page(later, site, write(3), site.other)
    ok(later.post("complete"))
    assert ok(agent.get("/profiles/app"))["sites"] == ["127.0.0.1", "localhost"]

"""Sharing a login gives the team that login, and nothing else of anybody's."""

import re

import pytest

from handover.actions.logins import profiles
from handover.actions.teams import teams
from handover.models import Question
from tests.support.cast import ok
from tests.support.servers.server import handover
from tests.support.sessions import SIGN
from tests.support.waiting import eventually

HOUR = 3600


@pytest.fixture
def shared(cast):
    cast.agent.import_login("shop")
    profiles.share_profile(user=cast.admin.row, profile=(profile := cast.team.profiles.get()), shared=True)
    yield profile
    profile.checks.all().delete()


def sites_of(agent):
    return ok(agent.get("/profiles/shop"))["sites"]


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_an_import_reaches_the_whole_team_only_if_that_is_asked_for(cast, agent, shared, tmp_path):
    def cookies(host):
        return f"{host}\tFALSE\t/\tFALSE\t0\tsid\t1\n"

    def by_page(agent, host, **more):
        form, files = {"name": "shop", "agent": agent.row.id, **more}, {"file": ("cookies.txt", cookies(host))}
        first = cast.admin.http.post(url := f"{cast.server.url}/logins/import", data=form, files=files)
        if login := re.search(r'name="login" value="(.+?)"', first.text):
            assert cast.admin.http.post(url, data={"login": login[1], "site": host}).status_code == 302
        return first.text

    def by_command(host, *more):
        (file := tmp_path / "cookies.txt").write_text(cookies(host))
        return handover("importlogin", "shop", str(file), "--team", cast.team.name, "--agent", "agent", *more)

    one, other = cast.add_agent("one"), cast.add_agent("other")
    assert "Only one gets" in by_page(one, "private.example")
    assert "every agent of the team would get this" in by_page(agent, "refused.example")
    assert "give --shared" in by_command("refused.example").stderr
    assert [sites_of(each) for each in (one, other, agent)] == [["private.example"], ["example.com"], ["example.com"]]

    assert "Every agent of" in by_page(one, "page.example", shared="on")
    assert by_command("command.example", "--shared").returncode == 0
    assert sites_of(other) == ["command.example", "example.com", "page.example"]
    assert "shares no login called new" in by_page(one, "page.example", shared="on", name="new")


def test_a_check_and_its_sign_in_are_those_of_the_agent_that_set_it(cast, agent, site, shared, clock):
    caller, pay = cast.add_agent("caller"), site.page("Your invoices")
    cast.add_rule(f"GET {pay.removeprefix('http://')}", agents=[caller])
    leads_there = site.serve("", status=302, Location=pay)
    [check] = ok(caller.post("/profiles/shop/check", url=leads_there, signed_in=SIGN, every=HOUR))["checks"]
    assert "needs an approval" in check["failure"] and not site.requests_to(pay)
    first = shared.checks.get().checked_at
    clock.advance(HOUR)
    eventually(lambda: shared.checks.get().checked_at > first)
    assert len(site.requests_to(leads_there)) == 2 and not site.requests_to(pay)

    # The credential of the profile's owner is not the caller's to use.
    cast.add_credential(site.origin, password="open sesame")
    ok(caller.post("/profiles/shop/check", url=site.page("Signed out"), signed_in=SIGN))
    question = Question.objects.get(login_check__profile=shared)
    assert (question.task.agent, question.credential) == (caller.row, None)
    space = caller.row.spaces.get(pk=ok(cast.admin.claim({"id": question.id}))["space"])
    assert space.profile == shared and not agent.row.spaces.exists()


@pytest.mark.no_browser
@pytest.mark.both_databases
@pytest.mark.parametrize("how", ["unshared", "revoked", "given its own"])
def test_a_check_ends_when_its_agent_loses_the_profile(cast, agent, shared, how):
    caller = cast.add_agent("caller")
    for setter in (agent, caller):
        shared.checks.create(origin=f"https://{setter.row.name}.example", sign=SIGN, agent=setter.row)
    if how == "unshared":
        profiles.share_profile(user=cast.admin.row, profile=shared, shared=False)
    elif how == "revoked":
        teams.revoke_agent(actor=None, agent=caller.row)
    else:
        caller.import_login("shop")
    assert [check.agent for check in shared.checks.all()] == [agent.row]


def test_a_check_keeps_no_file_and_says_if_its_address_is_one(agent, site, shared):
    def check(url):
        return ok(agent.post("/profiles/shop/check", url=url, signed_in=SIGN))["checks"][0]

    file = site.serve("a,b", Content_Type="text/csv", Content_Disposition="attachment")
    assert "downloads a file" in check(file)["failure"]
    assert check(site.page(f"Your invoices <iframe src={file}></iframe>"))["result"] == "alive"

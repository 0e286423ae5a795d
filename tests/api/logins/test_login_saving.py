"""A saved login is never made worse, and what is said about it is true."""

import json

import pytest

from handover.actions.teams import teams
from tests.support.cast import Space, ok
from tests.support.servers.server import handover
from tests.support.sessions import SIGN, RotatingToken, SessionSite
from tests.support.waiting import eventually


def conversation(space):
    return space.cast.owner.page(f"/conversations/{space.conversation}").text


def signed_in(cast, shop):
    shop.sign_in(first := cast.open_space("first", profile="shop"))
    ok(first.post("complete"))
    assert "The login was saved as shop" in conversation(first)
    return cast.agent.row.profiles.get(name="shop")


@pytest.mark.both_databases
def test_five_spaces_at_once_leave_the_newest_token(cast, site):
    profile = signed_in(cast, shop := RotatingToken(site))
    names = ("rotates", "untouched", "signs-out", "replaced", "done")
    spaces = {name: cast.open_space(name, profile="shop") for name in names}
    assert shop.admits(spaces["rotates"])
    spaces["signs-out"].visit(site.page("Bye", Set_Cookie=f"{shop.cookie}=; Max-Age=0"))
    site.routes["/logout"] = lambda request: request.respond("Bye", Set_Cookie=f"{shop.cookie}=anonymous; HttpOnly")
    spaces["replaced"].visit(f"{site.origin}/logout")
    for name in ("signs-out", "untouched", "rotates"):
        ok(spaces[name].post("complete"))
    ok(cast.owner.answer(spaces["done"].hand_off(reason="auth")))
    for name in ("replaced", "done"):
        ok(spaces[name].post("complete"))
    assert "The login was saved" not in conversation(spaces["done"])
    assert shop.admits(cast.open_space(profile="shop")) and shop.sign_ins == 1
    assert list(profile.versions.order_by("number").values_list("cause", flat=True))[:2] == ["sign_in", "run"]


def test_a_renewed_token_is_saved_while_the_space_is_open(cast, site, server, servers):
    profile = signed_in(cast, shop := RotatingToken(site))
    assert shop.admits(cast.open_space("crashes", profile="shop"))
    eventually(lambda: profile.versions.count() == 2)
    server.kill()
    servers.restart()
    assert shop.admits(cast.open_space(profile="shop"))


def test_a_checked_profiles_spaces_pass_a_renewed_token_on(cast, site):
    signed_in(cast, shop := RotatingToken(site))
    spaces = [cast.open_space(name, profile="shop") for name in "ab"]
    assert ok(cast.agent.post("/profiles/shop/check", url=shop.url, signed_in=SIGN))["status"] == "alive"
    assert all(shop.admits(space) for space in spaces * 2)


def test_a_persons_own_space_is_saved_only_when_it_is_given(cast, agent, site):
    shop = SessionSite(site)
    for name, verb, expected in [("closed", "close", ["empty", []]), ("given", "give", ["saved", [cast.owner.name]])]:
        site.forget()
        cast.owner.submit("/spaces", do="open", url=shop.url, name=name, agent=agent.row.id, profile="shop")
        site.loaded(shop.url)
        shop.click_sign_in(cast.owner, space := Space(agent, ok(agent.get(f"/spaces/{name}"))))
        ok(cast.owner.press(space, verb), 204)
        ok(space.post("complete"))
        assert [ok(agent.get("/profiles/shop"))[field] for field in ("status", "signed_in_by")] == expected


def test_going_back_forgetting_and_removing(cast, agent, site):
    profile = signed_in(cast, shop := SessionSite(site))
    path, spoils = f"/logins/{profile.id}", cast.open_space("spoils", profile="shop")
    spoils.visit(site.page("Oops", Set_Cookie=f"{shop.cookie}=wrong; HttpOnly"))
    eventually(lambda: profile.versions.count() == 2)
    assert [each.submit(path, change="go-back", version=1).status_code for each in (cast.teammate, cast.owner)] == [
        403,
        302,
    ]
    ok(spoils.post("complete"))
    still_open = cast.open_space("open", profile="shop")
    assert shop.admits(still_open)

    said = cast.owner.submit(path, change="forget").cookies["messages"]
    cookie = {"Cookie": f"{cast.owner.headers['Cookie']}; messages={said}"}
    assert "1 open space is still signed in" in cast.owner.http.get(f"{cast.server.url}/logins", headers=cookie).text
    ok(still_open.post("complete"))
    (after := cast.open_space("after", profile="shop")).visit(site.page("Hello", Set_Cookie="theme=dark"))
    ok(after.post("complete"))
    assert ok(agent.get("/profiles/shop"))["status"] == "empty" and not profile.versions.exists()
    cast.owner.submit(path, change="remove")
    assert ok(agent.get("/profiles"))["results"] == []


@pytest.mark.server_settings(TEST_BREAK="handover.host.login.databases.Databases._pack=OSError")
def test_a_save_that_fails_says_so_and_keeps_the_rest(cast, site):
    space, shop = cast.open_space(profile="shop"), SessionSite(site)
    space.visit(site.page("<script>indexedDB.open('app').onsuccess = () => tell('stored')</script>"))
    site.expect("stored")
    shop.sign_in(space)
    ok(space.post("complete"))
    for page in (conversation(space), cast.owner.page("/logins").text):
        assert page.count("Could not save the databases of localhost") == 1
    assert shop.admits(cast.open_space(profile="shop"))


@pytest.mark.no_browser
def test_a_revoked_agents_own_logins_go_and_its_pages_cannot_be_given(cast, agent):
    space = cast.open_space(profile="own")
    agent.row.profiles.create(team=cast.team, name="common", shared=True)
    ok(space.post("complete", keep=True))
    assert "Give to the agent" in conversation(space)
    teams.revoke_agent(actor=None, agent=agent.row)
    assert "Give to the agent" not in conversation(space)
    assert [profile.name for profile in cast.team.profiles.all()] == ["common"]
    ok(cast.owner.press(space, "close"), 204)


@pytest.mark.both_databases
def test_importing_by_command_keeps_the_chosen_sites_and_a_bad_file_changes_nothing(cast, agent, site, tmp_path):
    def import_file(text, *more):
        (file := tmp_path / "cookies.txt").write_text(text, "utf-8-sig", newline="\r\n")
        return handover("importlogin", "shop", str(file), "--team", cast.team.name.upper(), "--agent", "agent", *more)

    lines = "#HttpOnly_localhost\tFALSE\t/\tFALSE\t0\tsid\t1\n.other.example\tTRUE\t/\tTRUE\t0\tx\ty\n"
    assert "Line 3" in import_file(lines + "broken\n").stderr and not agent.row.profiles.exists()
    assert import_file(lines, "--site", "LOCALHOST").stdout == "Imported into shop: localhost\n"
    shown = ok(agent.get("/profiles/shop"))
    assert (shown["status"], shown["sites"]) == ("saved", ["localhost"]) and "sid" not in json.dumps(shown)
    cast.open_space(profile="shop").visit(url := site.page("Hello"))
    assert site.requests_to(url)[0].headers["Cookie"] == "sid=1"

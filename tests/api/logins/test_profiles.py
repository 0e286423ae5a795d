"""Saved logins."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from cryptography.fernet import Fernet
from django.db import connection
from django.http import parse_cookie

from handover.actions.logins import profiles
from handover.models import Profile
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.servers.server import handover
from tests.support.waiting import eventually

STORE = """const store = (mode) => new Promise((done) => {
  const opening = indexedDB.open("app");
  opening.onupgradeneeded = () => opening.result.createObjectStore("login");
  opening.onsuccess = () => done(opening.result.transaction("login", mode).objectStore("login"));
});"""


@pytest.fixture
def portal(site):
    class Portal:
        def sign_in(self, space, who):
            """As a person. The login is kept in four ways, on an origin that the tab has left by the time of Done."""
            elsewhere = site.page("Elsewhere", site.other)
            script = f"""{STORE} localStorage.who = "{who}";
                store("readwrite").then((s) => s.put("{who}", "who").transaction.oncomplete = () => location = "{elsewhere}")"""
            inside = site.page(
                f"<script>{script}</script>", Set_Cookie=[f"session={who}", f"guarded={who}; HttpOnly; Max-Age=9999"]
            )
            space.visit(site.page(f"<a href={inside} style=position:fixed;inset:0>Sign in</a>"))
            question = space.hand_off(reason="auth")
            with Remote(space.cast.owner, space) as person:
                person.click(600, 300)
                site.loaded(elsewhere)
            return question

        def login(self, space):
            script = f"""{STORE} store("readonly").then((s) => s.get("who").onsuccess = ({{target}}) =>
                tell(location.href, [localStorage.who, target.result]))"""
            space.visit(url := site.page(f"<script>{script}</script>"))
            stored = eventually(lambda: site.last(url))
            cookies = parse_cookie(site.requests_to(url)[0].headers.get("Cookie", ""))
            return [cookies.get("session"), cookies.get("guarded"), *stored]

    return Portal()


def saved(cast, portal, who="ada-cookie-value"):
    space = cast.open_space("first", profile="portal")
    ok(cast.owner.answer(portal.sign_in(space, who)))
    assert ok(cast.agent.get("/profiles/portal"))["signed_in_by"] == [cast.owner.name]
    return space


def test_a_second_run_needs_no_person_after_a_crash_or_a_close(runtime, cast, servers, server, portal):
    everything = ["ada-cookie-value"] * 4
    first = saved(cast, portal)
    assert len(first.tool("tabs")["tabs"]) == 1
    assert server.stores("ada-cookie-value") == []
    server.kill()
    servers.restart()
    for _ in range(2):
        space = cast.open_space(profile="portal")
        assert portal.login(space) == everything
        ok(space.post("complete"))
    assert portal.login(cast.open_space("bare")) == [None] * 4


def test_a_close_saves_but_never_over_a_newer_save(runtime, cast, portal, site):
    old = cast.open_space("old", profile="portal")
    old.visit(site.page("Hello", Set_Cookie="session=old"))
    new = saved(cast, portal, "new")
    assert portal.login(old) == ["old", None, None, None]
    new.visit(site.page("Hello", Set_Cookie="session=renewed"))
    ok(new.post("complete"))
    ok(old.post("complete"))
    assert portal.login(cast.open_space(profile="portal")) == ["renewed", "new", "new", "new"]


@pytest.mark.parametrize("how", ["decline", "cancel"])
def test_the_person_is_told_and_can_decline(cast, portal, how):
    space = cast.open_space(profile="portal")
    question = portal.sign_in(space, "ada")
    told = cast.owner.page(f"/conversations/{space.conversation}").text
    assert "Keep this login as <strong>portal</strong>, so that agent can use it" in told
    if how == "decline":
        assert cast.teammate.press(space, "decline-login").status_code == 403
        ok(cast.owner.press(space, "decline-login"), 204)
    ok(cast.owner.answer(question, "done" if how == "decline" else "cancel"))
    ok(space.post("complete"))
    assert not Profile.objects.get(agent=cast.agent.row).encrypted


@pytest.mark.both_databases
def test_a_profile_is_one_agents_until_an_admin_shares_it_and_can_be_forgotten(cast, portal):
    first, other = saved(cast, portal, "ada"), cast.add_agent("other")
    path = f"/logins/{Profile.objects.get(agent=cast.agent.row).id}"

    def login_of(agent):
        space = cast.open_space(agent=agent, profile="portal")
        return portal.login(space)[0], space

    login, space = login_of(other)
    assert login is None
    ok(space.post("complete"))
    assert [person.submit(path, change="share").status_code for person in (cast.owner, cast.outsider, cast.admin)] == [
        403,
        404,
        302,
    ]
    login, space = login_of(other)
    assert login == "ada"

    page = cast.teammate.page("/logins").text
    assert all(text in page for text in ("localhost", cast.owner.name, "other", "shared with the team"))
    assert "localhost" not in cast.outsider.page("/logins").text
    assert [person.submit(path, change="forget").status_code for person in (cast.teammate, cast.owner)] == [403, 302]
    ok(first.post("complete"))
    ok(space.post("complete"))
    assert login_of(cast.agent)[0] is None


@pytest.mark.both_databases
def test_a_wrong_key_destroys_nothing_and_a_key_can_be_rotated(cast, server, portal):
    ok(saved(cast, portal, "ada").post("complete"))
    key_file, profile = server.folder / "profile.key", Profile.objects.filter(agent=cast.agent.row)
    key, encrypted = key_file.read_text(), profile.get().encrypted
    try:
        key_file.write_bytes(Fernet.generate_key())
        problem = refused(cast.agent.post("/spaces", name="main", profile="portal"), 409, "profile_unreadable")
        assert "another encryption key" in problem["detail"]
        assert "No login was changed" in handover("rotatekey").stderr
        assert profile.get().encrypted == encrypted
    finally:
        key_file.write_text(key)

    assert handover("rotatekey").returncode == 0
    assert key.strip() not in key_file.read_text() and profile.get().encrypted != encrypted
    assert portal.login(cast.open_space(profile="portal")) == ["ada"] * 4


@pytest.mark.both_databases
def test_a_new_profile_that_many_ask_for_at_once_is_made_once(agent):
    together = threading.Barrier(6)

    def use(_):
        with contextlib.closing(connection):
            connection.ensure_connection()
            together.wait()
            return profiles.use_profile(agent=agent.row, name="inv_2030").pk

    with ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(use, range(6)))) == 1

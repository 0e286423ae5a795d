"""Merging runs into a saved login."""

import itertools

import pytest

from handover.protocol.logins.entries import Login, cookie_entry, key_of
from handover.protocol.logins.merging import Change, Run, merge

ORIGIN = "https://app.shop.example"


def cookie(name, value, at, domain="shop.example", **more):
    key, entry = cookie_entry({"name": name, "value": value, "domain": domain, "path": "/"})
    return Change(key, None if value is None else entry, at, **more)


def local(name, value, at, **more):
    return Change(key_of("local", ORIGIN, name), value, at, **more)


def login_with(*changes):
    return Login({each.key: each.value for each in changes})


def run(name, *changes, opened_at=1, read_at=100):
    return Run(name, opened_at, read_at, changes=list(changes))


def merged(login, *runs, given_epoch=0, dead_sites=frozenset()):
    for each in runs:
        login = merge(login, each, given_epoch=given_epoch, dead_sites=dead_sites, oldest_open=0).login
    return login.entries


SAVED = login_with(cookie("rt", "1", 0), local("draft", "old", 0), local("theme", "dark", 0))


def test_a_removed_site_comes_back_only_by_a_new_sign_in_or_from_a_space_that_started_without_it():
    removed = Login(removals={"shop.example": 50})
    before, after, elsewhere = local("draft", "1", 40), cookie("rt", "2", 60), cookie("a", "1", 40, "other.example")
    # This space was given the login before the removal, though its browser started after it.
    assert merged(removed, run("old", before, after, elsewhere, opened_at=55)) == login_with(elsewhere).entries
    assert merged(removed, run("old", cookie("rt", "2", 40, signs_in=True), local("draft", "1", 60))) == {}
    again = run("old", before, signs_in := cookie("rt", "3", 60, signs_in=True))
    assert merged(removed, again, again) == login_with(signs_in).entries
    new = Run("new", 55, 100, changes=[after], removals=removed.removals)
    assert merged(removed, new) == login_with(after).entries


def test_five_runs_give_the_same_login_in_any_order_and_however_often_they_are_saved():
    runs = [
        run("rotates", cookie("rt", "2", 10)),
        run("rotates later", cookie("rt", "3", 20), local("theme", "light", 21)),
        run("untouched"),
        run("signs out", cookie("rt", None, 30), local("theme", None, 30), local("draft", None, 30)),
        run("tidies", local("draft", None, 15), local("new", "x", 16)),
    ]
    expected = login_with(cookie("rt", "3", 0), local("theme", "light", 0), local("new", "x", 0)).entries
    for order in itertools.permutations(runs):
        assert merged(SAVED, *order, order[0]) == expected


@pytest.mark.parametrize(
    "last", [cookie("rt", None, 9), cookie("rt", "deleted", 9), cookie("rt", "anonymous", 9, signs_out=True)]
)
def test_a_run_that_signs_out_keeps_its_last_token_unless_the_login_is_dead(last):
    signs_out = run("a", cookie("rt", "2", 5), last)
    assert merged(SAVED, signs_out)[last.key]["value"] == "2"
    assert merged(SAVED, signs_out, dead_sites={"shop.example"}).get(last.key) == last.value


def test_a_login_with_no_telling_name_is_protected_too_and_a_passing_cookie_is_not():
    saved = login_with(cookie("who", "ada", 0), cookie("flash", "Welcome", 0))
    assert merged(saved, run("a", cookie("who", None, 5))) == saved.entries
    assert merged(saved, run("a", cookie("flash", None, 5))) == login_with(cookie("who", "ada", 0)).entries


def test_a_sign_in_counts_once_it_is_given_and_then_beats_spaces_that_were_open():
    signs_in = run("person", cookie("rt", "new", 10, turn=3, signs_in=True))
    stale = run("stale", cookie("rt", "anonymous", 20), elsewhere := cookie("a", "b", 20, "other.example"))
    assert merged(SAVED, signs_in, given_epoch=2) == SAVED.entries
    for order in itertools.permutations([signs_in, stale]):
        entries = merged(SAVED, *order, *order, given_epoch=4)
        assert entries[cookie("rt", "", 0).key]["value"] == "new" and elsewhere.key in entries
    later = run("later", cookie("rt", "renewed", 120), opened_at=110)
    assert merged(SAVED, signs_in, later, signs_in, given_epoch=4)[cookie("rt", "", 0).key]["value"] == "renewed"


def test_files_that_lack_another_spaces_unexportable_key_are_not_taken():
    def stores(name, data, at):
        record = Change(key_of("record", ORIGIN, "db", "store", name), {"digest": name, "data": data}, at)
        return run(name, record, Change(key_of("databases", ORIGIN), {"part": name}, at))

    for order in itertools.permutations([stores("key", None, 10), stores("note", "1", 20)]):
        login = Login(merged(Login(), *order))
        assert login.parts == ["key"] and len(login.of_kind("record")) == 2

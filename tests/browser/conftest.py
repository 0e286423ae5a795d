import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import Desk, launch

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser(playwright):
    # With the limit, Chromium starts no spare process for a next page that never comes.
    return launch(playwright, "--disable-gpu", "--renderer-process-limit=1")


@pytest.fixture
def desk_of(browser):
    desks = []

    def make(person=None, **device):
        desks.append(Desk(browser, person, **device))
        return desks[-1]

    yield make
    for desk in desks:
        desk.context.close()
    assert [error for desk in desks for error in desk.errors] == []


@pytest.fixture(scope="session")
def free_desks():
    """One for each kind of device. A new window costs three times as much as a new page in an old one."""
    return {}


@pytest.fixture
def hold(runtime, used_space, site, server, browser, free_desks):
    """Open a page in the space, hand it off, and put its owner in front of it with the controls."""
    taken = {}

    def hold(html, *, headers=None, via=None, **device):
        used_space.visit(url := site.page(f"<body style=margin:0>{html}", **headers or {}))
        ok(used_space.cast.owner.claim(used_space.hand_off()))
        desk = taken[str(device)] = free_desks.pop(str(device), None) or Desk(browser, **device)
        desk.sign_in(used_space.cast.owner)
        desk.open(used_space.url.replace(server.url, via.url) if via else used_space.url)
        site.loaded(url)
        return desk

    yield hold
    for kind, desk in taken.items():
        desk.leave(server)
        assert desk.errors == []
        free_desks[kind] = desk

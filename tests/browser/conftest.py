import pytest
from playwright.sync_api import expect

from tests.support.cast import ok
from tests.support.clients.desk import Desk, launch

expect.set_options(timeout=15_000)


@pytest.fixture(scope="session")
def browser(playwright):
    return launch(playwright)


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


@pytest.fixture
def hold(runtime, used_space, site, desk_of):
    """Open a page in the space, hand it off, and put its owner in front of it with the controls."""

    def hold(html, *, headers=None, via=None, **device):
        used_space.visit(site.page(f"<body style=margin:0>{html}", **headers or {}))
        ok(used_space.cast.owner.claim(used_space.hand_off()))
        desk = desk_of(used_space.cast.owner, **device)
        desk.open(used_space.url.replace(used_space.agent.server.url, via.url) if via else used_space.url)
        return desk

    return hold

"""The tests and the real server share one database, so a test can set up its cast and look at the tables."""

import os
import secrets
from pathlib import Path

import pytest
from django.core.management import call_command
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from tests import environment
from tests.support.cast import Cast
from tests.support.servers.clock import Clock
from tests.support.servers.cluster import TOKEN
from tests.support.servers.engines import Postgres
from tests.support.servers.server import Servers
from tests.support.sites.identity import Identity
from tests.support.sites.mail import Mailbox
from tests.support.sites.site import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


# These folders need more than `scripts/test` installs by default. Their tests run when they are named, and in CI.
collect_ignore = ["apps"] if environment.POSTGRES else ["apps", "cluster"]

# A whole run gives this folder to one worker and the rest to the other, which is about half of the time for each.
# Tests share servers and spaces, so a failure is easier to repeat when each always follows the same ones.
FIRST_WORKER = ("api",)

# Only input, the picture and the launch differ between a box and headless. These files have none of that as their
# subject, so only `scripts/test --all` repeats them headless.
ALIKE_ON_BOTH_RUNTIMES = {
    f"test_{name}"
    for name in (
        *("approvals", "cdp", "files", "guests", "login_contents", "paper", "profiles", "results", "sealed_proof"),
        *("secrets", "sign_in", "stuck_pages", "uploads"),
    )
}


def settings_for(item):
    """What is special about the server that this test needs."""
    marker = item.get_closest_marker("server_settings")
    settings = dict(marker.kwargs) if marker else {}
    if item.get_closest_marker("headless"):
        settings["HANDOVER_RUNTIME"] = "headless"
    if item.get_closest_marker("fake_host"):
        settings["TEST_HOST"] = "fake"
    return settings


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    for item in items:
        runtime = getattr(item, "callspec", item).__dict__.get("params", {}).get("runtime")
        folder = item.path.relative_to(Path(__file__).parent).parts[0]
        for mark in filter(None, (runtime, folder)):
            item.add_marker(mark)
        if runtime == "headless" and item.path.stem in ALIKE_ON_BOTH_RUNTIMES:
            item.add_marker("repeat")
        # A module says that its tests need no browser, and a test in it can say that it does after all.
        if item.get_closest_marker("no_browser") and not item.get_closest_marker("needs_browser"):
            item.add_marker("fake_host")
        item.add_marker(pytest.mark.xdist_group("first" if folder in FIRST_WORKER else "second"))
    yield
    # One server runs at a time, so keep together the tests that can share one.
    items.sort(key=lambda item: str(settings_for(item)))


@pytest.fixture(scope="session")
def postgres():
    with Postgres(environment.POSTGRES_PORT) as postgres:
        yield postgres


@pytest.fixture(scope="session")
def django_db_setup(request, django_db_blocker):
    if environment.POSTGRES:
        request.getfixturevalue("postgres")
    with django_db_blocker.unblock():
        call_command("migrate", verbosity=0)


@pytest.fixture
def fresh(request, tmp_path):
    """The settings of a server that has never run."""
    settings = {"HANDOVER_DATA_DIR": tmp_path / "new" / ("deep-" * 30)}
    if environment.POSTGRES:
        settings["DATABASE_URL"] = request.getfixturevalue("postgres").new_database(f"fresh_{secrets.token_hex(4)}")
    return settings


@pytest.fixture
def tables(django_db_setup, django_db_blocker):
    """The database, with real commits."""
    with django_db_blocker.unblock():
        yield


@pytest.fixture(scope="session")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="session")
def running_site():
    with Site.running() as site:
        yield site


@pytest.fixture
def site(running_site):
    running_site.forget()
    return running_site


@pytest.fixture(scope="session")
def mailbox():
    with Mailbox() as mailbox:
        yield mailbox


@pytest.fixture(scope="session")
def identity(running_site):
    return Identity(running_site)


@pytest.fixture(scope="session")
def shared_clock():
    return Clock(Path(os.environ["HANDOVER_DATA_DIR"], "clock"))


@pytest.fixture
def clock(shared_clock):
    """The server's clock."""
    yield shared_clock
    shared_clock.reset()


@pytest.fixture(scope="session")
def servers(django_db_setup, running_site, mailbox, identity, shared_clock):
    servers = Servers(
        TEST_CLOCK=shared_clock.path,
        HANDOVER_METRICS_TOKEN=TOKEN,
        HANDOVER_MAX_SPARES=1,  # So that a test knows which browser is next.
        HANDOVER_ALLOW_PRIVATE=running_site.allow_private,
        HANDOVER_CA_FILE=running_site.ca_file,
        HANDOVER_SMTP_URL=mailbox.url,
        HANDOVER_DESKTOP_PROGRAMS="Note=echo launched > launched.txt",
        **identity.settings,
    )
    yield servers
    servers.stop()


@pytest.fixture(params=["box", "headless"])
def runtime(request):
    """A test that asks for this runs on both runtimes."""
    return request.param


@pytest.fixture
def server(request, servers, tables):
    server = servers.with_settings(**settings_for(request.node))
    if request.node.get_closest_marker("box") and "run headless" in server.log:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"No box can run here: {server.log}")
    before = len(server.log)
    yield server
    news = server.log[before:]
    assert "Traceback" not in news and " ERROR " not in news, news


@pytest.fixture
def cast(server):
    with Cast(server) as cast:
        yield cast


@pytest.fixture
def agent(cast):
    return cast.agent


@pytest.fixture
def space(cast):
    """A new space, in a task that `cast.owner` owns."""
    return cast.open_space()


@pytest.fixture
def shared_space(server):
    """A space that other tests use too: opening a browser for each would triple the suite's time."""
    if server.shared is None or server.shared.get()["state"] != "open":
        server.shared = Cast(server, permissions=["script", "force"]).open_space()
    return server.shared


@pytest.fixture
def used_space(request, shared_space):
    """The shared space, for a test that changes it. Afterwards the agent has it back, with one blank tab."""
    space = shared_space
    yield space
    space.post("take-over")
    if not request.node.get_closest_marker("fake_host") and space.post("tools/tabs", action="new").is_success:
        while len(space.tool("tabs", action="close", index=0)["tabs"]) > 1:
            pass


@pytest.fixture
def desktop(server):
    """A desktop space that other tests use too."""
    if server.desktop is None or server.desktop.get()["state"] != "open":
        server.desktop = Cast(server, permissions=["desktop"]).open_space(kind="desktop")
    return server.desktop

"""The tests and the real server share one database, so a test can set up its cast and look at the tables."""

import os
import secrets
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from playwright.sync_api import sync_playwright

from egosite.schema import migrate
from tests import environment
from tests.scheduling import group_of, pytest_collection_modifyitems, settings_for  # noqa: F401
from tests.support.cast import Cast
from tests.support.credentials import VAULTS
from tests.support.servers.clock import Clock
from tests.support.servers.cluster import TOKEN
from tests.support.servers.engines import Postgres
from tests.support.servers.serve import hash_passwords_quickly
from tests.support.servers.server import Servers
from tests.support.sites.identity import Identity
from tests.support.sites.mail import Mailbox
from tests.support.sites.site import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")
hash_passwords_quickly()


# These folders need more than `scripts/test` installs by default. Their tests run when they are named, and in CI.
collect_ignore = ["apps"] if environment.POSTGRES else ["apps", "cluster"]


@pytest.fixture(scope="session")
def postgres():
    with Postgres(environment.POSTGRES_PORT) as postgres:
        yield postgres


@pytest.fixture(scope="session")
def django_db_setup(request, django_db_blocker):
    if environment.POSTGRES:
        request.getfixturevalue("postgres")
    with django_db_blocker.unblock():
        migrate()


@pytest.fixture
def make_fresh(request, tmp_path):
    def make(name):
        settings = {"HANDOVER_DATA_DIR": tmp_path / name / ("deep-" * 30)}
        if environment.POSTGRES:
            settings["DATABASE_URL"] = request.getfixturevalue("postgres").new_database(f"fresh_{secrets.token_hex(4)}")
        return settings

    return make


@pytest.fixture
def fresh(make_fresh):
    """The settings of a server that has never run."""
    return make_fresh("new")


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
        HANDOVER_VAULTS=VAULTS,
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
    server.share_spaces_within(group_of(request.node))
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

"""These run with TEST_DATABASE=postgresql."""

import pytest

from tests.browser.conftest import browser, desk_of  # noqa: F401
from tests.support.cast import Cast
from tests.support.servers.cluster import Cluster


@pytest.fixture(scope="module")
def running_cluster(servers, running_site, django_db_blocker):
    servers.stop()
    settings = {"HANDOVER_HOST_SILENCE": 6, "HANDOVER_LOG_LEVEL": "info"}
    with django_db_blocker.unblock(), Cluster(**servers.common, **settings, HANDOVER_LOG_FORMAT="json") as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster, tables):
    running_cluster.mend()
    yield running_cluster
    assert '"level": "error"' not in running_cluster.logs and "Traceback" not in running_cluster.logs


@pytest.fixture
def cast(cluster):
    with Cast(cluster.webs[0], permissions=["script", "desktop"]) as cast:
        yield cast

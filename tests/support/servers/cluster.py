"""Web processes and hosts on one PostgreSQL and one Redis."""

import copy
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.cast import NO_TLS
from tests.support.servers.engines import Redis
from tests.support.servers.server import Server, free_port

TOKEN = "0123456789abcdef" * 2


class Cluster:
    def __init__(self, webs=2, hosts=2, **settings):
        from handover.models import Machine

        Machine.objects.all().delete()
        self.redis = Redis().__enter__()
        self._settings = settings | {"HANDOVER_HOST_TOKEN": TOKEN}
        self._host_ports, self._web_ports = ([free_port() for _ in range(count)] for count in (hosts, webs))
        self.addresses = [f"ws://127.0.0.1:{port}" for port in self._host_ports]
        self.web_settings = self._settings | {"REDIS_URL": self.redis.url, "HANDOVER_HOSTS": ",".join(self.addresses)}
        self._folders = [tempfile.mkdtemp(dir=os.environ["HANDOVER_DATA_DIR"]) for _ in range(hosts)]
        self.hosts, self.webs = [None] * hosts, [None] * webs
        self.mend()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        for each in (*self.hosts, *self.webs):
            each.stop()
        self.redis.__exit__()

    def mend(self):
        """Start whichever is not running."""

        def host(number):
            # Nothing listens at this database's address, so a host that used it would fail.
            own = {
                "HANDOVER_DATA_DIR": self._folders[number],
                "DATABASE_URL": f"postgresql://127.0.0.1:{free_port()}/none",
            }
            self.hosts[number] = Server(self._host_ports[number], command="host", **self._settings | own)

        def web(number):
            self.webs[number] = Server(self._web_ports[number], **self.web_settings)

        for start, processes in ((host, self.hosts), (web, self.webs)):
            with ThreadPoolExecutor() as pool:
                list(pool.map(start, [n for n, each in enumerate(processes) if not (each and each.running)]))

    def host_of(self, space):
        return self.hosts[self.addresses.index(space.agent.row.spaces.get(pk=space.id).host)]

    @property
    def logs(self):
        return "".join(each.log for each in (*self.webs, *self.hosts))


def via(server, caller):
    """The same person or agent, at another web process."""
    other = copy.copy(caller)
    other.server = server
    other.http = httpx.Client(base_url=f"{server.url}/api/v1", headers=caller.headers, timeout=70, verify=NO_TLS)
    return other

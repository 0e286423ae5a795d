"""Several processes on PostgreSQL and Redis: Done's latency, and 5,000 waiting agents."""

import contextlib
import resource

import psutil
from django.core.management import call_command
from django.db import connection, transaction

from agents import tokens
from bench.handback import by_both
from bench.support import crowd, pages
from bench.support.common import median, p95, serving, table, target, targets, until_quiet
from handover.actions.teams import teams
from tests import environment
from tests.support.cast import Cast, Space
from tests.support.servers.cluster import Cluster, via
from tests.support.servers.engines import Postgres
from tests.support.sites.site import Site

CROWD = 5000


def ready(cast: Cast, site: Site) -> Space:
    space = cast.open_space()
    space.visit(site.page(pages.login()))
    until_quiet()
    return space


def footprint(cluster: Cluster) -> list[float]:
    processes = [psutil.Process(web.process.pid) for web in cluster.webs]
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'")
        connections = cursor.fetchone()[0]
    return [
        sum(each.memory_info().rss for each in processes) / 1e6,
        sum(each.num_threads() for each in processes),
        connections,
    ]


def run() -> None:
    resource.setrlimit(resource.RLIMIT_NOFILE, (CROWD + 1000, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    results = {}
    with Postgres(environment.POSTGRES_PORT), Site.running() as site:
        call_command("migrate", verbosity=0)
        with serving(site) as server, Cast(server) as cast:
            results["One machine's shape"] = by_both(ready(cast, site))
        with Cluster(hosts=1, HANDOVER_ALLOW_PRIVATE=site.allow_private) as cluster, Cast(cluster.webs[0]) as cast:
            cast.owner = via(cluster.webs[1], cast.owner)
            results["Three processes"] = by_both(space := ready(cast, site))
            with transaction.atomic():
                keys = [tokens.issue(teams.add_agent(actor=None, team=cast.team, name=str(n))) for n in range(CROWD)]
            before = footprint(cluster)
            with contextlib.ExitStack() as stack:
                for number, web in enumerate(cluster.webs):
                    stack.enter_context(crowd.on_websockets(web, keys[number::2]))
                results[f"Three, with {CROWD:,} waiting"] = by_both(space)
                cost = [now - then for now, then in zip(footprint(cluster), before, strict=True)]
    rows = [[name, way, median(times), p95(times)] for name, ways in results.items() for way, times in ways.items()]
    table("Done to the agent knowing, on PostgreSQL", ["", "The agent waits by", "Median ms", "95th ms"], rows)
    table(f"What {CROWD:,} waiting agents add to two web processes", ["MB", "Threads", "Database connections"], [cost])
    one, three, _ = results.values()
    targets(*(target(f"{way}, three processes / one", median(three[way]) / median(one[way]), 2) for way in one))

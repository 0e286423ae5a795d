"""Hand-offs while web processes, hosts, Redis and PostgreSQL are killed."""

import contextlib

from django.db import connection

from tests.support.servers.faults import Run


def test_nothing_is_lost_repeated_or_let_through(cluster, cast, site, postgres):
    def killing(victims, mend):
        @contextlib.contextmanager
        def fault(chance):
            chance.choice(victims).kill()
            yield
            mend()

        return fault

    faults = {"web": killing(cluster.webs, cluster.mend), "host": killing(cluster.hosts, cluster.mend)}
    faults |= {"redis": killing([cluster.redis], cluster.redis.start), "postgres": killing([postgres], postgres.start)}
    (run := Run(cluster.webs, cast, site)).go(faults)
    connection.close()
    connection.close_pool()
    run.check()

"""Whether this web process is ready for traffic."""

from django.db import connection

from handover.protocol.errors import Problem
from handover.spaces.hosts import Hosts


def require_healthy(hosts: Hosts) -> None:
    """A host that fails after it was first reached does not count: the pages must still report its lost spaces."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if not hosts.fleet.has_reached_one:
        raise Problem("host_unavailable", "No host has been reached yet.")

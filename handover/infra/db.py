"""Database work from async code."""

import asyncio
import errno
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import InterfaceError, OperationalError, connection

from handover.lib.disk_reserve import ReserveError
from handover.protocol.errors import Problem

P = ParamSpec("P")
T = TypeVar("T")

logger = logging.getLogger(__name__)

# Django's own bridge gives each request a thread for as long as it waits, and Channels' runs every
# socket's queries in one. These few threads, each with one connection, serve any number of waiters.
POOL = ThreadPoolExecutor(max_workers=6, thread_name_prefix="db")


async def db(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def run() -> T:
        try:
            return work(*args, **kwargs)
        except Exception as error:
            if problem := outage(error):
                connection.close()
                raise problem from None
            raise

    return await asyncio.get_running_loop().run_in_executor(POOL, run)


def outage(error: Exception) -> Problem | None:
    """Turn an error that comes from an outage, such as a full disk or a database that is down, into a refusal."""
    if type(error).__module__.partition(".")[0] in ("redis", "requests"):
        return Problem("unavailable", "A service that signing in needs cannot be reached.")
    if isinstance(error, ReserveError):
        return Problem("storage_full", ReserveError.CAUSE)
    database = isinstance(error, OperationalError | InterfaceError)
    if not database and not (isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)):
        return None
    cause = str(error).partition("\n")[0]
    logger.warning("Storage failed: %s", cause)
    if database and (pool := getattr(connection, "pool", None)):
        # After a database restart every pooled connection is dead. Drop them all, since the pool backs off after each
        # failure.
        pool.drain()
    if not database or "disk is full" in cause or "No space left" in cause:
        return Problem("storage_full", "The server's disk is full, so nothing was saved.")
    return Problem("unavailable", "The database cannot be reached.")

"""Database work from async code."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import ParamSpec, TypeVar

from django.db import DatabaseError, connection

P = ParamSpec("P")
T = TypeVar("T")

# Django's own bridge gives each request a thread for as long as it waits, and Channels' runs every
# socket's queries in one. These few threads, each with one connection, serve any number of waiters.
POOL = ThreadPoolExecutor(max_workers=6, thread_name_prefix="db")


async def db(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    def run() -> T:
        try:
            return work(*args, **kwargs)
        except DatabaseError:
            connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(POOL, run)

"""The worker's life: it picks up the tasks that it left unfinished, and then takes new ones, several at once."""

import argparse
import asyncio
import logging
import os
import signal
from functools import partial
from typing import Any

from pydantic_ai.exceptions import UserError
from pydantic_ai.models import Model, infer_model

from handover_client import ApiError, Async, AsyncClient, HandoverError, Task
from handover_client.tasks import LIVE
from handover_client.worker.job import Job
from handover_client.worker.journal import Entry, Journal

logger = logging.getLogger("handover_client")


def choose_model(name: str, base_url: str | None) -> Model:
    try:
        if base_url is None:
            return infer_model(name)
        # These take a second to load, which a worker with another provider need not pay.
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        provider = OpenAIProvider(base_url=base_url, api_key=os.environ.get("OPENAI_API_KEY", "none"))
        return OpenAIChatModel(name.removeprefix("openai:"), provider=provider)
    except (UserError, ImportError) as error:
        raise HandoverError(f"--model {name} cannot be used. {error}") from None


async def serve(options: argparse.Namespace) -> None:
    model, journal = choose_model(options.model, options.base_url), Journal(options.state)
    async with AsyncClient() as client:
        await client.tools()  # Fail now if the address or token is wrong, instead of when the first task comes.
        unfinished = await still_to_do(client, journal)
        logger.info("Waiting for tasks.")

        async def work() -> None:
            while True:
                task, entry = unfinished.pop(0) if unfinished else await take_next(client, journal)
                job = Job(client, task, entry, model, options)
                await client.tasks.carry_out(task, partial(until_stopped, job))
                entry.remove()
                if options.once:
                    return

        first, *others = (asyncio.create_task(work()) for _ in range(1 if options.once else options.at_once))
        loop = asyncio.get_running_loop()
        signal.signal(signal.SIGTERM, lambda *_: loop.call_soon_threadsafe(first.cancel))
        (await race(first, *others)).result()


async def take_next(client: AsyncClient, journal: Journal) -> tuple[Task[Async], Entry]:
    entry = journal.request()
    task = await client.tasks.next(key=entry.name)
    entry.begin(task.id)
    return task, entry


async def still_to_do(client: AsyncClient, journal: Journal) -> list[tuple[Task[Async], Entry]]:
    found: list[tuple[Task[Async], Entry]] = []
    for entry in journal.left_behind():
        try:
            task = await client.tasks.get(entry.name)
        except ApiError as error:
            if error.code != "not_found":
                raise
            entry.release()  # It is another agent's, or another server's.
            continue
        if task.data["status"] in LIVE:
            found.append((task, entry))
        else:
            entry.remove()
    return found


async def until_stopped(job: Job, task: Task[Async]) -> str | None:
    """Do the job, unless a person ends its task first."""
    logger.info("Took %s", task.url)
    working, ended = asyncio.create_task(job.run()), asyncio.create_task(task.wait())
    await race(working, ended)
    if working.cancelled():
        ended.result()  # Raise if the wait itself failed, so that this is not taken for the end of the task.
        logger.info("Stopped %s", task.url)
        return None
    return working.result()


async def race(*rivals: asyncio.Future[Any]) -> asyncio.Future[Any]:
    """Wait for the first of these to end. The others are cancelled, and have cleaned up by the time this returns."""
    try:
        return (await asyncio.wait(rivals, return_when=asyncio.FIRST_COMPLETED))[0].pop()
    finally:
        for each in rivals:
            each.cancel()
        await asyncio.gather(*rivals, return_exceptions=True)

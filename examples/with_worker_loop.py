"""Take a task that a person types: an address to open. Usage: with_worker_loop.py"""

import asyncio

from handover_client import Async, AsyncClient, Task


async def main() -> None:
    async with AsyncClient() as client:

        async def read_page(task: Task[Async]) -> str:
            [request, *_] = await task.messages()
            await task.progress("Opening the page")
            space = await client.spaces.use_or_create("portal", task=task.id)
            await space.navigate(request["text"])
            while "Password" in (page := await space.snapshot())["snapshot"]:
                hand_off = await space.hand_off("Please sign in", reason="auth")
                await hand_off.wait()
            return f"The page is called {page['title']}."

        await client.tasks.work(read_page, limit=1)


asyncio.run(main())

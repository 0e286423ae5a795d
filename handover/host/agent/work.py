"""What an agent has running in its browser: tool calls, commands and CDP clients. `space.py` stops and resumes them."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable

from handover.host.cdp_gateway.client import CdpClient
from handover.host.desktop.workspace_sync import WorkspaceSync
from handover.host.runtimes.desktop import Desktop
from handover.host.tools.memory import ToolMemory
from handover.host.tools.runner import run_tool
from handover.lib.background import BackgroundTasks, cancel
from handover.protocol.errors import Problem
from handover.protocol.host import Call, Json
from handover.protocol.tools.registry import find

MAX_CALLS_AT_ONCE = 16
MAX_CDP_CLIENTS = 8
WORKSPACE_SYNC_SECONDS = 1


class AgentsWork:
    def __init__(self, tools: ToolMemory, remove_file: Callable[[str], Awaitable[None]]) -> None:
        self._tools, self._browser = tools, tools.browser
        self._calls: set[asyncio.Task[Json]] = set()
        self._commands: set[asyncio.Task[Json]] = set()
        self._cdp_clients: set[CdpClient] = set()
        self._page_told: tuple[str, str | None] | None = None  # the address and title in the last result
        self._may_answer = asyncio.Event()  # The agent drives, or the space has ended.
        self._may_answer.set()
        self._syncing = BackgroundTasks()
        self._desktop = runtime if isinstance(runtime := self._browser.runtime, Desktop) else None
        if self._desktop:
            self._workspace_sync = WorkspaceSync(self._desktop.workspace, tools.files, remove_file)
            self._syncing.every(WORKSPACE_SYNC_SECONDS, self._workspace_sync.follow)

    def is_command(self, call: Call) -> bool:
        """A hold pauses a command instead of ending it, and its result waits for the hand-back."""
        return find(call.tool).outlasts_hold and self._desktop is not None

    async def _run_tool(self, call: Call) -> Json:
        if not call.continues_text:
            self._tools.watched.outline_told = self._tools.watched.outline
        result, before = await run_tool(self._tools, call), self._page_told
        if "url" in result:
            self._page_told = result["url"], result.get("title")
        return result | {"page_before": before} if call.notes_page_before else result

    async def run(self, call: Call) -> asyncio.Task[Json]:
        """Returns the call's task once that has ended, in whatever way."""
        if len(self._calls) >= MAX_CALLS_AT_ONCE:
            raise Problem("rate_limited", f"A space runs {MAX_CALLS_AT_ONCE} tool calls at once.")
        others = self._commands if self.is_command(call) else self._calls
        others.add(running := asyncio.create_task(self._run_tool(call)))
        running.add_done_callback(others.discard)
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            # A call that its caller has given up must not go on, or a click that waits could land much later.
            await cancel([running])
            if self._browser.playwright.may_act and not self._calls:
                await self._browser.playwright.let_go()
            raise
        if self.is_command(call):
            await self._workspace_sync.catch_up()
            while not self._may_answer.is_set():
                await self._may_answer.wait()
        return running

    @contextlib.asynccontextmanager
    async def attach(self, agent_drives: Callable[[], Awaitable[bool]]) -> AsyncIterator[CdpClient]:
        """`agent_drives` returns once no change of hands is under way."""
        if len(self._cdp_clients) >= MAX_CDP_CLIENTS:
            raise Problem("rate_limited", f"A space may have {MAX_CDP_CLIENTS} CDP connections.")
        client = CdpClient(self._browser, self._tools.files, self._tools.recorder)
        await client.open()
        try:
            may_drive = await agent_drives()
            self._cdp_clients.add(client)
            if not may_drive:
                client.lock()
                await client.hold()
            yield client
        finally:
            self._cdp_clients.discard(client)
            client.close()
            self._browser.device.permissions.apply()

    def lock(self) -> None:
        self._allow(False)
        self._may_answer.clear()
        for client in self._cdp_clients:
            client.lock()
        for call in self._calls:
            call.cancel()

    async def finish(self) -> None:
        """Wait for the cancelled calls to end, and for the replay's last pictures."""
        if self._calls:
            await asyncio.wait(self._calls)
        await self._tools.recorder.pause()

    async def undo(self) -> None:
        await self._browser.playwright.let_go()
        if self._desktop:
            await self._desktop.commands.pause()
        await asyncio.gather(*(client.hold() for client in self._cdp_clients))

    async def bring_up_to_date(self) -> None:
        self._tools.forget_refs()
        await asyncio.gather(*(client.resume() for client in self._cdp_clients))

    def unlock(self) -> None:
        self._allow(True)
        self._tools.recorder.resume()
        self._may_answer.set()
        for client in self._cdp_clients:
            client.unlock()
        if self._desktop:
            self._desktop.commands.resume()

    def end(self) -> None:
        self.lock()
        self._may_answer.set()
        for command in self._commands:
            command.cancel()

    async def close(self) -> None:
        await self._syncing.stop()
        if self._desktop:
            await asyncio.gather(*self._commands, return_exceptions=True)
            await self._workspace_sync.catch_up()

    def _allow(self, may_act: bool) -> None:
        self._browser.playwright.may_act = may_act
        self._browser.requests.record(may_act)
        self._tools.console.record(may_act)

"""`Hosts` is what a use case is handed in order to reach browsers. A web process has one."""

import asyncio
import dataclasses
import weakref

from django.db.models import Q

from handover import selectors
from handover.actions.logins import login_saving
from handover.actions.logins.login_versions import saving_spaces
from handover.actions.spaces import spaces
from handover.infra.db import db
from handover.lib.background import BackgroundTasks
from handover.models import Agent, File, Question, Space, Team
from handover.protocol.errors import Problem, ignoring_outages
from handover.protocol.host import PORTAL, Host, Internet, Policy
from handover.protocol.logins.merging import Run
from handover.spaces.fleet import Fleet
from handover.spaces.tool_call_log import ToolCallLog


class Hosts:
    def __init__(self, fleet: Fleet, internet: Internet) -> None:
        self.fleet = fleet
        self.internet = internet
        self.tool_calls = ToolCallLog()
        self.checks = BackgroundTasks()  # of saved logins
        self.sign_ins = BackgroundTasks()  # with stored credentials
        self._saves_and_closes = BackgroundTasks()  # These run to their end, even if whoever asked has gone.
        self._closing: dict[tuple[str, str], asyncio.Task[None]] = {}
        self._locks: weakref.WeakValueDictionary[object, asyncio.Lock] = weakref.WeakValueDictionary()

    def of(self, space: Space) -> Host:
        return self.fleet[space.host]

    def lock(self, name: object) -> asyncio.Lock:
        return self._locks.setdefault(name, asyncio.Lock())

    async def policy(self, agent: Agent) -> Policy:
        """The network and approval rules for this agent's spaces and requests."""

        def read() -> Policy:
            # The team is read first, so that the rules are never older than the version says.
            policy = Team.objects.get(pk=agent.team_id).policy
            approvals = tuple(selectors.approval_rules(agent).values_list("text", flat=True))
            replay = Agent.objects.filter(pk=agent.pk, replay=True).exists()
            return dataclasses.replace(policy, approvals=approvals, replay=replay)

        policy = await db(read)
        if agent.is_demo:
            return dataclasses.replace(policy, is_demo=True, approvals=(*policy.approvals, f"POST {PORTAL}/pay"))
        return policy

    async def pass_on_decision(self, question: Question) -> None:
        """If an ended question has a paused request, have its host send or fail that. A repeat changes nothing."""
        if question.kind == Question.Kind.APPROVAL and not question.pending:
            space = await db(Space.objects.filter(questions_about__ruled_request=question.pk).first)
            with ignoring_outages():  # The reconciler tells a host that is away when it is back.
                if space and space.is_open:
                    await self.of(space).decide(space.id, question.id, question.is_approved)

    async def wait_for_host(self, space: Space) -> bool:
        """Tell the space's host who drives it now, or that it has ended, and wait until the host has complied.

        Returns False if the host could not, in which case the space is now recorded as lost. If the host cannot be
        reached and the agent is to drive, this raises: an agent must not hear that it has control before it does.
        """
        try:
            await (self.of(space).move(space.lease) if space.is_open else self.of(space).end(space.id))
        except Problem as problem:
            if problem.code == "space_lost":
                await db(spaces.lose_space, space=space, why=problem.cause)
                return False
            if space.agent_drives:
                raise
        return True

    async def wait_for_host_or_close(self, space: Space) -> None:
        """Wait until an open space's host has complied, or an ended space's login is saved and its browser gone."""
        await (self.wait_for_host(space) if space.is_open else asyncio.wait([self.close(space.host, space.id)]))

    async def wait_for_saves_and_closes(self) -> None:
        await asyncio.shield(self._saves_and_closes.finish())

    def save_login(self, space: Space, *, thorough: bool) -> asyncio.Task[None]:
        """Start saving what has changed in the space's login. `Host.read_login` says what `thorough` adds."""
        return self._saves_and_closes.start(self._save_login(space.id, thorough))

    async def save_logins(self, which: Q) -> None:
        """Wait until what these spaces have changed is saved, also if one has ended or another process had begun.

        A save that fails says so on its profile's card, and is tried again by the reconciler.
        """
        if found := await db(lambda: list(saving_spaces().filter(which))):
            await asyncio.wait([self.save_login(space, thorough=False) for space in found])

    def is_saving(self, space: Space) -> bool:
        return self.lock(space.id).locked()

    async def give_file(self, file: File) -> None:
        with await asyncio.to_thread(file.content.open, "rb") as content:
            space = file.space
            await self.of(space).give_file(space.id, file.id, file.name, content, space.hold.seal_epoch, file.charset)

    def close(self, host: str, space_id: str) -> asyncio.Task[None]:
        """Start closing a browser on that host, unless that is under way. Its login is saved first."""
        if (key := (host, space_id)) not in self._closing:
            self._closing[key] = self._saves_and_closes.start(self._close(host, space_id))
            self._closing[key].add_done_callback(lambda _: self._closing.pop(key))
        return self._closing[key]

    async def _close(self, host: str, space_id: str) -> None:
        await self.fleet[host].end(space_id)
        try:
            if await db(Space.objects.filter(pk=space_id, host=host).exists):
                await self._save_login(space_id, thorough=True)
        except Problem as problem:
            if problem.kind.retry_after:
                raise  # The browser stays, so that the reconciler's next round can still save its login.
        await db(login_saving.note_last_save, space_id=space_id, host=host)
        await self.fleet[host].close(space_id)

    async def _save_login(self, space_id: str, thorough: bool) -> None:
        async with self.lock(space_id):
            if (space := await db(saving_spaces().filter(pk=space_id).first)) is None:
                return
            try:
                # A save is always thorough after a person's turn, and after the end.
                await self._merge_login(space, thorough or space.login_revision < 0 or not space.is_open)
            except Problem as problem:
                await db(
                    login_saving.record_failure, space=space, why=f"Could not save the latest changes. {problem.cause}"
                )
                if problem.kind.retry_after:
                    raise

    async def _merge_login(self, space: Space, thorough: bool) -> None:
        host = self.of(space)
        if (read := await host.read_login(space.id, thorough)) is None:
            return
        run, parts = Run.from_json(read), {}
        for digest in await db(login_saving.lacking_parts, profile_id=space.profile_id or "", run=run):
            if (part := await host.read_login_part(space.id, digest)) is not None:
                parts[digest] = part
        encrypted = await asyncio.to_thread(login_saving.encrypted_parts, parts) if parts else {}
        await db(login_saving.save_run, space=space, run=run, parts=encrypted)

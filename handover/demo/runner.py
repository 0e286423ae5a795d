"""Starts the demo agent whenever a person queues a task for it."""

import asyncio
import contextlib
from collections.abc import Callable

import httpx
from django.conf import settings
from django.db import transaction

from handover import rights
from handover.actions.tasks import tasks, transcript
from handover.actions.teams import teams
from handover.demo import agent as script
from handover.infra import events
from handover.infra.db import db
from handover.lib.background import BackgroundTasks, keeps_running
from handover.models import Agent, Conversation, Task, Team, User
from handover.models.agents import ANY_QUEUE
from handover.protocol.errors import Problem
from handover.protocol.host import PORTAL


@transaction.atomic
def start_demo(*, user: User) -> Conversation:
    membership = user.memberships.filter(role__in=rights.WORKERS).first()
    if membership is None:
        raise Problem("forbidden", "Only a team's admin or operator may run the demo.")
    team = Team.objects.select_for_update(no_key=True).get(pk=membership.team_id)
    agent = team.agents.filter(is_demo=True, revoked_at=None).first()
    agent = agent or teams.add_agent(actor=user, team=team, name="Demo agent", is_demo=True)
    if under_way := agent.tasks.filter(owner=user, title=script.REQUEST, ended_at=None).first():
        return under_way.conversation
    return transcript.start_conversation(user=user, agent=agent, text=script.REQUEST)


class Demo:
    def __init__(self, url: str, issue_token: Callable[[Agent], str]) -> None:
        self._url = url
        self._issue_token = issue_token
        self._clients: dict[str, httpx.AsyncClient] = {}
        self._background = BackgroundTasks()
        self._cleanup = contextlib.AsyncExitStack()

    async def start(self) -> None:
        """A run's script lives in one web process. With several, nothing tells whether that one is still there."""
        under_way = Task.objects.filter(agent__is_demo=True, ended_at=None).exclude(status=Task.Status.QUEUED)
        for task in await db(lambda: list(under_way.select_related("agent"))):
            if settings.SEVERAL_WEB_PROCESSES:
                await db(tasks.cancel_task, actor=None, task=task)
            else:
                self._run(await self._client(task.agent), {"id": task.id, "title": task.title})
        self._background.start(self._watch())

    async def stop(self) -> None:
        await self._background.stop()
        await self._cleanup.aclose()

    @keeps_running
    async def _watch(self) -> None:
        wakeup = events.Wakeup()
        queued = Agent.objects.filter(is_demo=True, tasks__status=Task.Status.QUEUED, tasks__ended_at=None).distinct()
        with events.listening(wakeup, ANY_QUEUE):
            while True:
                with contextlib.suppress(httpx.HTTPError, Problem):
                    for agent in await db(lambda: list(queued.all())):
                        api = await self._client(agent)
                        while (taken := await api.post("/tasks/next")).status_code == 200:
                            self._run(api, taken.json())
                await wakeup.wait()

    def _run(self, api: httpx.AsyncClient, task: script.Json) -> None:
        self._background.start(script.run(api, task, f"http://{PORTAL}/"))

    async def _client(self, agent: Agent) -> httpx.AsyncClient:
        if agent.id not in self._clients:
            headers = {"Authorization": f"Bearer {await db(self._issue_token, agent)}"}
            client = await asyncio.to_thread(
                httpx.AsyncClient, base_url=f"{self._url}/api/v1", headers=headers, timeout=None, trust_env=False
            )
            self._clients[agent.id] = await self._cleanup.enter_async_context(client)
        return self._clients[agent.id]

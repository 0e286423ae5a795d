"""Tasks, and what an agent says in them."""

from django.http import HttpResponse
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents.api import bodies, paging
from agents.api.endpoint import Answer, Endpoint, Json
from agents.api.schema import operation, page_of
from handover import selectors, shapes
from handover.actions import tasks, transcript, work
from handover.errors import invalid
from handover.hosting import gate
from handover.models import Message, Task
from handover.models.agents import queue_topic
from handover.web.responses import json_response


class TaskEndpoint(Endpoint):
    def task(self, id: str) -> Task:
        return selectors.one(selectors.agent_tasks(self.agent), id)


class Tasks(TaskEndpoint):
    all_in_the_database = True

    @operation("list_tasks", page_of(shapes.TaskSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """This agent's tasks, newest first."""
        return paging.page(self, selectors.agent_tasks(self.agent), shapes.task, newest_first=True)

    @operation("create_task", {201: shapes.TaskSerializer}, body=bodies.NewTask)
    def post(self, request: Request) -> Answer:
        """Start a task, in a new conversation unless you name one or a parent."""
        body, agent = self.body(bodies.NewTask), self.agent
        owner, parent, conversation = body.get("owner"), body.get("parent"), body.get("conversation")
        task = tasks.create_task(
            agent=agent,
            title=body["title"],
            owner=selectors.teammate(agent.team_id, owner, field="owner") if owner else None,
            parent=self.task(parent) if parent else None,
            conversation=selectors.one(agent.conversations.all(), conversation) if conversation else None,
            read_limit=body.get("read_limit"),
        )
        return json_response(shapes.task(task), 201)


class NextTask(TaskEndpoint):
    @operation("take_next_task", {200: shapes.TaskSerializer, 204: None}, query=bodies.Wait)
    async def post(self, request: Request) -> HttpResponse:
        """Take the oldest task that a person queued for this agent. Its first message says what they want."""

        def take() -> Json | None:
            task = tasks.take_next_task(agent=self.agent)
            return shapes.task(task) if task else None

        task = await self.wait(self.query(bodies.Wait)["wait"], queue_topic(self.agent.id), take, bool)
        return json_response(task) if task else HttpResponse(status=204)


class OneTask(TaskEndpoint):
    @operation("get_task", shapes.TaskSerializer, query=bodies.Wait)
    async def get(self, request: Request, id: str) -> HttpResponse:
        """A task. `wait` waits while it has not ended."""
        seconds = self.query(bodies.Wait)["wait"]
        task = await self.wait(seconds, id, lambda: shapes.task(self.task(id)), lambda t: t["status"] not in Task.LIVE)
        return json_response(task)


class Messages(TaskEndpoint):
    all_in_the_database = True

    @operation("list_messages", page_of(shapes.MessageSerializer), query=bodies.MessagesQuery)
    async def get(self, request: Request, id: str) -> HttpResponse:
        """A task's messages, oldest first. `wait` waits until there is one, or the task has ended."""
        query = self.query(bodies.MessagesQuery)

        def read() -> tuple[list[Json], bool]:
            task = self.task(id)
            rows = task.messages.select_related("author", "conversation__agent").order_by("position")
            if after := query.get("after"):
                last = Message.objects.filter(conversation=task.conversation_id, pk=after).first()
                if last is None:
                    raise invalid("after", "Give the id of a message in this conversation")
                rows = rows.filter(position__gt=last.position)
            return [shapes.message(row) for row in rows[: query["limit"] + 1]], task.ended

        found, _ = await self.wait(query["wait"], id, read, any)
        shown = found[: query["limit"]]
        following = paging.link(self, after=shown[-1]["id"], limit=query["limit"]) if found != shown else None
        return json_response({"results": shown, "next": following})

    @operation("post_message", {201: shapes.MessageSerializer}, body=bodies.NewMessage)
    def post(self, request: Request, id: str) -> Answer:
        """Say something to the team. It is saved in the transcript."""
        message = transcript.post_agent_message(task=self.task(id), text=self.body(bodies.NewMessage)["text"])
        return json_response(shapes.message(message), 201)


class Progress(TaskEndpoint):
    all_in_the_database = True

    @operation("report_progress", shapes.TaskSerializer, body=bodies.Progress)
    def post(self, request: Request, id: str) -> Answer:
        """Replace the status line. It is never in the transcript."""
        return json_response(shapes.task(tasks.report_progress(task=self.task(id), **self.body(bodies.Progress))))


class ToolCalls(TaskEndpoint):
    all_in_the_database = True

    @operation("record_tool_call", {201: shapes.ToolCallSerializer}, body=bodies.OwnToolCall)
    def post(self, request: Request, id: str) -> Answer:
        """Record a tool that you ran yourself: its name and status, and nothing else."""
        call = work.record_own_tool_call(task=self.task(id), **self.body(bodies.OwnToolCall))
        return json_response(shapes.tool_call(call), 201)


FETCHED = inline_serializer(
    "Fetched",
    {
        "url": serializers.CharField(help_text="After redirects."),
        "status": serializers.IntegerField(),
        "text": serializers.CharField(allow_blank=True),
        "truncated": serializers.BooleanField(),
    },
)


class Fetch(TaskEndpoint):
    replays = False

    @operation("fetch", FETCHED, body=bodies.Fetch)
    def post(self, request: Request, id: str) -> Answer:
        """Read a public page's text, without any space's cookies. It works while a person holds a space."""
        task, url = self.task(id), self.body(bodies.Fetch)["url"]

        async def fetch() -> HttpResponse:
            return json_response(await gate.fetch(agent=self.agent, task=task, url=url))

        return fetch()


class Finish(TaskEndpoint):
    all_in_the_database = True

    @operation("finish_task", shapes.TaskSerializer, body=bodies.Finish)
    def post(self, request: Request, id: str) -> Answer:
        """End a task. This cancels its live children, and closes the spaces that the agent owns in them."""
        return json_response(shapes.task(tasks.finish_task(task=self.task(id), **self.body(bodies.Finish))))

"""Tasks, and what an agent says in them."""

from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from handover.serializers import MessageSerializer, TaskSerializer, ToolCallSerializer
from handover.usecases.spaces import tools
from handover.usecases.tasks import tasks


class Tasks(Endpoint):
    commits_with_its_key = True

    @operation("list_tasks", page_of(TaskSerializer), query=bodies.Page)
    def get(self, request: Request) -> Answer:
        """This agent's tasks, newest first."""
        return self.reply_with_page(tasks.list_tasks(self.caller, **self.query(bodies.Page)))

    @operation("create_task", {201: TaskSerializer}, body=bodies.NewTask)
    def post(self, request: Request) -> Answer:
        """Start a task, in a new conversation unless you name one or a parent."""
        return self.reply(tasks.create_task(self.caller, **self.body(bodies.NewTask)), 201)


class NextTask(Endpoint):
    commits_with_its_key = True

    @operation("take_next_task", {200: TaskSerializer, 204: None}, query=bodies.Wait)
    def post(self, request: Request) -> Answer:
        """Take the oldest task that a person queued for this agent. Its first message says what they want."""
        return self.reply(tasks.take_next_task(self.caller, **self.query(bodies.Wait)))


class OneTask(Endpoint):
    @operation("get_task", TaskSerializer, query=bodies.Wait)
    def get(self, request: Request, id: str) -> Answer:
        """A task. `wait` waits while it has not ended."""
        return self.reply(tasks.get_task(self.caller, id, **self.query(bodies.Wait)))


class Messages(Endpoint):
    commits_with_its_key = True

    @operation("list_messages", page_of(MessageSerializer), query=bodies.MessagesQuery)
    def get(self, request: Request, id: str) -> Answer:
        """A task's messages, oldest first. `wait` waits until there is one, or the task has ended."""
        return self.reply_with_page(tasks.list_messages(self.caller, id, **self.query(bodies.MessagesQuery)))

    @operation("post_message", {201: MessageSerializer}, body=bodies.NewMessage)
    def post(self, request: Request, id: str) -> Answer:
        """Say something to the team. It is saved in the transcript."""
        return self.reply(tasks.post_message(self.caller, self.task(id), **self.body(bodies.NewMessage)), 201)


class Progress(Endpoint):
    commits_with_its_key = True

    @operation("report_progress", TaskSerializer, body=bodies.Progress)
    def post(self, request: Request, id: str) -> Answer:
        """Replace the status line. It is never in the transcript."""
        return self.reply(tasks.report_progress(self.caller, self.task(id), **self.body(bodies.Progress)))


class ToolCalls(Endpoint):
    commits_with_its_key = True

    @operation("record_tool_call", {201: ToolCallSerializer}, body=bodies.OwnToolCall)
    def post(self, request: Request, id: str) -> Answer:
        """Record a tool that you ran yourself: its name and status, and nothing else."""
        return self.reply(tasks.record_tool_call(self.caller, self.task(id), **self.body(bodies.OwnToolCall)), 201)


FETCHED = inline_serializer(
    "Fetched",
    {
        "url": serializers.CharField(help_text="After redirects."),
        "status": serializers.IntegerField(),
        "text": serializers.CharField(allow_blank=True),
        "truncated": serializers.BooleanField(),
    },
)


class Fetch(Endpoint):
    replays = False

    @operation("fetch", FETCHED, body=bodies.Fetch)
    def post(self, request: Request, id: str) -> Answer:
        """Read a public page's text, without any space's cookies. It works while a person holds a space."""
        return self.reply(tools.fetch(self.caller, self.task(id), **self.body(bodies.Fetch)))


class Finish(Endpoint):
    commits_with_its_key = True

    @operation("finish_task", TaskSerializer, body=bodies.Finish)
    def post(self, request: Request, id: str) -> Answer:
        """End a task. This cancels its live children, and closes the spaces that the agent owns in them."""
        return self.reply(tasks.finish_task(self.caller, self.task(id), **self.body(bodies.Finish)))

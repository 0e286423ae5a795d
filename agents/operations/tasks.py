"""Tasks, what an agent says in them, and their recorded steps."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes

from agents.bodies import Finish, MessagesQuery, NewMessage, NewTask, OwnToolCall, Page, Progress, Wait
from agents.operations import for_models
from agents.operations.declaring import EITHER, Mcp, get, page_of, post
from handover.serializers import MessageSerializer, ReplayStepSerializer, TaskSerializer, ToolCallSerializer
from handover.usecases.caller import AgentCaller, PersonCaller
from handover.usecases.spaces import replays
from handover.usecases.tasks import tasks

PROGRESS = Mcp(about="Show the team a few words on what you are doing now.")
NEXT, STEPS = Mcp(then=for_models.taken), Mcp(group="debugging")


async def get_step_picture(caller: AgentCaller | PersonCaller, id: str) -> HttpResponse:
    """The page at a step, with its secrets covered."""
    return HttpResponse(await replays.picture_of_step(viewer=caller.actor, id=id), content_type="image/webp")


OPERATIONS = [
    get("tasks", tasks.list_tasks, page_of(TaskSerializer), Page),
    post("tasks", tasks.create_task, {201: TaskSerializer}, NewTask, commits=True, mcp=Mcp()),
    post("tasks/next", tasks.take_next_task, {200: TaskSerializer, 204: None}, query=Wait, commits=True, mcp=NEXT),
    get("tasks/{task}", tasks.get_task, TaskSerializer, Wait, mcp=Mcp()),
    get("tasks/{task}/messages", tasks.list_messages, page_of(MessageSerializer), MessagesQuery, mcp=Mcp()),
    post("tasks/{task}/messages", tasks.post_message, {201: MessageSerializer}, NewMessage, commits=True, mcp=Mcp()),
    post("tasks/{task}/progress", tasks.report_progress, TaskSerializer, Progress, commits=True, mcp=PROGRESS),
    post("tasks/{task}/tool-calls", tasks.record_tool_call, {201: ToolCallSerializer}, OwnToolCall, commits=True),
    post("tasks/{task}/finish", tasks.finish_task, TaskSerializer, Finish, commits=True, mcp=Mcp(destroys=True)),
    get("tasks/{task}/steps", replays.list_steps, page_of(ReplayStepSerializer), Page, callers=EITHER, mcp=STEPS),
    get(
        "steps/{id}/picture", get_step_picture, {(200, "image/webp"): OpenApiTypes.BINARY}, callers=EITHER, tag="tasks"
    ),
]

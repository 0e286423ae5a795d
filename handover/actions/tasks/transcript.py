"""Messages between people and an agent."""

import textwrap

from django.db import transaction
from django.db.models import Max

from handover import rights, serializers
from handover.actions.base import audit, lock_conversation, lock_task, require_live, tell_agent
from handover.infra import events
from handover.models import Agent, Conversation, Message, Task, User
from handover.models.agents import ANY_QUEUE, queue_topic
from handover.protocol import limits
from handover.protocol.errors import Problem


def append(task: Task, author: User | None, text: str, *, unread: bool = False) -> Message:
    """Add a message, by the agent if `author` is None. The caller holds the conversation's lock."""
    last = Message.objects.filter(conversation=task.conversation_id).aggregate(last=Max("position"))["last"]
    events.publish(task.id, task.conversation_id)
    return task.messages.create(
        conversation_id=task.conversation_id, position=(last or 0) + 1, author=author, text=text, unread=unread
    )


def post_agent_message(*, task: Task, text: str) -> Message:
    with lock_task(task) as task:
        require_live(task)
        return append(task, None, text)


def composer_is_locked(conversation: Conversation) -> bool:
    """Messages are off while a person has or is offered a page, so that a password cannot land in the chat."""
    asking = conversation.questions.filter(ended_at=None).exclude(space=None)
    return asking.exists() or conversation.spaces.exclude(holder=None).exists()


def post_person_message(*, user: User, conversation: Conversation, text: str) -> Message:
    """Send to the conversation's live root task. If there is none, queue a new task that this person owns."""
    rights.require_role(user, conversation.team_id, *rights.WORKERS)
    agent = conversation.agent
    if agent.revoked_at:
        raise Problem("forbidden", f"{agent} has been revoked, and takes no more messages.")
    with lock_conversation(conversation.id):
        if composer_is_locked(conversation):
            raise Problem("question_pending", "Messages are off while a person has, or is asked to take, the page.")
        if task := conversation.tasks.filter(depth=0, ended_at=None).order_by("created_at").last():
            message = append(task, user, text, unread=True)
            tell_agent(agent.id, {"type": "message", "task": task.id, "message": serializers.message(message)})
            return message
        message = append(new_queued_task(conversation, user, text), user, text)
        announce_queued(message)
        return message


def new_queued_task(conversation: Conversation, owner: User | None, text: str) -> Task:
    return conversation.tasks.create(
        agent_id=conversation.agent_id, owner=owner, title=title_of(text), status=Task.Status.QUEUED
    )


def announce_queued(first: Message, **detail: bool) -> None:
    task = first.task
    audit("task.queued", first.author, task, **detail)
    tell_agent(task.agent_id, {"type": "task_queued", "task": task.id, "message": serializers.message(first)})
    events.publish(queue_topic(task.agent_id), ANY_QUEUE)


def mark_read(*, ids: list[str]) -> None:
    """These follow-ups have been given to their agent, in a list of messages or over its socket."""
    if ids:
        Message.objects.filter(pk__in=ids, unread=True).update(unread=False)


def queue_unread(finished: Task) -> None:
    """Move the follow-ups that the agent never read to a new task. The caller holds the conversation's lock."""
    if (first := finished.messages.filter(unread=True).order_by("position").first()) is None:
        return
    first.task, first.unread = new_queued_task(finished.conversation, first.author, first.text), False
    first.save(update_fields=["task", "unread"])
    finished.messages.filter(unread=True).update(task=first.task)
    announce_queued(first, was_follow_up=True)


@transaction.atomic
def start_conversation(*, user: User, agent: Agent, text: str) -> Conversation:
    conversation = Conversation.objects.create(team_id=agent.team_id, agent=agent, title=title_of(text))
    post_person_message(user=user, conversation=conversation, text=text)
    return conversation


def title_of(text: str) -> str:
    line = text.strip().splitlines()[0]
    short = textwrap.shorten(line, limits.TITLE, placeholder="…")
    return short if short != "…" else line[: limits.TITLE]

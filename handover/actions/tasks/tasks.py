"""Starting and ending tasks."""

from django.db import transaction
from django.utils import timezone

from handover import rights, selectors, serializers
from handover.actions import transitions
from handover.actions.base import Actor, audit, lock_conversation, lock_task, require_live, tell_agent
from handover.actions.notices import notices
from handover.actions.questions import questions
from handover.actions.tasks.transcript import append, queue_unread
from handover.infra import events
from handover.models import Agent, Conversation, Question, Space, Task, User
from handover.protocol import limits
from handover.protocol.control import Ending, Event, State
from handover.protocol.errors import Problem, invalid


@transaction.atomic
def create_task(
    *,
    agent: Agent,
    title: str,
    owner: User | None = None,
    parent: Task | None = None,
    conversation: Conversation | None = None,
    read_limit: int | None = None,
    made_for_a_space: bool = False,
) -> Task:
    if parent and conversation and parent.conversation_id != conversation.id:
        raise invalid("conversation", "A child task lives in its parent's conversation. Leave this out")
    conversation = parent.conversation if parent else conversation
    conversation = conversation or Conversation.objects.create(team_id=agent.team_id, agent=agent, title=title)
    task = Task(id=Task.new_id(), agent=agent, conversation=conversation, title=title, owner=owner)
    task.read_limit, task.made_for_a_space = read_limit, made_for_a_space
    with lock_conversation(conversation.id):
        if parent:
            parent.refresh_from_db()
            require_live(parent)
            if parent.depth >= limits.TASK_DEPTH:
                raise invalid("parent", f"Tasks nest at most {limits.TASK_DEPTH} deep")
            task.parent, task.depth, task.budgets = parent, parent.depth + 1, parent.budgets
            task.owner = owner or parent.owner
        if read_limit is not None:
            task.budgets = [*task.budgets, task.id]
        task.save(force_insert=True)
        audit("task.created", agent, task)
    return task


def take_next_task(*, agent: Agent) -> Task | None:
    queued = selectors.queued_tasks(agent)
    while task := queued.order_by("created_at").first():
        with lock_conversation(task.conversation_id):
            if queued.filter(pk=task.pk).update(status=Task.Status.RUNNING):
                task.status = Task.Status.RUNNING
                audit("task.started", agent, task)
                return task
    return None


def report_progress(*, task: Task, text: str) -> Task:
    with transaction.atomic():
        if not Task.objects.filter(pk=task.pk, ended_at=None).update(progress=text):
            task.refresh_from_db()
            require_live(task)
        events.publish(task.conversation_id, progress=text, task=task.id)
    task.progress = text
    return task


def finish_task(*, task: Task, status: str, result: str = "") -> Task:
    with lock_task(task) as task:
        require_live(task)
        if question := pending_below(task):
            raise Problem(
                "question_pending",
                "A question is pending in this task or below it. Wait, or withdraw it (a hand-off by take-over).",
                question=serializers.question(question),
            )
        if result:
            append(task, None, result)
        end_tree(task, status, task.agent, result)
    return task


def stop_task(*, user: User, task: Task) -> None:
    with lock_task(task) as task:
        if not rights.may_stop(user, selectors.role(user, task.agent.team_id), task.owner_id):
            raise Problem("forbidden", "Only the task's owner or a team admin may stop it.")
        if task.status != Task.Status.CANCELLED:
            require_live(task)
            end_tree(task, Task.Status.CANCELLED, user)


def cancel_task(*, actor: Actor, task: Task) -> bool:
    """Cancel a task as an admin or as the server itself. Returns False if it had ended already."""
    rights.require_admin(actor, task.agent.team_id)
    with lock_task(task) as task:
        if was_live := not task.ended:
            end_tree(task, Task.Status.CANCELLED, actor)
    return was_live


def live_tree(task: Task) -> list[Task]:
    """The task, then its live descendants. An ended task has no live children, so the search can stop at one."""
    tree = level = [task]
    while level := list(Task.objects.filter(parent__in=level, ended_at=None)):
        tree = tree + level
    return tree


def pending_below(task: Task) -> Question | None:
    return Question.objects.filter(task__in=live_tree(task), status=Question.Status.PENDING).first()


def end_tree(task: Task, status: str, actor: Actor, result: str = "") -> None:
    """End a task, and cancel its descendants, questions and agent-owned spaces. The caller holds the lock."""
    tree = live_tree(task)
    for each in tree:
        each.status, each.ended_at = status if each is task else Task.Status.CANCELLED, timezone.now()
        each.progress = ""
        each.save(update_fields=["status", "ended_at", "progress"])
    for space in Space.objects.filter(task__in=tree, state=State.OPEN).select_related("task"):
        why = "Its task was cancelled." if space.task.status == Task.Status.CANCELLED else "Its task ended."
        transitions.apply(space, Event.CANCEL, actor, space.pending_question(), why=why)
    for question in Question.objects.filter(task__in=tree, ended_at=None, space=None):
        questions.end_and_tell(question, Ending.CANCELLED, actor)
    for each in tree:
        audit(f"task.{each.status}", actor, each)
        notices.announce_finished(each, result if each is task else "")
        if each.status == Task.Status.CANCELLED:
            tell_agent(each.agent_id, {"type": "task_cancelled", "task": each.id})
    if status != Task.Status.CANCELLED:
        queue_unread(task)


def end_if_no_spaces_left(task: Task, status: str, actor: Actor) -> None:
    """A task that was made for a space ends when the agent has no space left in it."""
    in_use = task.spaces.filter(state=State.OPEN).exclude(ownership="user")
    if task.made_for_a_space and not task.ended and not in_use.exists() and not pending_below(task):
        end_tree(task, status, actor)

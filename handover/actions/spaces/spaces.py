"""What an agent does with a space's control."""

import dataclasses

from django.db import transaction

from handover import rights
from handover.actions import transitions
from handover.actions.base import Actor, audit, lock_space, lock_task, require_live
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.actions.tasks import tasks
from handover.models import Agent, Conversation, Profile, Question, Space, Task, User
from handover.protocol.control import Ending, Event, NoChange, State, Transition
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.options import Options


def find_open_space(
    *, agent: Agent, name: str, task: Task | None, profile: str, kind: str, options: Json
) -> Space | None:
    """The open space of that name, if any. It is a conflict if its task, profile, kind or options are not as given."""
    space = agent.spaces.filter(name=name, state=State.OPEN).select_related("profile").first()
    if space:
        has = {"task": space.task_id, "profile": space.profile and space.profile.name, "kind": space.kind}
        for field, asked in {"task": task and task.id, "profile": profile, "kind": kind}.items():
            if asked and asked != has[field]:
                raise Problem("name_conflict", f"The open space {name!r} has another {field}.")
        if Options(**space.options | options) != Options(**space.options):
            raise Problem("name_conflict", f"The open space {name!r} has other options.")
    return space


@transaction.atomic
def record_space(
    *,
    id: str,
    agent: Agent,
    name: str,
    task: Task | None,
    profile: Profile | None,
    kind: str = "browser",
    host: str = "",
    options: Json | None = None,
    person: User | None = None,
    conversation: Conversation | None = None,
) -> Space:
    """Record a space whose browser the host has started. One that a person opens is theirs, and they hold it.

    With no `task` it gets one of its own, in `conversation` or else in a new one.
    """
    own_task = task is None
    task = task or tasks.create_task(
        agent=agent, title=name, owner=person, conversation=conversation, made_for_a_space=True
    )
    with lock_task(task) as task:
        require_live(task)
        if task.status == Task.Status.QUEUED:
            questions.update_task_status(task)
        space = Space.objects.create(
            id=id,
            team_id=agent.team_id,
            agent=agent,
            conversation_id=task.conversation_id,
            task=task,
            name=name,
            kind=kind,
            has_run_code=kind == "desktop",
            host=host,
            options=options or {},
            profile=profile,
            profile_version=profile.version if profile else 0,
        )
        if person:
            transitions.open_for_person(space, person)
        audit(
            "space.opened",
            person or agent,
            space,
            profile=profile and profile.name,
            **transitions.control_for_audit(space),
        )
        if person and own_task:
            tasks.end_tree(task, Task.Status.DONE, None)  # The agent has nothing to do until it is given the space.
    return space


def hand_off(*, space: Space, ask: Ask) -> tuple[Question | None, bool]:
    """Ask for a person. Returns the pending question, or None if a person owns the space; and whether it is new."""
    with lock_space(space) as space:
        if ask.sealed and not ask.credential and space.agent.sealing_policy == Agent.SealingPolicy.NEVER:
            raise Problem(
                "forbidden", "An admin has turned sealed sign-ins off for this agent. Use an ordinary hand-off."
            )
        question, ask = space.pending_question(), sealed_if_due(ask, space)
        if transitions.apply(space, Event.HAND_OFF, space.agent, question, ask=ask) is NoChange.SKIPPED:
            return None, False
        if question:
            ask_again(space, question, ask)
        return question or space.pending_question(), question is None


def sealed_if_due(ask: Ask, space: Space) -> Ask:
    return dataclasses.replace(ask, sealed=True) if rights.must_seal(space, ask.kind, ask.reason) else ask


def ask_again(space: Space, question: Question, ask: Ask) -> None:
    """People have the space already. The question stays, but is made as safe as a new one would have been."""
    if question.is_unasked_takeover and ask.instruction:
        question.instruction, question.reason = ask.instruction, ask.reason
        question.save(update_fields=["instruction", "reason"])
        audit("space.hand_off", space.agent, question)
    asked = transitions.secrecy_for(ask.reason)
    if stricter := {name: True for name, is_asked in asked.items() if is_asked and not getattr(space.hold, name)}:
        transitions.amend_hold(space, **stricter)
    if ask.sealed and not space.hold.seal_epoch and not space.hold.was_unsealed:
        transitions.apply(space, Event.SEAL, space.agent, question)


def note_code(*, space: Space) -> Space:
    """Record, before it happens, that the agent runs code here. Returns the space as it is from then on.

    A hand-off takes the same lock. So either it sees this and is sealed, or the code gets its lease and is refused.
    """
    with lock_space(space) as space:
        space.has_run_code = True
        space.save(update_fields=["has_run_code"])
    return space


def take_over(*, space: Space) -> None:
    with lock_space(space) as space:
        return_to_agent(space, Event.TAKE_OVER, space.agent)
        questions.end_requests(space, Ending.WITHDRAWN, space.agent)


def return_to_agent(space: Space, event: Event, actor: Actor) -> None:
    if space.is_open and space.task.ended:
        # The agent needs a live task to work in. If the event is refused below, the rollback removes this one.
        space.task = tasks.create_task(
            agent=space.agent,
            title=space.name,
            owner=space.task.owner,
            conversation=space.conversation,
            made_for_a_space=True,
        )
        space.save(update_fields=["task"])
    transitions.apply(space, event, actor, space.pending_question())


def complete(*, space: Space, keep: bool) -> bool:
    """False if it was skipped, because the space is already the user's."""
    with lock_space(space) as space:
        event = Event.KEEP if keep else Event.COMPLETE
        outcome = transitions.apply(space, event, space.agent, space.pending_question(), why="The agent completed it.")
        if isinstance(outcome, Transition):
            tasks.end_if_no_spaces_left(space.task, Task.Status.DONE, space.agent)
        return outcome is not NoChange.SKIPPED


def close_space(*, actor: Actor, space: Space, why: str) -> Space:
    """Close it whatever its state. A pending question is cancelled, and so its task is too."""
    with lock_space(space) as space:
        question = space.pending_question()
        transitions.apply(space, Event.CLOSE, actor, question, why=why)
        if question:
            tasks.end_tree(space.task, Task.Status.CANCELLED, actor)
    return space


def lose_space(*, space: Space, why: str, may_still_run: bool = False) -> None:
    """Record that the browser is gone. One that `may_still_run` must not overwrite its profile if it turns up."""
    with lock_space(space) as space:
        if may_still_run and space.is_open:
            Space.objects.filter(pk=space.pk).update(keeps_login=False)
        transitions.apply(space, Event.DIE, None, space.pending_question(), why=why)
        # If the web process died with the browser, nothing else will say how these ended.
        space.tool_calls.filter(status="running").update(status="interrupted")

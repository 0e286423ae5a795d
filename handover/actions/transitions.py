"""Put the control table's decisions into the database. Callers hold the conversation's lock."""

import copy
import dataclasses
from typing import Any

from django.utils import timezone

from handover import rights, serializers
from handover.actions.base import Actor, audit, tell_agent
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.infra import events
from handover.models import Agent, Question, Space, User
from handover.protocol.control import (
    ControlState,
    Ending,
    Event,
    Holder,
    NoChange,
    Ownership,
    State,
    Transition,
    decide,
    intrudes,
)
from handover.protocol.errors import Problem
from handover.protocol.hold import Hold, Terms, hold_after

SECRET_REASONS = (Question.Reason.AUTH, Question.Reason.PAYMENT)
ENDING_OF_REQUESTS = {Event.DIE: Ending.INTERRUPTED, Event.CANCEL: Ending.CANCELLED}


def control_state(space: Space, question: Question | None, actor: Actor) -> ControlState:
    held = space.holder_id is not None and not (isinstance(actor, User) and actor.pk == space.holder_id)
    taken_over = question is not None and question.kind == Question.Kind.TAKEOVER
    return ControlState(State(space.state), Ownership(space.ownership), held, taken_over)


def locked(question: Question | None, outcome: str = "not_started") -> Problem:
    return Problem(
        "user_in_control",
        "A person has this space.",
        outcome=outcome,
        question=question and serializers.question(question),
    )


def require_agent_control(space: Space) -> None:
    """Refuse unless the agent may use this space now: a person has it, or it has ended."""
    try:
        decide(Event.USE, control_state(space, None, None))
    except Problem as problem:
        raise with_context(problem, space, space.pending_question()) from None


def with_context(problem: Problem, space: Space, question: Question | None) -> Problem:
    """Add to the control table's refusal what only the database knows: the question, the holder, or why it ended."""
    if problem.code == "user_in_control":
        return locked(question)
    if problem.code == "already_claimed":
        return Problem(problem.code, f"{space.holder} is already at the controls.", holder=str(space.holder))
    return Problem(problem.code, f"{problem.cause} {space.end_reason}".strip())


def apply(
    space: Space,
    event: Event,
    actor: Actor,
    question: Question | None,
    *,
    ask: Ask | None = None,
    why: str = "",
    **detail: Any,
) -> Transition | NoChange:
    """Carry out `event`, or raise the control table's refusal.

    `question` is the space's pending one. `ask` is what is asked of people, and `why` the reason that the space ends,
    for the events that do those things. `detail` goes into the audit trail.
    """
    # 1. Ask the control table.
    before = control_state(space, question, actor)
    try:
        transition = decide(event, before, force=isinstance(actor, Agent) and actor.may("force"))
    except Problem as problem:
        raise with_context(problem, space, question) from None
    if isinstance(transition, NoChange):
        return transition
    if intrudes(transition, before):
        detail |= {"forced": True, "from": space.holder and space.holder.username}

    # 2. Change the space.
    old_hold = space.hold
    update(space, **changed_fields(space, transition, actor, ask, why), **login_fields(space, event, transition, actor))

    # 3. End or create its question, and stop or restart that question's clock.
    messages = []
    if question:
        question.space, question.task = space, space.task
    if transition.ends and question:
        messages.append(questions.end(question, transition.ends, actor))
    elif question and space.hold.seal_epoch != old_hold.seal_epoch:
        follow_seal(question, space.hold)
    elif transition.asks and ask and not question:
        question = questions.create(space.task, ask, space=space, site=space.site)
    if question and question.pending:
        questions.set_held(question, held=space.holder_id is not None)
    if not space.is_open:
        questions.end_requests(space, ENDING_OF_REQUESTS.get(event, Ending.WITHDRAWN), actor)

    # 4. Tell the agent, and write the audit trail.
    if (space.ownership, space.state) != (before.ownership, before.state):
        about = {"space": space.id, "task": space.task_id}
        messages.append({"type": "control_changed", **about, **serializers.control(space)})
    if messages:
        tell_agent(space.agent_id, *messages, about=space)
    if not space.is_open:
        detail["why"] = why
    audit(f"space.{event}", actor, question or space, **control_for_audit(space), **detail)
    return transition


def control_for_audit(space: Space) -> dict[str, Any]:
    """The details that let the audit trail say, by itself, who had control at any moment."""
    return {"ownership": space.ownership, "state": space.state, "holder": space.holder and space.holder.username}


def update(space: Space, **fields: Any) -> None:
    """Save the fields with the next epoch, and have the host told of it after the commit."""
    old = Space.objects.filter(pk=space.pk, epoch=space.epoch)
    fields["epoch"] = space.epoch + 1
    if not old.update(**fields):
        raise RuntimeError(f"{space.id} changed while its conversation was locked")
    for name, value in fields.items():
        setattr(space, name, value)
    events.publish(events.FOR_HOSTS, space=copy.copy(space))


def amend_hold(space: Space, **terms: Any) -> None:
    """Change terms of the hold that are no matter of who drives, or in which browser."""
    update(space, hold=dataclasses.replace(space.hold, **terms), done_at=None)


def open_for_person(space: Space, person: User) -> None:
    """A space that a person has just opened is theirs, and they are there to sign in."""
    hold = Hold(is_for_a_login=True, secret_typing=True)
    update(space, ownership=Ownership.USER, holder=person, holder_seen_at=space.created_at, hold=hold)


def changed_fields(space: Space, transition: Transition, actor: Actor, ask: Ask | None, why: str) -> dict[str, Any]:
    now = timezone.now()
    if transition.ends and (space.hold.seal_epoch or space.hold.guest_of):
        # Even a holder who would otherwise stay is released, or their next key would go to the agent's own page.
        transition = dataclasses.replace(transition, holder=Holder.NOBODY)
    holder = actor if transition.holder is Holder.ACTOR and isinstance(actor, User) else None
    fields: dict[str, Any] = {
        "ownership": transition.ownership or space.ownership,
        "state": transition.state,
        "hold": hold_after(space.hold, transition, terms_of(space, ask, holder), space.epoch + 1),
        "active_at": now,
        "done_at": None,  # The host looks for the sign anew at each epoch.
    }
    if transition.holder is not Holder.UNCHANGED:
        fields |= {"holder": holder, "holder_seen_at": now}
    if transition.ends is Ending.DONE:
        fields["has_free_read"] = True
    if transition.state is not State.OPEN:
        fields |= {"ended_at": now, "end_reason": why}
    return fields


def terms_of(space: Space, ask: Ask | None, holder: User | None) -> Terms:
    terms = Terms(is_exposed=holder is not None and rights.guards_secrets(space))
    if holder and holder.is_guest:
        terms = dataclasses.replace(terms, guest_of="teammate" if holder.guest_link.made_by_id else "agent")
    if ask:
        terms = dataclasses.replace(terms, **secrecy_for(ask.reason), done_when=ask.done_when, sealed=ask.sealed)
    return terms


def secrecy_for(reason: str) -> dict[str, Any]:
    return {"is_for_a_login": reason == Question.Reason.AUTH, "secret_typing": reason in SECRET_REASONS}


def follow_seal(question: Question, hold: Hold) -> None:
    """The question's people have another browser now, so what was true of the last one no longer is."""
    question.sealed, question.carry_failed = bool(hold.seal_epoch), False
    question.save(update_fields=["sealed", "carry_failed"])
    questions.update_attempt(question, holds_credential=False, awaits="", next_mail_uid=None)


def login_fields(space: Space, event: Event, transition: Transition, actor: Actor) -> dict[str, Any]:
    """What people did in a space may be saved to its profile once the agent has been given the space."""
    if transition.ends is Ending.CANCELLED:
        return {"keeps_login": False}  # Somebody who signs in and then cancels has not agreed to leave a login.
    if not space.profile_id or transition.ownership is not Ownership.AGENT or event is Event.GIVE_BACK:
        return {}
    person = actor if isinstance(actor, User) else space.holder
    return {"given_epoch": space.epoch + 1, "given_by": person, "login_revision": -1}

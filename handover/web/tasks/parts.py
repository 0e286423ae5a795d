"""The pieces of a conversation that change. The first response and the page's socket render the same ones."""

from dataclasses import dataclass, field
from typing import Any

from django.template.loader import render_to_string
from django.utils import timezone

from handover import rights, selectors
from handover.actions.signing_in import verdicts
from handover.actions.tasks.transcript import composer_is_locked
from handover.models import Conversation, File, Message, Question, Role, Space, User
from handover.protocol.control import Ownership, State
from handover.web.tasks import cards
from handover.web.tasks.timeline import timeline

RECENT, EVERYTHING = 200, 5000  # items of a transcript
TOOL_CALLS = 100
LAST_WORDS = 3  # of the agent's messages stay in sight during a hand-off


@dataclass
class View:
    html: dict[str, str]  # by element id
    state: dict[str, Any] = field(default_factory=dict)


def rendered(context: dict[str, Any], *names: str) -> dict[str, str]:
    return {name: render_to_string(f"parts/{name}.html", context) for name in names}


def conversation(user: User, conversation: Conversation, pinned: str, *, everything: bool = False) -> View:
    role = (roles := selectors.roles(user)).get(conversation.team_id)
    spaces = conversation.spaces.filter(ended_at=None).select_related(
        "task__owner", "holder", "agent", "profile__agent"
    )
    asking = conversation.questions.filter(ended_at=None).exclude(space=None).select_related("assignee")
    questions = {question.space_id: question for question in asking.order_by("created_at")}
    open_spaces = list(spaces.defer("profile__encrypted").order_by("-created_at"))
    # The space to show: the one that the address names, else the one that this person holds, else one that needs
    # a person, else the newest.
    space = min(
        open_spaces, key=lambda s: (s.id != pinned, s.holder_id != user.pk, s.id not in questions), default=None
    )
    live = list(conversation.tasks.filter(ended_at=None).order_by("created_at")[:20])
    items, more = timeline(conversation, EVERYTHING if everything else RECENT)
    paused = composer_is_locked(conversation)
    without_controls = conversation.questions.filter(
        ended_at=None, space=None, credential_attempt__unattended_until=None
    )
    others = list(
        without_controls.select_related("task__agent", "task__owner", "assignee", "ruled_request").order_by(
            "created_at"
        )
    )
    overlaid = space.task_id if space and space.agent_drives else None  # This task's Stop button is on the overlay.
    context = {
        "conversation": conversation,
        "latest": conversation.tasks.filter(depth=0).order_by("created_at").last(),
        "items": items,
        "more": more and not everything,
        "tasks": [
            (task, not paused and task.id != overlaid and rights.may_stop(user, role, task.owner_id)) for task in live
        ],
        "calls": list(conversation.tool_calls.order_by("-created_at")[:TOOL_CALLS])[::-1],
        "replay": next(
            (r for r in selectors.replays_in(conversation.id) if rights.may_replay(user, role, r.task)), None
        ),
        "paused": paused,
        "sign_ins": [(each, rights.may_claim(user, role, each.task, each)) for each in others if each.login_check_id],
        "signing_in": {each.task_id for each in questions.values() if each.is_unattended},
        "cards": [cards.card(user, role, each) for each in others if each.takes_a_reply],
        "names_teams": len(roles) > 1,
        "lost": None if open_spaces else reopenable(user, role, conversation),
        "spaces": [(each, each.id in questions) for each in open_spaces],
        **(stage(user, role, space, questions.get(space.id)) if space else {}),
    }
    html = rendered(
        context, "heading", "transcript", "status", "cards", "calls", "ask", "actions", "overlay", "download"
    )
    state = {
        "space": space and space.id,
        "kind": space and space.kind,
        "holding": bool(space and space.holder_id == user.pk),
        "paused": paused,
        "newest_message": next((item.message.id for item in reversed(items) if item.message), None),
        "questions": [question.id for question in questions.values()],
        "cards": [each.id for each in others if each.takes_a_reply],
        "closed_because": closed_because(conversation, role, paused=paused),
        "progress": {task.id: task.progress for task in live},
    }
    return View(html, state)


def stage(user: User, role: Role | None, space: Space, question: Question | None) -> dict[str, Any]:
    return {
        "space": space,
        "question": question,
        "last_words": last_words(question) if question else [],
        "download": space.files.filter(source=File.Source.DOWNLOAD).order_by("created_at").last(),
        "seconds_left": space.done_at and max(0, round((space.done_at - timezone.now()).total_seconds())),
        "kept": space.ownership == Ownership.USER,
        "holding": space.holder_id == user.pk,
        "addressee": rights.addressee(space.task, question) and ((question and question.assignee) or space.task.owner),
        "claims_by_touch": rights.claims_by_touch(user, role, space, question),
        "may_take": space.holder_id is None and rights.may_claim(user, role, space.task, question),
        "may_answer": rights.may_answer(user, role, space.task, question, space.holder_id),
        "may_cancel": rights.may_manage(user, role, space.task, question, space.holder_id),
        "may_invite": question and not question.is_unattended and cards.may_invite(user, role, question),
        "may_seal": rights.may_seal(space, question),
        "may_unseal": rights.may_unseal(role, space),
        "unconfirmed": (unconfirmed := question and verdicts.left_unconfirmed(question)),
        "may_mend": unconfirmed and rights.may_change_credential(user, role, unconfirmed),
        "may_stop": rights.may_stop(user, role, space.task.owner_id),
    }


def last_words(question: Question) -> list[Message]:
    """What the agent has said in this task, newest first. The viewer covers the transcript, where it also stands."""
    return list(question.task.messages.filter(author=None).order_by("-position")[:LAST_WORDS])


def reopenable(user: User, role: Role | None, conversation: Conversation) -> Space | None:
    last = conversation.spaces.select_related("task").order_by("created_at").last()
    return last if last and last.state == State.LOST and rights.may_claim(user, role, last.task, None) else None


def closed_because(conversation: Conversation, role: Role | None, *, paused: bool) -> str:
    """Why the composer is disabled, if it is."""
    if role not in rights.WORKERS:
        return "Viewers can read, but not write."
    if conversation.agent.revoked_at:
        return "This agent has been revoked."
    return "Off during a hand-off" if paused else ""

"""Questions that take a reply instead of the controls: a choice, a text or an approval."""

from typing import Any

from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit, lock_question, lock_task, require_live
from handover.actions.questions import questions
from handover.actions.questions.questions import Ask
from handover.models import Question, QuestionPicture, Space, Task, User
from handover.protocol import limits
from handover.protocol.control import Ending
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json

VERDICTS = dict.fromkeys(("true", "yes", "approve"), True) | dict.fromkeys(("false", "no", "reject"), False)


def ask(*, task: Task, asked: Ask, space: Space | None = None, picture: bytes = b"", **fields: Any) -> Question:
    """`space` is the one that it is about. `fields` are any of the question's own, such as its `choices`."""
    with lock_task(task) as task:
        require_live(task)
        waiting = Question.objects.filter(ended_at=None, task__agent=task.agent_id, kind__in=Question.TAKING_A_REPLY)
        if waiting.count() >= limits.PENDING_QUESTIONS:
            raise Problem("forbidden", f"An agent may have {limits.PENDING_QUESTIONS} questions waiting for a reply.")
        about = {"about_space": space, "site": space.site if space else "", "has_picture": bool(picture)}
        question = questions.create(task, asked, **about | fields)
        if picture:
            QuestionPicture.objects.create(question=question, jpeg=picture)
        audit("question.asked", None if question.request else task.agent, question, kind=question.kind)
    return question


def withdraw(*, question: Question) -> Question:
    with lock_question(question) as question:
        if not question.takes_a_reply:
            raise invalid("id", "This question is about a space's controls. Withdraw it with take-over")
        if question.status != Question.Status.WITHDRAWN:
            questions.require_pending(question)
            questions.end_and_tell(question, Ending.WITHDRAWN, question.task.agent)
    return question


def reply(*, user: User, question: Question, value: object, comment: str = "") -> Question:
    with lock_question(question) as question:
        answer, role = read_answer(question, value, comment), selectors.role(user, question.conversation.team_id)
        # An admin may stop any request, but only those whom its rule names may let it through.
        may = rights.may_manage if answer["value"] is False else rights.may_answer
        if not may(user, role, question.task, question, None):
            raise rights.not_yours(question.task, question, None)
        record_answer(question, user, answer)
    return question


def record_answer(question: Question, person: User, answer: Json) -> None:
    """The caller holds the lock, and has checked the person's right."""
    if (question.answered_by_id, question.answer) == (person.pk, answer):
        return
    questions.require_pending(question)
    if question.expires_at and question.expires_at <= timezone.now():
        raise Problem("question_closed", "This question has just expired.")
    question.answer = answer
    question.save(update_fields=["answer"])
    questions.end_and_tell(question, Ending.DONE, person)


def read_answer(question: Question, value: object, comment: str) -> Json:
    if not question.takes_a_reply:
        raise invalid("id", "This question asks for the controls. Answer it with Done or Cancel")
    read = {"choice": read_choice, "text": read_text, "approval": read_verdict}[question.kind]
    return {"value": read(question, value), "comment": tidied(comment, "comment", limits.COMMENT)}


def read_choice(question: Question, value: object) -> str | list[str]:
    by_spelling = {selectors.folded(each): each for each in question.choices}
    given = value if isinstance(value, list) else [value]
    chosen = {by_spelling.get(selectors.folded(each)) if isinstance(each, str) else None for each in given}
    if None in chosen or not chosen or (len(chosen) > 1 and not question.multiple):
        how_many = "at least one" if question.multiple else "one"
        raise invalid("value", f"Choose {how_many} of: {', '.join(question.choices)}")
    in_order = [each for each in question.choices if each in chosen]
    return in_order if question.multiple else in_order[0]


def read_text(question: Question, value: object) -> str:
    if not isinstance(value, str) or not (text := tidied(value, "value", limits.ANSWER)):
        raise invalid("value", "Write an answer")
    return text


def read_verdict(question: Question, value: object) -> bool:
    if not isinstance(value, bool | str) or (verdict := VERDICTS.get(str(value).strip().lower())) is None:
        raise invalid("value", "Give true or false")
    return verdict


def tidied(text: str, field: str, most: int) -> str:
    if len(text := text.replace("\r\n", "\n").replace("\0", "").strip()) > most:
        raise invalid(field, f"It may have {most:,} characters, and this has {len(text):,}")
    return text

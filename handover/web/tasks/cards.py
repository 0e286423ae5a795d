"""The card of a choice, a text or an approval. The conversation, the inbox and a guest's page all show this one."""

from typing import Any

from django.http import HttpRequest, HttpResponse

from handover import rights, selectors
from handover.models import Question, QuestionPicture, Role, User


def card(user: User, role: Role | None, question: Question) -> dict[str, Any]:
    return {
        "question": question,
        "post_to": f"/questions/{question.id}/reply",
        "picture": f"/questions/{question.id}/picture",
        "may_reply": rights.may_answer(user, role, question.task, question, None),
        "may_manage": rights.may_manage(user, role, question.task, question, None),
        "may_invite": may_invite(user, role, question),
        "is_for": addressee_in_words(user, question),
    }


def may_invite(user: User, role: Role | None, question: Question) -> bool:
    return rights.may_invite_a_guest(user, role, question) and not rights.why_no_guest(question)


def addressee_in_words(user: User, question: Question) -> str:
    if rights.is_waiting_for(user, question.task, question):
        return "you"
    if question.approvers:
        return selectors.names_of(question.approvers)
    return str(question.assignee or question.task.owner) if rights.addressee(question.task, question) else "the team"


def posted_reply(request: HttpRequest, question: Question) -> dict[str, Any]:
    value = request.POST.getlist("value") if question.kind == Question.Kind.CHOICE else request.POST.get("value")
    return {"value": value, "comment": request.POST.get("comment", "")}


def picture_of(question: Question) -> HttpResponse:
    jpeg = bytes(selectors.get_or_404(QuestionPicture.objects.all(), question.id).jpeg)
    return HttpResponse(jpeg, content_type="image/jpeg", headers={"Cache-Control": "private, max-age=3600"})

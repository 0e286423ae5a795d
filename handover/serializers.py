"""How agents see things: the JSON in REST answers and in worker messages."""

from collections.abc import Callable
from typing import Any, NewType

from django.conf import settings
from rest_framework import serializers

from handover.models import Credential, File, LoginCheck, Message, Profile, Question, Space, Step, Task, ToolCall
from handover.protocol.control import Ownership, State
from handover.protocol.host import Json

NEXT_STEPS = {
    "pending": "A person has been asked. Wait for this question to end; do not act on the space until then.",
    "done": "The person handed back. That does not prove that it worked: take a new snapshot and check the page.",
    "cancelled": "The task was cancelled. Stop working on it, and do not ask again.",
    "expired": "Nobody came in time, and the space is yours again. Ask again, or finish the task as failed.",
    "withdrawn": "You withdrew this question. Read the space's state before you use it.",
    "interrupted": "The browser was lost before anyone answered. Reopen the space, and ask again if needed.",
}
WITHOUT_CONTROLS = {
    "pending": "A person has been asked. Wait for this question to end. You may go on with other work meanwhile.",
    "done": "A person has answered. Read `answer`: its `value`, and any `comment`.",
    "expired": "Nobody answered in time. That is not a yes. Ask again, or finish the task as failed.",
    "withdrawn": "You withdrew this question.",
}
OF_A_REQUEST = {
    "pending": "The page's request waits for a person's approval. Wait for this question; do not repeat the action.",
    "expired": "Nobody answered in time, so the request was not sent.",
    "withdrawn": "The request was given up before anyone answered, and was not sent. Take a new snapshot.",
    "interrupted": "The browser was lost before anyone answered, so the request was not sent.",
}
APPROVED = "A person approved the request, and it was released once. Take a new snapshot, and check what came of it."
REJECTED = "A person said no. Do not do it, and do not look for another way. Read any `comment` in `answer`."
GIVEN_BACK = "The person gave the page back. Take a new snapshot, and carry on."
UNATTENDED = "A stored credential is being tried, and a person is asked if that is not enough. Wait for this question."
SIGNED_IN = "The sign-in has ended. That does not prove that it worked: take a new snapshot and check the page."
DONE_ELSEWHERE = (
    "The person pressed Done in a sealed browser. Your page was loaded anew at the address where they ended, so it "
    "may not show what they did there, such as a payment. Look that up on the site before you repeat it or ask again."
)
NOT_CARRIED_OVER = "The sealed login could not be moved to your browser. If you need it, ask with an ordinary hand-off."


class Link(serializers.URLField):
    def __init__(self) -> None:
        super().__init__(source="get_absolute_url", help_text="Where a signed-in teammate sees it. No credential.")

    def to_representation(self, path: str) -> str:
        return settings.PUBLIC_URL + path


def username(field: str) -> serializers.CharField:
    return serializers.CharField(source=f"{field}.username", allow_null=True)


class TaskSerializer(serializers.Serializer):
    id = serializers.CharField()
    title = serializers.CharField()
    status = serializers.ChoiceField(Task.Status.values)
    progress = serializers.CharField(allow_blank=True)
    parent = serializers.CharField(source="parent_id", allow_null=True)  # type: ignore[assignment]
    owner = username("owner")
    conversation = serializers.CharField(source="conversation_id")
    reads_remaining = serializers.IntegerField(allow_null=True, help_text="Null without a read limit.")
    created_at = serializers.DateTimeField()
    url = Link()


class ControlStateSerializer(serializers.Serializer):
    agent_has_control = serializers.BooleanField(source="agent_drives")
    ownership = serializers.ChoiceField([each.value for each in Ownership])
    state = serializers.ChoiceField([each.value for each in State])


class SpaceSerializer(ControlStateSerializer):
    id = serializers.CharField()
    name = serializers.CharField()
    task = serializers.CharField(source="task_id")
    kind = serializers.CharField()
    options = serializers.DictField()
    holder = username("holder")
    profile = serializers.CharField(source="profile.name", allow_null=True)
    end_reason = serializers.CharField(allow_blank=True)
    created_at = serializers.DateTimeField()
    url = Link()


class AnswerSerializer(serializers.Serializer):
    value = serializers.JSONField(help_text="The choice, or a list of them; the text; or true or false.")
    comment = serializers.CharField(allow_blank=True)


class PausedSerializer(serializers.Serializer):
    method = serializers.CharField()
    url = serializers.CharField()


class QuestionSerializer(serializers.Serializer):
    id = serializers.CharField()
    task = serializers.CharField(source="task_id")
    space = serializers.CharField(source="concerned_space_id")
    kind = serializers.ChoiceField(Question.Kind.values)
    reason = serializers.ChoiceField(Question.Reason.values)
    instruction = serializers.CharField(allow_blank=True)
    obstacle = serializers.CharField(
        allow_blank=True,
        help_text="Why a sign-in needs a person. It quotes no page, and is empty while nobody is needed.",
    )
    choices = serializers.ListField(child=serializers.CharField())
    multiple = serializers.BooleanField()
    request = PausedSerializer(allow_null=True, help_text="What an approval rule has paused.")
    answer = AnswerSerializer(allow_null=True, help_text="For a choice, a text or an approval that is done.")
    site = serializers.CharField(allow_blank=True, help_text="The host that the space was on.")
    assignee = username("assignee")
    for_team = serializers.BooleanField(help_text="It was escalated or passed on, so any operator may claim it.")
    sealed = serializers.BooleanField(help_text="It is answered in a browser that the agent cannot reach.")
    status = serializers.ChoiceField(Question.Status.values)
    expires_at = serializers.DateTimeField(allow_null=True)
    answered_by = username("answered_by")
    next_step = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    url = Link()

    def get_next_step(self, question: Question) -> str:
        if question.takes_a_reply:
            return next_step_without_controls(question)
        if question.status == Question.Status.WITHDRAWN and question.answered_by_id and question.space_id:
            return GIVEN_BACK
        if question.is_unattended:
            return UNATTENDED
        if question.status == Question.Status.DONE and question.carry_failed:
            return NOT_CARRIED_OVER
        if question.status == Question.Status.DONE and question.credential:
            return SIGNED_IN
        if question.status == Question.Status.DONE and question.sealed and question.reason != Question.Reason.AUTH:
            return DONE_ELSEWHERE
        return NEXT_STEPS[question.status]


def next_step_without_controls(question: Question) -> str:
    if question.answer and question.answer["value"] is False:
        return REJECTED
    if question.request and question.is_approved:
        return APPROVED
    return (NEXT_STEPS | (OF_A_REQUEST if question.request else WITHOUT_CONTROLS))[question.status]


class AnyQuestionSerializer(QuestionSerializer):
    space = serializers.CharField(
        source="concerned_space_id", allow_null=True, help_text="Never null for a hand-off or a take-over."
    )


class CheckSerializer(serializers.Serializer):
    url = serializers.CharField()
    every = serializers.SerializerMethodField(help_text="Seconds between checks, if it is repeated.")
    checked_at = serializers.DateTimeField(allow_null=True)
    result = serializers.CharField(
        allow_blank=True, help_text="alive or dead; empty if not known since the last sign-in."
    )
    failure = serializers.CharField(allow_blank=True, help_text="Why the latest check could not tell.")

    def get_every(self, check: LoginCheck) -> float | None:
        return check.every.total_seconds() if check.every else None


class ProfileSerializer(serializers.Serializer):
    name = serializers.CharField()
    sites = serializers.ListField(child=serializers.CharField())
    saved_at = serializers.DateTimeField(allow_null=True)
    signed_in_by = serializers.ListField(child=serializers.CharField(), source="signed_in_by.all")
    status = serializers.ChoiceField(Profile.Status.values)
    checks = CheckSerializer(many=True)


class CredentialSerializer(serializers.Serializer):
    name = serializers.CharField()
    origins = serializers.ListField(child=serializers.CharField())
    username = serializers.CharField(allow_blank=True)
    status = serializers.ChoiceField(Credential.Status.values)


class MessageSerializer(serializers.Serializer):
    id = serializers.CharField()
    author = serializers.CharField(source="author_name")
    author_kind = serializers.ChoiceField(["person", "agent"])
    text = serializers.CharField()
    created_at = serializers.DateTimeField()


class ToolCallSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    status = serializers.CharField()
    created_at = serializers.DateTimeField()


class ElementSerializer(serializers.Serializer):
    role = serializers.CharField()
    name = serializers.CharField(allow_blank=True)


class ReplayStepSerializer(serializers.Serializer):
    id = serializers.CharField()
    number = serializers.IntegerField()
    at = serializers.DateTimeField(source="created_at")
    space = serializers.CharField(source="space_id", allow_null=True, help_text="Null for a fetch.")
    tool = serializers.CharField()
    status = serializers.ChoiceField(["done", "failed", "interrupted"])
    element = ElementSerializer(allow_null=True)
    url = serializers.CharField(allow_blank=True, help_text="The page's address, without its query.")
    picture = serializers.SerializerMethodField(help_text="The address of a WebP picture, if it has one.")

    def get_picture(self, step: Step) -> str | None:
        return f"{settings.PUBLIC_URL}/api/v1/steps/{step.id}/picture" if step.picture_id else None


class FileSerializer(serializers.Serializer):
    id = serializers.CharField()
    name = serializers.CharField()
    path = serializers.CharField(allow_blank=True, help_text="In the workspace, for a file that was made there.")
    size = serializers.IntegerField()
    sha256 = serializers.CharField()
    charset = serializers.CharField(allow_blank=True, help_text="The encoding that was declared for it, if any.")
    added_as = serializers.ChoiceField(File.Source.values, source="source")
    created_at = serializers.DateTimeField()


# What each serializer gives, as a type of its own, so that one cannot be returned in place of another.
TaskJson = NewType("TaskJson", Json)
SpaceJson = NewType("SpaceJson", Json)
QuestionJson = NewType("QuestionJson", Json)
ProfileJson = NewType("ProfileJson", Json)
CredentialJson = NewType("CredentialJson", Json)
MessageJson = NewType("MessageJson", Json)
ToolCallJson = NewType("ToolCallJson", Json)
StepJson = NewType("StepJson", Json)
FileJson = NewType("FileJson", Json)


def showing(shape: type[serializers.Serializer]) -> Any:
    """Each serializer is built once: building one costs more than using it."""
    return shape().to_representation


task: Callable[[Task], TaskJson] = showing(TaskSerializer)
control: Callable[[Space], Json] = showing(ControlStateSerializer)
space: Callable[[Space], SpaceJson] = showing(SpaceSerializer)
question: Callable[[Question], QuestionJson] = showing(QuestionSerializer)
profile: Callable[[Profile], ProfileJson] = showing(ProfileSerializer)
credential: Callable[[Credential], CredentialJson] = showing(CredentialSerializer)
message: Callable[[Message], MessageJson] = showing(MessageSerializer)
tool_call: Callable[[ToolCall], ToolCallJson] = showing(ToolCallSerializer)
step: Callable[[Step], StepJson] = showing(ReplayStepSerializer)
file: Callable[[File], FileJson] = showing(FileSerializer)

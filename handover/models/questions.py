from datetime import timedelta
from typing import Any

from django.db import models
from django.db.models import Q

from handover.models.base import Record
from handover.models.conversations import Conversation, conversation_path
from handover.models.credentials import Credential
from handover.models.people import User
from handover.models.profiles import LoginCheck
from handover.models.spaces import Space
from handover.models.tasks import Task


class Question(Record):
    """Something that a task needs from a person. It has a space if the person is asked to take its controls."""

    prefix = "qst"

    class Kind(models.TextChoices):
        HAND_OFF = "browser_handoff"
        BOX_HELP = "box_help"
        TAKEOVER = "takeover"
        SIGN_IN = "sign_in"
        CHOICE = "choice"
        TEXT = "text"
        APPROVAL = "approval"

    TAKING_A_REPLY = (Kind.CHOICE, Kind.TEXT, Kind.APPROVAL)

    class Reason(models.TextChoices):
        AUTH = "auth"
        CAPTCHA = "captcha"
        PAYMENT = "payment"
        OTHER = "other"

    class Status(models.TextChoices):
        PENDING = "pending"
        DONE = "done"
        CANCELLED = "cancelled"
        EXPIRED = "expired"
        WITHDRAWN = "withdrawn"
        INTERRUPTED = "interrupted"

    conversation = models.ForeignKey(Conversation, models.CASCADE, related_name="questions")
    task = models.ForeignKey(Task, models.CASCADE, related_name="questions")
    space = models.ForeignKey(Space, models.CASCADE, null=True, related_name="questions")
    # The space that a choice, a text or an approval is about. Its agent keeps the controls.
    about_space = models.ForeignKey(Space, models.CASCADE, null=True, related_name="questions_about")
    # It asks for this check's login to be renewed. It gets a space only when somebody takes it.
    login_check = models.ForeignKey(LoginCheck, models.SET_NULL, null=True, related_name="questions")
    asked_by_check = models.BooleanField(default=False)  # No agent asked it. This stays true if the check is removed.
    sealed = models.BooleanField(default=False)
    carry_failed = models.BooleanField(default=False)  # The sealed browser's login did not work in the agent's.
    obstacle = models.CharField(max_length=400, blank=True)  # Why a sign-in needs a person.
    kind = models.CharField(max_length=16, choices=Kind)
    reason = models.CharField(max_length=16, choices=Reason, default=Reason.OTHER)
    instruction = models.TextField(blank=True)
    choices = models.JSONField(default=list)
    multiple = models.BooleanField(default=False)
    has_picture = models.BooleanField(default=False)
    answer = models.JSONField(null=True)  # its `value` and `comment`
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    status = models.CharField(max_length=16, choices=Status, default=Status.PENDING)
    site = models.CharField(max_length=255, blank=True)
    expires_at = models.DateTimeField(null=True)
    escalates_at = models.DateTimeField(null=True, db_index=True)  # Null if it will not escalate, or already has.
    for_team = models.BooleanField(default=False)  # Any operator may take it, whoever was asked first.
    escalated = models.BooleanField(default=False)  # It went to the team because nobody came in time.
    # Set while a person is working on it. It does not expire or escalate meanwhile, and that time does not count.
    held_since = models.DateTimeField(null=True)
    held_for = models.DurationField(default=timedelta)  # in all the holds that are over
    # A notice of it is on somebody's device, and has to be taken away again once it is held or has ended.
    pushed = models.BooleanField(default=False)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["created_at"]),
            models.Index(fields=["created_at"], condition=Q(ended_at=None), name="pending_questions"),
        ]
        constraints = [
            models.UniqueConstraint(fields=["space"], condition=Q(status="pending"), name="one_pending_question")
        ]

    def __str__(self) -> str:
        return self.instruction[:60] or self.get_kind_display()

    def get_absolute_url(self) -> str:
        if self.takes_a_reply:
            return f"{conversation_path(self.conversation_id)}#{self.id}"
        return conversation_path(self.conversation_id) + (f"?space={self.space_id}" if self.space_id else "")

    @property
    def takes_a_reply(self) -> bool:
        return self.kind in self.TAKING_A_REPLY

    @property
    def attempt(self) -> "CredentialAttempt | None":
        """The kind is looked at first, here and in `paused`, so that no other question costs a query."""
        return getattr(self, "credential_attempt", None) if self.kind == self.Kind.SIGN_IN else None

    @property
    def credential(self) -> Credential | None:
        return self.attempt.credential if self.attempt else None

    @property
    def is_unattended(self) -> bool:
        """A credential is being tried, and nobody has been told of the question."""
        return bool(self.attempt and self.attempt.unattended_until)

    @property
    def awaits(self) -> str:
        """The `Awaited` code or link that people can give in one field, with no live view."""
        return self.attempt.awaits if self.attempt and self.pending and not self.is_unattended else ""

    @property
    def paused(self) -> "RuledRequest | None":
        return getattr(self, "ruled_request", None) if self.kind == self.Kind.APPROVAL else None

    @property
    def request(self) -> dict[str, Any] | None:
        return self.paused.shown if self.paused else None

    @property
    def approvers(self) -> list[int]:
        return self.paused.approvers if self.paused else []

    @property
    def concerned_space_id(self) -> str | None:
        return self.space_id or self.about_space_id

    @property
    def is_approved(self) -> bool:
        return self.answer is not None and self.answer["value"] is True

    @property
    def pending(self) -> bool:
        return self.status == self.Status.PENDING

    @property
    def is_unasked_takeover(self) -> bool:
        """A person took control by themselves, and the agent has not asked them for anything since."""
        return self.kind == self.Kind.TAKEOVER and not self.instruction

    @property
    def holder(self) -> User | None:
        """The person who is working on it now."""
        return self.space.holder if self.space and self.pending else None


class CredentialAttempt(models.Model):
    """A sign-in's use of a stored credential. It is tried before anybody is asked, and again once it is mended."""

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="credential_attempt")
    credential = models.ForeignKey(Credential, models.SET_NULL, null=True, related_name="attempts")
    origins = models.JSONField(default=list)  # While it has no credential, one for any of these would do.
    # It has been typed in the question's sealed browser. Other sign-ins wait until it has ended or asked people.
    holds_credential = models.BooleanField(default=False)
    password_changed_at = models.DateTimeField(null=True)  # the credential's `changed_at` when it was typed
    # While this is set, nobody is needed. The process that tries the credential keeps moving this time on, so another
    # takes the attempt up soon after that process dies.
    unattended_until = models.DateTimeField(null=True, db_index=True)
    awaits = models.CharField(max_length=8, blank=True)  # The site asks for this `Awaited` in the sealed browser.
    next_mail_uid = models.BigIntegerField(null=True)  # Older messages in the credential's mailbox are not for it.
    take_ups = models.PositiveSmallIntegerField(default=0)
    is_mended = models.BooleanField(default=False)  # Since its turn, there is something new to try.

    def __str__(self) -> str:
        return f"The attempt at {self.question_id}"

    def is_for(self, credential: Credential) -> bool:
        if self.credential_id:
            return self.credential_id == credential.pk
        return bool(set(self.origins) & set(credential.origins))


class RuledRequest(models.Model):
    """The request that an approval rule has paused until its question is answered."""

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="ruled_request")
    shown = models.JSONField()  # as the host describes it in `protocol.approvals.PausedRequest`
    approvers = models.JSONField(default=list)  # If it lists any ids, only those people may say yes.

    def __str__(self) -> str:
        return f"The request of {self.question_id}"


class QuestionPicture(models.Model):
    """The page as it was when the question was asked, with its secrets covered. Lists of questions do not load it."""

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="picture")
    jpeg = models.BinaryField()

    def __str__(self) -> str:
        return f"The picture of {self.question_id}"

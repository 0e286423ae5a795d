from itertools import combinations

from django.db import models
from django.utils import timezone

from handover.models.agents import Agent
from handover.models.conversations import Conversation
from handover.models.people import Team, User
from handover.models.questions import Question
from handover.models.spaces import Space
from handover.models.tasks import Task

SEARCHED = ("person", "about_agent", "site")
WORDS = {
    "space.opened": "opened the space",
    "space.hand_off": "asked for help",
    "space.watched": "watched",
    "space.take_control": "took control",
    "space.release": "released the controls",
    "space.done": "pressed Done",
    "space.take_over": "took the page back",
    "space.keep": "left the page to a person",
    "space.give_back": "gave the page back",
    "space.give": "gave the page to the agent",
    "space.complete": "closed the space",
    "space.close": "closed the space",
    "space.cancel": "ended the space's task",
    "space.deadline": "ended the question at its deadline",
    "space.idle": "closed the idle space",
    "space.die": "lost the space",
    "question.asked": "asked",
    "question.done": "answered",
    "request.not_sent": "did not send an approved request",
    "guest.invited": "made a guest link",
    "guest.started": "came in as a guest",
    "guest.revoked": "ended a guest link",
    "grant.given": "connected an app",
    "grant.reused": "saw an app's used code or token come again",
    "replay.viewed": "viewed the replay",
    "replay.exported": "exported the replay",
    "page.visited": "visited",
    "page.refused": "was refused",
    "file.download": "downloaded",
    "file.workspace": "saved",
    "file.agent": "uploaded",
    "file.person": "uploaded",
}


class AuditEntry(models.Model):
    """Who did what, and when. With neither a person nor an agent, the server did it."""

    team = models.ForeignKey(Team, models.PROTECT, related_name="+", db_index=False)
    created_at = models.DateTimeField(default=timezone.now)
    action = models.CharField(max_length=48)
    person = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
    agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+")
    # For searching: whose work it concerns, and the site that its space was on.
    about_agent = models.ForeignKey(Agent, models.PROTECT, null=True, related_name="+", db_index=False)
    site = models.CharField(max_length=255, blank=True)
    conversation = models.ForeignKey(Conversation, models.PROTECT, null=True, related_name="audit")
    task = models.ForeignKey(Task, models.PROTECT, null=True, related_name="+")
    space = models.ForeignKey(Space, models.PROTECT, null=True, related_name="+")
    question = models.ForeignKey(Question, models.PROTECT, null=True, related_name="+")
    detail = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "audit trail"
        indexes = [
            models.Index(fields=["team", "-created_at"]),
            *(models.Index(fields=[field, "team", "-created_at"]) for field in SEARCHED),
            *(models.Index(fields=[*pair, "team", "-created_at"]) for pair in combinations(SEARCHED, 2)),
        ]

    def __str__(self) -> str:
        return self.action

    @property
    def in_words(self) -> str:
        return WORDS.get(self.action) or self.action.replace(".", " ").replace("_", " ")

    @property
    def particulars(self) -> str:
        """The details as text, without who had control, which the timeline shows in a column of its own."""
        shown = {
            name: value for name, value in self.detail.items() if name not in ("ownership", "state", "holder", "forced")
        }
        return ", ".join(f"{name}: {value}" for name, value in shown.items() if value not in (None, "", []))

    @property
    def actor(self) -> User | Agent | None:
        return self.person or self.agent

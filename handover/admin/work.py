"""Conversations and all that happens in them."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils.html import format_html

from handover.actions.tasks import tasks
from handover.admin.base import TeamAdmin, own
from handover.admin.oversight import views
from handover.models import (
    ApprovalRule,
    AuditEntry,
    Conversation,
    Credential,
    File,
    GuestLink,
    LoginCheck,
    Message,
    Profile,
    ProfileVersion,
    Question,
    Space,
    Task,
    ToolCall,
    TrustedOrigin,
)
from handover.usecases import holding
from handover.web.requests import run_use_case


class NewestFirst(TeamAdmin):
    ordering = ["-created_at"]


class InConversation(NewestFirst):
    team_field = "conversation__team"


@admin.register(Conversation)
class ConversationAdmin(NewestFirst):
    list_display = ["title", "agent", "updated_at"]
    list_filter = [own("agent"), "updated_at"]
    search_fields = ["title", "id", "agent__name"]


@admin.register(Message)
class MessageAdmin(InConversation):
    list_display = ["__str__", "author_name", "conversation", "created_at"]
    list_select_related = ["author", "conversation__agent"]
    list_filter = [own("author"), "created_at"]
    search_fields = ["text", "author__username"]


@admin.register(Task)
class TaskAdmin(InConversation):
    list_display = ["title", "status", "agent", "owner", "created_at", "replay_link"]
    list_select_related = ["agent", "owner", "replay"]
    readonly_fields = ["replay_link"]
    list_filter = ["status", own("agent"), "created_at"]
    search_fields = ["title", "id", "agent__name", "owner__username"]
    actions = ["cancel"]

    @admin.display(description="Replay", ordering="replay__step_count")
    def replay_link(self, task: Task) -> str:
        replay = getattr(task, "replay", None)
        return format_html('<a href="{}">Replay</a>', replay.get_absolute_url()) if replay else ""

    @admin.action(description="Cancel the selected tasks", permissions=["act"])
    def cancel(self, request: HttpRequest, rows: QuerySet[Task]) -> None:
        self.act(request, rows, "Cancelled", lambda user, task: tasks.cancel_task(actor=user, task=task))


@admin.register(ToolCall)
class ToolCallAdmin(InConversation):
    list_display = ["name", "status", "task", "created_at"]
    list_filter = ["status", "created_at"]
    search_fields = ["name", "task__title"]


@admin.register(Space)
class SpaceAdmin(NewestFirst):
    list_display = ["name", "state", "ownership", "holder", "agent", "site", "created_at", "timeline"]
    list_select_related = ["agent", "holder"]
    list_filter = ["state", "ownership", own("agent"), "created_at"]
    search_fields = ["name", "id", "agent__name", "holder__username", "site"]
    readonly_fields = ["timeline"]
    actions = ["close"]

    def timeline(self, space: Space) -> str:
        return format_html('<a href="{}">Timeline</a>', reverse("admin:timeline", args=[space.id]))

    @admin.action(description="Close the selected spaces", permissions=["act"])
    def close(self, request: HttpRequest, rows: QuerySet[Space]) -> None:
        self.act(
            request,
            rows,
            "Closed",
            lambda user, space: run_use_case(request, holding.close_as_admin, user=user, space=space),
        )


@admin.register(Question)
class QuestionAdmin(InConversation):
    list_display = ["__str__", "status", "kind", "reason", "space", "answered_by", "created_at"]
    list_select_related = ["space", "answered_by"]
    list_filter = ["status", "kind", "reason", "created_at"]
    search_fields = ["instruction", "id", "space__name", "answered_by__username"]
    readonly_fields = ["credential", "request", "approvers"]


@admin.register(GuestLink)
class GuestLinkAdmin(NewestFirst):
    team_field = "question__conversation__team"
    list_display = ["__str__", "question", "inviter", "guest", "created_at", "revoked_at"]
    list_filter = ["created_at"]
    search_fields = ["email", "made_by__username", "guest__username"]
    exclude = ["browser"]


@admin.register(ApprovalRule)
class ApprovalRuleAdmin(NewestFirst):
    list_display = ["text", "created_at"]
    search_fields = ["text"]


@admin.register(File)
class FileAdmin(NewestFirst):
    team_field = "space__team"
    list_display = ["name", "size", "source", "space", "created_at"]
    list_filter = ["source", "created_at"]
    search_fields = ["name", "sha256", "id"]
    exclude = ["content"]


@admin.register(Profile)
class ProfileAdmin(NewestFirst):
    list_display = ["name", "agent", "shared", "sites", "saved_at"]
    list_filter = ["shared", own("agent")]
    search_fields = ["name", "sites", "agent__name"]
    exclude = ["encrypted"]


@admin.register(ProfileVersion)
class ProfileVersionAdmin(TeamAdmin):
    team_field = "profile__team"
    ordering = ["-saved_at"]
    list_display = ["profile", "number", "cause", "person", "sites", "saved_at"]
    list_filter = ["cause", "saved_at"]
    search_fields = ["profile__name", "sites", "person__username"]
    exclude = ["encrypted"]


@admin.register(LoginCheck)
class LoginCheckAdmin(NewestFirst):
    team_field = "profile__team"
    list_display = ["origin", "profile", "result", "checked_at", "due_at", "failure"]
    list_filter = ["result"]
    search_fields = ["origin", "profile__name"]


@admin.register(Credential)
class CredentialAdmin(NewestFirst):
    list_display = ["name", "username", "origins", "status", "added_by", "used_at"]
    search_fields = ["name", "username", "origins"]
    exclude = ["encrypted", "shared_login"]


@admin.register(TrustedOrigin)
class TrustedOriginAdmin(NewestFirst):
    list_display = ["origin", "person", "created_at"]
    search_fields = ["origin", "person__username"]


@admin.register(AuditEntry)
class AuditAdmin(NewestFirst):
    shows_team = False  # Its page shows one team at a time.

    def changelist_view(self, request: HttpRequest, extra_context: object = None) -> HttpResponse:
        """Django's own list page would count every row of the table, and read them all to build its filters."""
        return views.trail(request)

"""People, teams and agents."""

from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.db.models import QuerySet
from django.http import HttpRequest

from handover.actions import teams
from handover.admin.base import TeamAdmin, own, visible_teams
from handover.models import Agent, AgentEvent, Membership, Team, User
from handover.models.agents import PERMISSIONS
from handover.web.requests import person


class SuperuserEdits(TeamAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return person(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return person(request).is_superuser


@admin.register(User)
class UserAdmin(SuperuserEdits, DjangoUserAdmin):
    list_display = ["username", "email", "is_active", "is_staff", "last_login"]
    list_filter = ["is_active", "is_staff"]
    readonly_fields = ["last_login"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        if person(request).is_superuser:
            return User.objects.all()
        return User.objects.filter(memberships__team__in=visible_teams(request)).distinct()

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return self.add_fieldsets
        password = ["password"] if person(request).is_superuser else []
        return [
            (None, {"fields": ["username", *password, "email", "is_active", "is_staff", "is_superuser", "last_login"]})
        ]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        team_ids = obj.memberships.values_list("team", flat=True)
        teams.record_access_change(actor=person(request), team_ids=team_ids, action="person.changed", name=str(obj))


@admin.register(Team)
class TeamsAdmin(SuperuserEdits):
    team_field = "pk"
    list_display = ["name", "allowed_hosts", "denied_hosts"]
    search_fields = ["name"]


@admin.register(Membership)
class MembershipAdmin(SuperuserEdits):
    list_display = ["user", "team", "role"]
    list_filter = ["role", own("team")]
    search_fields = ["user__username", "team__name"]
    actions = None

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[str]:
        return ["user", "team"] if obj else []

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.manages(request, obj)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.manages(request, obj)

    def save_model(self, request: HttpRequest, obj: Membership, form: Any, change: bool) -> None:
        obj.save()
        self._record(request, obj, f"person.made_{obj.role}")

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        obj.delete()
        self._record(request, obj, "person.removed")

    def _record(self, request: HttpRequest, obj: Membership, action: str) -> None:
        teams.record_access_change(actor=person(request), team_ids=[obj.team_id], action=action, name=str(obj.user))


class AgentForm(forms.ModelForm):
    permissions = forms.MultipleChoiceField(
        choices=[(name, name) for name in PERMISSIONS], widget=forms.CheckboxSelectMultiple, required=False
    )


@admin.register(Agent)
class AgentAdmin(TeamAdmin):
    form = AgentForm
    list_display = ["name", "team", "permissions", "created_at", "revoked_at"]
    list_filter = [own("team"), ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "id"]
    readonly_fields = ["id", "name", "team", "created_at", "revoked_at"]
    actions = ["revoke"]

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.manages(request, obj)

    def save_model(self, request: HttpRequest, obj: Agent, form: Any, change: bool) -> None:
        obj.save(update_fields=["permissions"])
        teams.record_access_change(actor=person(request), team_ids=[obj.team_id], action="agent.changed", name=obj.name)

    @admin.action(description="Revoke the selected agents", permissions=["act"])
    def revoke(self, request: HttpRequest, rows: QuerySet[Agent]) -> None:
        self.act(request, rows, "Revoked", lambda user, agent: teams.revoke_agent(actor=user, agent=agent))


@admin.register(AgentEvent)
class AgentEventAdmin(TeamAdmin):
    team_field = "agent__team"
    list_display = ["created_at", "agent", "seq", "type"]
    list_filter = ["type", own("agent")]
    search_fields = ["agent__name", "type"]

"""People, teams and agents."""

from typing import Any

from django.contrib import admin
from django.contrib.auth.admin import UserAdmin as DjangoUserAdmin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest

from handover.actions.teams import people, teams
from handover.admin import forms
from handover.admin.base import TeamAdmin, managed_teams, own
from handover.models import Agent, AgentEvent, Delivery, Invitation, Machine, Membership, Team, User, Webhook
from handover.web.requests import person


class SuperuserEdits(TeamAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return person(request).is_superuser

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return person(request).is_superuser


@admin.register(User)
class UserAdmin(SuperuserEdits, DjangoUserAdmin):
    form, add_form = forms.PersonForm, forms.NewPersonForm
    shows_team = False  # A person may be on several.
    list_display = ["username", "teams", "email", "is_active", "is_staff", "last_login"]
    list_filter = ["is_active", "is_staff"]
    readonly_fields = ["last_login"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[User]:
        places = Membership.objects.filter(team__in=managed_teams(request))
        found = User.objects.filter(is_guest=False)
        found = found if person(request).is_superuser else found.filter(pk__in=places.values("user"))
        return found.prefetch_related(Prefetch("memberships", places.select_related("team")))

    @admin.display(description="Teams")
    def teams(self, user: User) -> str:
        return ", ".join(sorted(place.team.name for place in user.memberships.all())) or "None yet"

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        if obj is None:
            return [(None, {"fields": ["username", "email", "usable_password", "password1", "password2"]})]
        password = ["password"] if person(request).is_superuser else []
        return [(None, {"fields": ["username", *password, "email", "is_active", "is_superuser", "last_login"]})]

    def save_model(self, request: HttpRequest, obj: User, form: Any, change: bool) -> None:
        obj.save()
        has_new_address = obj.email.lower() != form.initial.get("email", "").lower()
        people.record_edit(actor=person(request), person=obj, has_new_address=has_new_address)


@admin.register(Team)
class TeamsAdmin(SuperuserEdits):
    form = forms.TeamForm
    team_field, shows_team = "pk", False
    list_display = ["name", "allowed_hosts", "denied_hosts"]
    search_fields = ["name"]

    def save_model(self, request: HttpRequest, obj: Team, form: Any, change: bool) -> None:
        if change:
            teams.rename_team(user=person(request), team=obj, name=obj.name)
        else:
            obj.pk = teams.create_team(user=person(request), name=obj.name).pk


@admin.register(Membership)
class MembershipAdmin(TeamAdmin):
    list_display = ["user", "role"]
    list_filter = ["role"]
    search_fields = ["user__username", "team__name"]


@admin.register(Invitation)
class InvitationAdmin(TeamAdmin):
    list_display = ["__str__", "role", "invited_by", "expires_at"]
    list_filter = ["role"]
    search_fields = ["email"]


@admin.register(Webhook)
class WebhookAdmin(TeamAdmin):
    list_display = ["__str__", "format", "created_at"]
    list_filter = ["format"]
    search_fields = ["id", "team__name"]
    exclude = ["encrypted_url"]


@admin.register(Delivery)
class DeliveryAdmin(TeamAdmin):
    ordering = ["-created_at"]
    list_display = ["created_at", "event", "channel", "to", "status", "attempts", "error"]
    list_filter = ["status", "channel", "created_at"]
    search_fields = ["to", "id", "question__id"]


@admin.register(Agent)
class AgentAdmin(TeamAdmin):
    list_display = ["name", "permissions", "created_at", "revoked_at"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "id"]
    actions = ["revoke"]

    @admin.action(description="Revoke the selected agents", permissions=["act"])
    def revoke(self, request: HttpRequest, rows: QuerySet[Agent]) -> None:
        self.act(request, rows, "Revoked", lambda user, agent: teams.revoke_agent(actor=user, agent=agent))


@admin.register(AgentEvent)
class AgentEventAdmin(TeamAdmin):
    team_field = "agent__team"
    list_display = ["created_at", "agent", "seq", "type"]
    list_filter = ["type", own("agent")]
    search_fields = ["agent__name", "type"]


@admin.register(Machine)
class MachineAdmin(TeamAdmin):
    """Hosts belong to no team, so only a superuser sees them."""

    shows_team = False
    list_display = ["url", "version", "capacity", "seen_at", "draining"]
    list_filter = ["draining"]
    search_fields = ["url"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Machine]:
        return Machine.objects.all()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return person(request).is_superuser

from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from handover import selectors
from handover.errors import Problem
from handover.models import Role, Team, User
from handover.web.requests import person


def visible_teams(request: HttpRequest) -> QuerySet[Team]:
    user = person(request)
    return Team.objects.all() if user.is_superuser else selectors.teams(user)


def managed_teams(request: HttpRequest) -> QuerySet[Team]:
    user = person(request)
    return Team.objects.filter(
        **{} if user.is_superuser else {"memberships__user": user, "memberships__role": Role.ADMIN}
    )


def own(field: str) -> tuple[str, type[admin.FieldListFilter]]:
    """A filter whose choices come from the visible rows, so that it names nothing of another team's."""
    return field, admin.RelatedOnlyFieldListFilter


class TeamAdmin(admin.ModelAdmin):
    """Read-only, and limited to the viewer's teams."""

    team_field = "team"
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.team_field}__in": visible_teams(request)})

    def managed(self, request: HttpRequest, rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(**{f"{self.team_field}__in": managed_teams(request)})

    def manages(self, request: HttpRequest, row: Any) -> bool:
        if row is None:
            return self.has_act_permission(request)
        return self.managed(request, self.model.objects.filter(pk=row.pk)).exists()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return request.user.is_staff

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return request.user.is_staff

    def has_act_permission(self, request: HttpRequest) -> bool:
        return managed_teams(request).exists()

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def act(self, request: HttpRequest, rows: QuerySet[Any], did: str, action: Callable[[User, Any], object]) -> None:
        done = 0
        for row in rows:
            try:
                if not self.manages(request, row):
                    raise Problem("forbidden", "Only its team's admin may do this.")
                action(person(request), row)
                done += 1
            except Problem as problem:
                self.message_user(request, f"{row}: {problem.cause}", messages.WARNING)
        self.message_user(request, f"{did}: {done}.")

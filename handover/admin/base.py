from collections.abc import Callable
from typing import Any

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest

from handover import selectors
from handover.models import Team, User
from handover.protocol.errors import Problem
from handover.web.requests import person


def managed_teams(request: HttpRequest) -> QuerySet[Team]:
    user = person(request)
    return Team.objects.all() if user.is_superuser else selectors.administered(user)


def own(field: str) -> tuple[str, type[admin.FieldListFilter]]:
    """A filter whose choices come from the visible rows, so that it names nothing of another team's."""
    return field, admin.RelatedOnlyFieldListFilter


class TeamAdmin(admin.ModelAdmin):
    """Read-only, and limited to the teams that the viewer administers."""

    team_field = "team"
    show_full_result_count = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).filter(**{f"{self.team_field}__in": managed_teams(request)})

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
                action(person(request), row)
                done += 1
            except Problem as problem:
                self.message_user(request, f"{row}: {problem.cause}", messages.WARNING)
        self.message_user(request, f"{did}: {done}.")

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from agents import tokens
from agents.models import Token
from handover.admin.base import TeamAdmin


@admin.register(Token)
class TokenAdmin(TeamAdmin):
    team_field = "agent__team"
    list_display = ["__str__", "agent", "created_at", "last_used_at", "revoked_at"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter), "last_used_at"]
    search_fields = ["agent__name", "ends_in"]
    exclude = ["digest"]
    actions = ["revoke"]

    @admin.action(description="Revoke the selected tokens", permissions=["act"])
    def revoke(self, request: HttpRequest, rows: QuerySet[Token]) -> None:
        self.act(request, rows, "Revoked", lambda user, token: tokens.revoke(actor=user, token=token))

"""The OpenAPI schema's shared parts."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers

from handover.protocol.errors import KINDS

PROBLEM = "application/problem+json"


class Schema(AutoSchema):
    def get_override_parameters(self) -> list[Any]:
        about = "Makes a retry safe: the request takes effect once."
        key = OpenApiParameter("Idempotency-Key", str, OpenApiParameter.HEADER, description=about)
        return [key] if self.method == "POST" else []


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "agents.api.endpoint.BearerToken"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "From `handover addagent`."}


class CookieScheme(OpenApiAuthenticationExtension):
    target_class = "agents.api.people.LoginCookie"
    name = "person"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "apiKey", "in": "cookie", "name": "sessionid", "description": "With an X-CSRFToken header."}


PROBLEM_SHAPE = inline_serializer(
    "Problem",
    {
        "type": serializers.CharField(),
        "title": serializers.CharField(),
        "status": serializers.IntegerField(),
        "code": serializers.CharField(help_text=f"One of {', '.join(KINDS)}; or a newer one."),
        "detail": serializers.CharField(help_text="The cause, and what to do next."),
    },
)


def operation(id: str, answers: Any, *, body: Any = None, query: Any = None, **more: Any) -> Any:
    """Describe a handler. `answers` is the shape of a 200, or a dictionary of shapes by status."""
    answers = answers if isinstance(answers, dict) else {200: answers}
    refusal = OpenApiResponse(PROBLEM_SHAPE, "A refusal.")
    return extend_schema(
        operation_id=id,
        request=body,
        parameters=[query] if query else None,
        responses=answers | {("4XX", PROBLEM): refusal, (503, PROBLEM): refusal},
        **more,
    )


def page_of(shape: type[serializers.Serializer]) -> serializers.Serializer:
    name = shape.__name__.removesuffix("Serializer") + "List"
    return inline_serializer(name, {"results": shape(many=True), "next": serializers.URLField(allow_null=True)})

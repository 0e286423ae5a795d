"""An operation's entry in the OpenAPI schema, and the parts that all entries share."""

from collections.abc import Callable
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema, inline_serializer
from rest_framework import serializers

from agents.operations.declaring import Operation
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
    target_class = "agents.api.endpoint.LoginCookie"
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


def described(operation: Operation) -> Callable[..., None]:
    """drf-spectacular finds an entry on the view's `get` or `post`. This is such a method, and is never called."""
    refusal = OpenApiResponse(PROBLEM_SHAPE, "A refusal.")
    return extend_schema(
        operation_id=operation.name,
        description=operation.about,
        request=operation.body,
        parameters=[operation.query] if operation.query else None,
        responses=operation.answers | {("4XX", PROBLEM): refusal, (503, PROBLEM): refusal},
        tags=[operation.tag] if operation.tag else None,
        exclude=not operation.in_schema,
    )(lambda view: None)

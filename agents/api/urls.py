"""The routes: one for each path in `agents/operations/`."""

from collections.abc import Iterator
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, path, re_path
from drf_spectacular.renderers import OpenApiJsonRenderer, OpenApiJsonRenderer2, OpenApiYamlRenderer
from drf_spectacular.views import SpectacularAPIView

from agents.api import reference
from agents.api.endpoint import AUTHENTICATION, Endpoint
from agents.api.schema import described
from agents.operations import OPERATIONS
from agents.operations.declaring import Operation


def routes() -> Iterator[URLPattern]:
    by_path: dict[str, dict[str, Operation]] = {}
    for operation in OPERATIONS:
        route = operation.path_with(f"<str:{operation.subject.in_path}>") if operation.subject else operation.path
        by_path.setdefault(route, {})[operation.method] = operation
    for route, operations in by_path.items():
        # The schema names one set of callers for a whole path.
        [callers] = {operation.callers for operation in operations.values()}
        members = {"operations": operations, "authentication_classes": [AUTHENTICATION[kind] for kind in callers]}
        methods = {method.lower(): described(operation) for method, operation in operations.items()}
        view: Any = type("Route", (Endpoint,), members | methods)
        yield path(route, view.as_view(), name=f"api_{(operations.get('POST') or operations['GET']).name}")


schema = SpectacularAPIView.as_view(renderer_classes=[OpenApiJsonRenderer2, OpenApiJsonRenderer, OpenApiYamlRenderer])

urlpatterns = [
    *routes(),
    re_path(r"^schema/?$", login_not_required(schema), name="schema"),
    re_path(r"^docs/?$", login_not_required(reference.page), name="api_docs"),
]

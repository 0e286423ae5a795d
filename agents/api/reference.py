"""The OpenAPI schema as a page. Swagger UI and ReDoc need inline styles, which the content policy forbids."""

import functools
import re
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe
from drf_spectacular.generators import SchemaGenerator

Json = dict[str, Any]


@require_safe
def page(request: HttpRequest) -> HttpResponse:
    return render(request, "agents/api_reference.html", reference())


@functools.cache
def reference() -> Json:
    schema = SchemaGenerator().get_schema(public=True)
    shapes = schema["components"]["schemas"]
    groups: dict[str, list[Json]] = {}
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            query = [p for p in operation.get("parameters", []) if p["in"] == "query"]
            answers = {status: reply for status, reply in operation["responses"].items() if status.startswith("2")}
            groups.setdefault(operation["tags"][0], []).append(
                {
                    "method": method.upper(),
                    "path": path.removeprefix("/api/v1"),
                    "about": operation.get("description", ""),
                    "query": [row(p["name"], p["schema"] | {"description": p.get("description", "")}) for p in query],
                    "body": fields(operation.get("requestBody", {}), shapes),
                    "statuses": list(answers),
                    "answer": fields(next(iter(answers.values())), shapes),
                }
            )
    nested = set(re.findall(r"#/components/schemas/(\w+)", str(shapes))) | {"Problem"}
    named = {name: rows(shapes[name]) for name in sorted(nested)}
    return {"about": schema["info"]["description"], "groups": groups, "shapes": named}


def fields(message: Json, shapes: Json) -> list[Json]:
    shape: Json = next((each["schema"] for each in message.get("content", {}).values()), {})
    return rows(shapes[kind(shape)]) if "$ref" in shape else []


def rows(shape: Json) -> list[Json]:
    return [row(name, field, name in shape.get("required", ())) for name, field in shape["properties"].items()]


def row(name: str, field: Json, required: bool = False) -> Json:
    return {"name": name, "kind": kind(field), "required": required, "about": field.get("description", "")}


def kind(field: Json) -> str:
    if "$ref" in field:
        return field["$ref"].rpartition("/")[2]
    if "enum" in field:
        return " | ".join(map(str, field["enum"]))
    if choices := field.get("anyOf") or field.get("oneOf") or field.get("allOf"):
        return " | ".join(map(kind, choices))
    name = field.get("type", "any")
    return f"list of {kind(field['items'])}" if name == "array" else name if isinstance(name, str) else " | ".join(name)

"""Lists, a page at a time."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.utils.encoding import escape_uri_path

from agents.api import bodies
from agents.api.endpoint import Endpoint
from handover.errors import invalid
from handover.web.responses import json_response


def link(view: Endpoint, **query: Any) -> str:
    return f"{settings.PUBLIC_URL}{escape_uri_path(view.request.path)}?{urlencode(query)}"


def page(view: Endpoint, rows: QuerySet[Any], shape: Callable[[Any], Any], *, newest_first: bool) -> HttpResponse:
    """The cursor is the id of the last row shown, so rows that arrive meanwhile shift nothing."""
    query = view.query(bodies.Page)
    beyond, sign = ("lt", "-") if newest_first else ("gt", "")
    if cursor := query.get("cursor"):
        if (last := rows.filter(pk=cursor).first()) is None:
            raise invalid("cursor", "Not from this list. Follow `next` as it is")
        tied = Q(created_at=last.created_at, **{f"pk__{beyond}": last.pk})
        rows = rows.filter(Q(**{f"created_at__{beyond}": last.created_at}) | tied)
    found = list(rows.order_by(f"{sign}created_at", f"{sign}pk")[: query["limit"] + 1])
    shown = found[: query["limit"]]
    following = link(view, cursor=shown[-1].pk, limit=query["limit"]) if len(found) > len(shown) else None
    return json_response({"results": [shape(row) for row in shown], "next": following})

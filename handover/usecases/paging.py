"""Lists, a page at a time.

DRF's CursorPagination is not used. It steps over rows with equal times by an offset, so with three rows of one time
and pages of two, a row that arrived between the pages made it list one twice. Its cursors also differ from ours.
"""

from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from django.db.models import Q, QuerySet

from handover.protocol.errors import invalid
from handover.protocol.host import Json

T = TypeVar("T")


class Page(NamedTuple, Generic[T]):
    results: list[T]
    next_query: Json | None  # the query that asks for the next page, if there is one


def page(rows: QuerySet[Any], serialize: Callable[[Any], T], *, newest_first: bool, cursor: str, limit: int) -> Page[T]:
    """The cursor is the id of the last row shown, so rows that arrive meanwhile shift nothing."""
    beyond, sign = ("lt", "-") if newest_first else ("gt", "")
    if cursor:
        if (last := rows.filter(pk=cursor).first()) is None:
            raise invalid("cursor", "Not from this list. Follow `next` as it is")
        tied = Q(created_at=last.created_at, **{f"pk__{beyond}": last.pk})
        rows = rows.filter(Q(**{f"created_at__{beyond}": last.created_at}) | tied)
    found = list(rows.order_by(f"{sign}created_at", f"{sign}pk")[: limit + 1])
    shown = found[:limit]
    next_query = {"cursor": shown[-1].pk, "limit": limit} if len(found) > limit else None
    return Page([serialize(row) for row in shown], next_query)

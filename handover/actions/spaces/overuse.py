"""The record of a page or a program that was stopped for its memory, in a space that carries on."""

from django.db import transaction

from handover.actions.base import audit
from handover.models import Space


@transaction.atomic
def record_stop(*, space: Space, why: str) -> None:
    audit("space.over_limit", None, space, why=why)

"""Time to answer, and outcomes."""

import statistics
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet

from handover.models import Question, Team

GROUPS = 10
OUTCOMES = [status for status in Question.Status.values if status != Question.Status.PENDING]


@dataclass
class Bar:
    name: str
    count: int
    median: timedelta | None  # from asking to Done
    parts: list[tuple[str, int, str, str]]  # the outcome and its count; where it starts and its width, in percent

    @property
    def median_in_words(self) -> str:
        if self.median is None:
            return "–"
        seconds = self.median.total_seconds()
        return (
            f"{seconds:.0f} s"
            if seconds < 90
            else f"{seconds / 60:.0f} min"
            if seconds < 5400
            else f"{seconds / 3600:.1f} h"
        )


def charts(teams: QuerySet[Team], since: datetime) -> dict[str, list[Bar]]:
    ended = Question.objects.filter(conversation__team__in=teams, created_at__gte=since, ended_at__isnull=False)
    asked = ended.exclude(kind=Question.Kind.TAKEOVER)
    rows = list(asked.values_list("task__agent__name", "site", "status", "created_at", "ended_at"))
    return {"Agent": bars(rows, 0), "Site": bars(rows, 1)} if rows else {}


def bars(rows: list[tuple], column: int) -> list[Bar]:
    groups = defaultdict(list)
    for row in rows:
        groups[row[column] or "No page"].append(row[2:])
    largest = sorted(groups.items(), key=lambda group: -len(group[1]))[:GROUPS]
    unit, made = 100 / len(largest[0][1]), []
    for name, questions in largest:
        counts, parts, before = Counter(status for status, *_ in questions), [], 0
        for outcome in filter(counts.get, OUTCOMES):
            parts.append((outcome, counts[outcome], f"{before * unit:.2f}", f"{counts[outcome] * unit:.2f}"))
            before += counts[outcome]
        waits = [end - start for status, start, end in questions if status == Question.Status.DONE]
        made.append(Bar(name, len(questions), statistics.median(waits) if waits else None, parts))
    return made

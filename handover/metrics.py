"""What /metrics shows. Histograms are this process's own. Gauges come from the database."""

from collections.abc import Iterator

from django.db.models import Count
from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from handover.control import Ownership, State
from handover.models import Delivery, Machine, Space


class Gauges(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        spaces = Space.objects.filter(state=State.OPEN)
        asking = spaces.filter(ownership=Ownership.DELEGATED)
        yield GaugeMetricFamily(
            "handover_questions_waiting", "Pending, with no holder.", asking.filter(holder=None).count()
        )
        yield GaugeMetricFamily(
            "handover_questions_held", "Pending, with a holder.", asking.exclude(holder=None).count()
        )
        unsent = Delivery.objects.exclude(due_at=None).count()
        yield GaugeMetricFamily("handover_deliveries_pending", "Emails and webhooks that have yet to be sent.", unsent)
        by_host = GaugeMetricFamily("handover_spaces", "Open spaces.", labels=["host"])
        hosts = dict.fromkeys(Machine.objects.values_list("url", flat=True) or [""], 0)
        for host, count in (hosts | dict(spaces.values_list("host").annotate(Count("pk")))).items():
            by_host.add_metric([host or "local"], count)
        yield by_host


REGISTRY = CollectorRegistry()
REGISTRY.register(Gauges())
ProcessCollector(registry=REGISTRY)
TIME_TO_ANSWER = Histogram(
    "handover_time_to_answer_seconds",
    "From a question's asking to its end.",
    ["outcome"],
    buckets=(5, 15, 30, 60, 120, 300, 600, 1800, 3600, 14_400, 86_400),
    registry=REGISTRY,
)
HAND_BACK = Histogram(
    "handover_hand_back_seconds", "From the arrival of Done to the host letting the agent drive.", registry=REGISTRY
)

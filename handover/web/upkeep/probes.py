"""For load balancers and Prometheus."""

from collections.abc import Iterator

import prometheus_client
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from handover.infra.metrics import REGISTRY
from handover.models import Delivery, Machine, Question, Space
from handover.protocol.control import State
from handover.protocol.errors import Problem
from handover.transport.requests import hosts_of
from handover.usecases.health import require_healthy


class Gauges(Collector):
    """These are read from the database, so every web process gives the same values."""

    def collect(self) -> Iterator[GaugeMetricFamily]:
        spaces = Space.objects.filter(state=State.OPEN)
        asking = Question.objects.filter(ended_at=None)
        yield GaugeMetricFamily(
            "handover_questions_waiting", "Pending, with no holder.", asking.filter(held_since=None).count()
        )
        yield GaugeMetricFamily(
            "handover_questions_held", "Pending, with a holder.", asking.exclude(held_since=None).count()
        )
        unsent = Delivery.objects.exclude(due_at=None).count()
        yield GaugeMetricFamily("handover_deliveries_pending", "Emails and webhooks that have yet to be sent.", unsent)
        by_host = GaugeMetricFamily("handover_spaces", "Open spaces.", labels=["host"])
        hosts = dict.fromkeys(Machine.objects.values_list("url", flat=True) or [""], 0)
        for host, count in (hosts | dict(spaces.values_list("host").annotate(Count("pk")))).items():
            by_host.add_metric([host or "local"], count)
        yield by_host


REGISTRY.register(Gauges())


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    require_healthy(hosts_of(request))
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        raise Problem("unauthenticated", "Send HANDOVER_METRICS_TOKEN as a bearer token.")
    return HttpResponse(prometheus_client.generate_latest(REGISTRY), content_type=prometheus_client.CONTENT_TYPE_LATEST)

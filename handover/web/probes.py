"""For load balancers and Prometheus."""

import prometheus_client
from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from handover.errors import Problem
from handover.hosting.keeper import keeper
from handover.metrics import REGISTRY


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """A host that fails later does not count: the pages still have to say what became of its spaces."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    if not keeper.fleet.has_reached_one:
        raise Problem("host_unavailable", "No host has been reached yet.")
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    given = request.headers.get("Authorization", "")
    if not settings.METRICS_TOKEN or not constant_time_compare(given, f"Bearer {settings.METRICS_TOKEN}"):
        raise Problem("unauthenticated", "Send HANDOVER_METRICS_TOKEN as a bearer token.")
    return HttpResponse(prometheus_client.generate_latest(REGISTRY), content_type=prometheus_client.CONTENT_TYPE_LATEST)

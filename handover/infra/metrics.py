"""What /metrics shows about this process. The gauges that are read from the database are in `web/upkeep/probes.py`."""

from prometheus_client import CollectorRegistry, Gauge, Histogram, Info, ProcessCollector

from handover.version import VERSION

REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)
Info("handover", "The version of this process.", registry=REGISTRY).info({"version": VERSION})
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
WAITERS = Gauge("handover_waiters", "Requests and sockets that are waiting for a change.", registry=REGISTRY)

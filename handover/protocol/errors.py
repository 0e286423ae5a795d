"""Every refusal: a stable code, its HTTP status, and what to do next."""

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from handover.lib.background import ExpectedError


class Kind(NamedTuple):
    status: int
    title: str
    next_step: str
    retry_after: int | None = None


KINDS = {
    "invalid": Kind(400, "Invalid request", "Correct the request and send it again."),
    "stale_ref": Kind(400, "Stale ref", "Use a ref from the latest result, or get one with find."),
    "unauthenticated": Kind(401, "Not authenticated", "Send a valid token as 'Authorization: Bearer TOKEN'."),
    "forbidden": Kind(403, "Forbidden", ""),
    "address_blocked": Kind(403, "Address blocked", "Use another address, or ask an admin to allow this one."),
    "read_limit_reached": Kind(403, "Read limit reached", "Finish the task with what you have read."),
    "not_found": Kind(404, "Not found", ""),
    "method_not_allowed": Kind(405, "Method not allowed", ""),
    "task_ended": Kind(409, "Task ended", "Stop working on it. New work needs a new task."),
    "space_closed": Kind(409, "Space closed", "Open a new space if there is more to do."),
    "space_lost": Kind(409, "Space lost", "Its browser is gone. Reopen it, or open a new space."),
    "question_closed": Kind(409, "Question closed", ""),
    "question_pending": Kind(409, "Question pending", ""),
    "not_carried_over": Kind(409, "Not carried over", "Sign in the ordinary way, or press Done again."),
    "already_claimed": Kind(409, "Already claimed", ""),
    "name_conflict": Kind(409, "Name conflict", "Choose another name, or complete that space first."),
    "idempotency_conflict": Kind(409, "Idempotency conflict", "Use a new key for each new request."),
    "already_executed": Kind(409, "Already executed", "Do not repeat it: read the page to see its effect."),
    "outcome_unknown": Kind(409, "Outcome unknown", "Check the current state before you try again."),
    "profile_unreadable": Kind(409, "Profile unreadable", "Tell whoever runs the server."),
    "too_large": Kind(413, "Too large", ""),
    "tool_failed": Kind(422, "Tool failed", ""),
    "user_in_control": Kind(
        423,
        "A person is in control",
        "Do not retry or work around this. Wait on the space's control route, then read the page again.",
    ),
    "rate_limited": Kind(429, "Too many requests", "Wait, then try again.", retry_after=1),
    "internal": Kind(500, "Server error", "The server's log has the cause."),
    "at_capacity": Kind(503, "At capacity", "Complete a space, or try again later.", retry_after=10),
    "host_unavailable": Kind(503, "Host unavailable", "Try again shortly.", retry_after=2),
    "unavailable": Kind(503, "Unavailable", "Try again shortly.", retry_after=1),
    "storage_full": Kind(503, "Storage full", "Tell whoever runs the server, then try again.", retry_after=30),
}


class Problem(ExpectedError):
    """A refusal, shown to agents as RFC 9457 problem details and to people as its cause."""

    def __init__(self, code: str, cause: str = "", **extra: Any) -> None:
        self.code = code
        self.kind = KINDS[code]
        self.cause = cause or f"{self.kind.title}."
        self.extra = extra
        super().__init__(self.cause)

    @property
    def started(self) -> bool:
        """Whether the call had begun when it failed, and so may have had an effect."""
        return self.code == "tool_failed" or self.extra.get("outcome") == "unknown"

    def as_json(self) -> dict[str, Any]:
        return {
            "type": f"urn:handover:problem:{self.code}",
            "title": self.kind.title,
            "status": self.kind.status,
            "code": self.code,
            "detail": f"{self.cause} {self.kind.next_step}".strip(),
            **self.extra,
        }


@contextlib.contextmanager
def ignoring_outages() -> Iterator[None]:
    """Carry on if the database or a host is away for a moment. For work that is tried again later anyway."""
    try:
        yield
    except Problem as problem:
        if problem.kind.status != 503:
            raise


def invalid_fields(faults: Iterable[tuple[str, str]]) -> Problem:
    """One `invalid` that names each field at fault."""
    errors = {field[:100]: message.rstrip(".") for field, message in list(faults)[:20]}
    return Problem("invalid", " ".join(f"{field}: {text}." for field, text in errors.items()), errors=errors)


def invalid(field: str, message: str) -> Problem:
    return invalid_fields([(field, message)])

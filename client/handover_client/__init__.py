"""Drive a Handover browser, and hand it to a person when you are stuck."""

from handover_client.client import AsyncClient, Client
from handover_client.errors import (
    ApiError,
    HandOffCancelledError,
    HandOffError,
    HandOffExpiredError,
    HandOffInterruptedError,
    HandOffWithdrawnError,
    HandoverError,
    SpaceEndedError,
    TaskEndedError,
    UnreachableError,
    UserControlError,
    WaitTimeoutError,
)
from handover_client.modes import Async, Sync
from handover_client.questions import HandOff, Question
from handover_client.spaces import Space
from handover_client.tasks import Task

__all__ = [
    "ApiError",
    "Async",
    "AsyncClient",
    "Client",
    "HandOff",
    "HandOffCancelledError",
    "HandOffError",
    "HandOffExpiredError",
    "HandOffInterruptedError",
    "HandOffWithdrawnError",
    "HandoverError",
    "Question",
    "Space",
    "SpaceEndedError",
    "Sync",
    "Task",
    "TaskEndedError",
    "UnreachableError",
    "UserControlError",
    "WaitTimeoutError",
]

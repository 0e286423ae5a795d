"""Everything that the client raises."""

from typing import Any


class HandoverError(Exception):
    pass


class UnreachableError(HandoverError):
    """The server did not answer, also after retries."""


class WaitTimeoutError(HandoverError, TimeoutError):
    """Your own `timeout` passed. Nothing has changed, and you can wait again."""


class ApiError(HandoverError):
    """The server refused. `code` is stable, and the text says what to do next."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem)
        self.problem = problem
        self.code: str = problem["code"]
        self.status: int = problem["status"]

    def __str__(self) -> str:
        return str(self.problem["detail"])


class UserControlError(ApiError):
    """A person has the space. Do not retry: wait for control, then read the page again."""


class SpaceEndedError(ApiError):
    """The space is closed or lost."""


class TaskEndedError(ApiError):
    """The task is done, failed or cancelled."""


class HandOffError(HandoverError):
    """A question ended other than by Done or an answer."""

    def __init__(self, question: dict[str, Any]) -> None:
        super().__init__(question)
        self.question = question

    def __str__(self) -> str:
        return " ".join(filter(None, [self.question.get("obstacle"), self.question["next_step"]]))


class HandOffCancelledError(HandOffError):
    """A person cancelled the task."""


class HandOffExpiredError(HandOffError):
    """Nobody came in time. The space is the agent's again."""


class HandOffWithdrawnError(HandOffError):
    """The agent took the space back, or completed it; or a person who had taken control gave it back."""


class HandOffInterruptedError(HandOffError):
    """The browser was lost."""


REFUSALS = {
    "user_in_control": UserControlError,
    "space_closed": SpaceEndedError,
    "space_lost": SpaceEndedError,
    "task_ended": TaskEndedError,
}
ENDINGS = {
    "cancelled": HandOffCancelledError,
    "expired": HandOffExpiredError,
    "withdrawn": HandOffWithdrawnError,
    "interrupted": HandOffInterruptedError,
}


def refusal(problem: dict[str, Any]) -> ApiError:
    return REFUSALS.get(problem["code"], ApiError)(problem)

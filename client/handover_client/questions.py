"""A request for a person, and waiting for their answer."""

from typing import Literal, TypedDict

from handover_client import errors
from handover_client.api import Api, Json, Resource
from handover_client.modes import Mode, operation


class Sign(TypedDict, total=False):
    """What a page shows. If both are given, both must be there."""

    url: str  # part of its address, or a glob for all of it
    text: str


class SignInOptions(TypedDict, total=False):
    assignee: str
    timeout: float  # seconds until the question expires
    done_when: Sign  # The hand-off ends by itself, a few seconds after the page shows this.


class AskOptions(SignInOptions, total=False):
    reason: Literal["auth", "captcha", "payment", "other"]
    sealed: bool  # The person works in a fresh browser, and the agent gets only its login and address.


class HandOff(Resource[Mode]):
    def __init__(self, api: Api[Mode], outcome: Json) -> None:
        super().__init__(api)
        self.done: bool = outcome["done"]
        self.skipped: str | None = outcome.get("skipped")
        self.question: Json = outcome.get("question", {})
        self.id: str | None = self.question.get("id")
        self.url: str | None = self.question.get("url")

    def __repr__(self) -> str:
        return f"<HandOff {self.id or self.skipped}>"

    @operation
    async def wait(self, timeout: float | None = None) -> Json:
        """Return the question once it is done. Every other ending raises its own HandOffError.

        Done does not prove that it worked: read the page again.
        """
        if self.id is None:
            detail = "Nobody was asked, because the space is already a person's."
            raise errors.UserControlError({"code": "user_in_control", "status": 423, "detail": detail})
        self.question = await self._api.wait(f"/questions/{self.id}", lambda q: q["status"] != "pending", timeout)
        if self.question["status"] != "done":
            raise errors.ENDINGS.get(self.question["status"], errors.HandOffError)(self.question)
        return self.question

"""A request for a person, and waiting for their answer."""

from typing import Literal, TypedDict
from urllib.parse import quote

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


class QuestionOptions(TypedDict, total=False):
    choices: list[str]
    multiple: bool  # The person may choose several, and the value is a list.
    assignee: str
    timeout: float  # seconds until the question expires
    space: str  # the name or id of one whose picture goes with the question


async def answered(api: Api[Mode], id: str, timeout: float | None) -> Json:
    return await api.wait(f"/questions/{id}", lambda question: question["status"] != "pending", timeout)


def require_done(question: Json) -> Json:
    if question["status"] != "done":
        raise errors.ENDINGS.get(question["status"], errors.HandOffError)(question)
    return question


class Question(Resource[Mode]):
    """A choice, a text or an approval; or a hand-off, found by its id. `data` is its state when it was fetched."""

    def __init__(self, api: Api[Mode], data: Json) -> None:
        super().__init__(api)
        self.data = data
        self.id: str = data["id"]
        self.url: str = data["url"]

    def __repr__(self) -> str:
        return f"<Question {self.id}>"

    @operation
    async def wait(self, timeout: float | None = None) -> Json:
        """Return the question once it is done, with its `answer`. Every other ending raises its own HandOffError.

        An approval that was rejected is done too: its `answer` has the `value` false.
        """
        self.data = await answered(self._api, self.id, timeout)
        return require_done(self.data)

    @operation
    async def withdraw(self) -> Json:
        self.data = await self._api.post(f"/questions/{self.id}/withdraw")
        return self.data

    @operation
    async def guest_link(self, email: str | None = None) -> str:
        """An address at which somebody with no account can answer. It needs the guests permission."""
        return (await self._api.read(f"/questions/{self.id}/guest-link", email=email))["url"]


class Questions(Resource[Mode]):
    @operation
    async def get(self, id: str) -> Question[Mode]:
        """For the `approval` in a tool's result, say."""
        return Question(self._api, await self._api.get(f"/questions/{quote(id, safe='')}"))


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

    @property
    def obstacle(self) -> str:
        """Why a sign-in needed a person, as of the last `wait`. It is empty if nobody was needed."""
        return str(self.question.get("obstacle", ""))

    @operation
    async def wait(self, timeout: float | None = None) -> Json:
        """Return the question once it is done. Every other ending raises its own HandOffError.

        Done does not prove that it worked: read the page again.
        """
        self.question = await answered(self._api, self._asked()["id"], timeout)
        return require_done(self.question)

    @operation
    async def guest_link(self, email: str | None = None) -> str:
        """An address at which somebody with no account can take the controls. It needs the guests permission."""
        return await Question.guest_link(Question(self._api, self._asked()), email)

    def _asked(self) -> Json:
        if self.id is None:
            detail = "Nobody was asked, because the space is already a person's."
            raise errors.UserControlError({"code": "user_in_control", "status": 423, "detail": detail})
        return self.question

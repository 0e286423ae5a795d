"""The model's tools. One that needs a person blocks until they are finished, so the model is not called meanwhile."""

import base64
import contextlib
import json
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, Literal

from handover_browser.tools import ON_DESKTOP, OPEN_A_SPACE
from pydantic_ai import BinaryContent, Tool, ToolReturn

from handover_client import (
    ApiError,
    Async,
    AsyncClient,
    HandOffCancelledError,
    HandOffError,
    HandOffExpiredError,
    HandOffInterruptedError,
    HandOffWithdrawnError,
    Space,
    SpaceEndedError,
    Task,
    TaskEndedError,
    UserControlError,
)
from handover_client.api import Json
from handover_client.worker.loops import Loops

CUT = "[Cut here, because it is too long. Ask for less, as with find or a target.]"
AFTER_OPENING = "Call snapshot to read this page."  # Without this, a small model opens it again and again.
TAKEN_OVER = "A person took control, and has handed back. Your call may not have run. This is the page now."


class Toolbox:
    def __init__(
        self, client: AsyncClient, task: Task[Async], profile: str | None, last_message: str | None, longest_text: int
    ) -> None:
        """A text in a result is cut at `longest_text` characters, so that one page cannot fill the history."""
        self.last_message = last_message
        self.status_line = ""
        self._longest_text = longest_text
        self._loops = Loops()
        self._client = client
        self._task = task
        self._profile = profile
        self._kind: Literal["browser", "desktop"] = "browser"
        self._space: Space[Async] | None = None

    async def tools(self) -> list[Tool[Any]]:
        listed = await self._client.tools()
        self._kind = "desktop" if any(tool["name"] in ON_DESKTOP for tool in listed) else "browser"
        own: list[Any] = [self.sign_in, self.hand_off, self.ask, self.note, self.report_progress, self.fetch]
        return [Tool(each, sequential=True) for each in own] + [self._from_listing(tool) for tool in listed]

    async def news(self) -> list[str]:
        """What people have written since the last look."""
        messages = await self._task.messages(after=self.last_message)
        self.last_message = messages[-1]["id"] if messages else self.last_message
        return [message["text"] for message in messages if message["author_kind"] == "person"]

    async def latest_questions(self) -> list[Json]:
        """After a restart: the last few, once people are finished with them all."""
        asked = []
        for question in (await self._task.questions())[::-1]:
            with contextlib.suppress(HandOffExpiredError, HandOffInterruptedError, HandOffWithdrawnError):
                await question.wait()
            told = ("instruction", "obstacle", "status", "answer", "next_step")
            asked.append({name: question.data.get(name) for name in told})
        return asked[-3:]

    async def note(self, text: str) -> ToolReturn:
        """Keep facts that you will need later, such as what you have found or finished so far."""

        async def keep() -> Json:
            return {"kept": True}  # The call itself is the note, and stays in the history.

        return await self._attempt("note", {"text": text}, keep)

    async def sign_in(self, instruction: str, credential: str | None = None) -> ToolReturn:
        """Get the page signed in, with a stored credential or else by a person, and wait for that.

        Args:
            instruction: One sentence for the person, in case one is needed: which site and which account.
            credential: A stored credential's name. Leave it out, unless an error has asked for one.
        """

        async def ask() -> Json:
            space = await self._open()
            question = await (asked := await space.sign_in(credential, instruction)).wait()
            why = {"obstacle": asked.obstacle} if asked.obstacle else {}
            return why | {"next_step": question["next_step"], "page": await space.snapshot()}

        return await self._attempt("sign_in", {}, ask)

    async def hand_off(self, instruction: str, reason: Literal["auth", "captcha", "payment", "other"]) -> ToolReturn:
        """Ask a person to work in the live page or desktop, and wait until they hand it back.

        Args:
            instruction: One or two sentences that tell the person what to do.
            reason: With auth or payment, what they type is masked in what you read.
        """

        async def ask() -> Json:
            space = await self._open()
            ask_for = space.box_help if self._kind == "desktop" else space.hand_off
            question = await (await ask_for(instruction, reason=reason)).wait()
            return {"next_step": question["next_step"], "page": await space.snapshot()}

        return await self._attempt("hand_off", {"reason": reason}, ask)

    async def ask(
        self,
        kind: Literal["choice", "text", "approval"],
        instruction: str,
        choices: list[str] | None = None,
        multiple: bool = False,
    ) -> ToolReturn:
        """Ask a person for a decision or a fact, and wait for the answer. They also see a picture of your page.

        Args:
            kind: choice: one of your choices. text: a line in their words, never a password. approval: yes or no.
            instruction: The question, with what they need to know to answer it.
            choices: For a choice.
            multiple: They may choose several.
        """

        async def ask() -> Json:
            space = self._space.id if self._space else ""
            asked = await self._task.ask(kind, instruction, choices=choices or [], multiple=multiple, space=space)
            question = await asked.wait()
            return {"next_step": question["next_step"], "answer": question["answer"]}

        return await self._attempt("ask", {"instruction": instruction}, ask)

    async def report_progress(self, text: str) -> ToolReturn:
        """Show the teammate a few words on what you are doing now."""

        async def report() -> Json:
            self.status_line = (await self._task.progress(text))["progress"]
            return {"progress": self.status_line}

        return await self._attempt("report_progress", {}, report)

    async def fetch(self, url: str) -> ToolReturn:
        """Read a public page's text, without the browser and its logins."""
        return await self._attempt("fetch", {"url": url}, partial(self._task.fetch, url))

    def _from_listing(self, tool: Json) -> Tool[Any]:
        # A picture is always made small enough for a model, so the model is not offered the choice.
        properties = dict(tool["parameters"]["properties"])
        fitted = {"fit": True} if properties.pop("fit", None) else {}

        async def call(args: Json) -> Json:
            try:
                result = await (await self._open()).call(tool["name"], **args)
            except ApiError as error:
                if "approval" not in error.problem:
                    raise
                result = {
                    "error": "This call did not run, because a request was waiting.",
                    "approval": error.problem["approval"],
                }
            if tool["name"] in OPEN_A_SPACE:
                result.setdefault("next_step", AFTER_OPENING)
            return result | await self._wait_for_approval(result["approval"]) if "approval" in result else result

        async def run(**args: Any) -> ToolReturn:
            return await self._attempt(tool["name"], args, partial(call, args | fitted))

        parameters = tool["parameters"] | {"properties": properties}
        return Tool.from_schema(run, tool["name"], tool["description"], parameters, sequential=True)

    async def _wait_for_approval(self, asked: Json) -> Json:
        question = await (await self._client.questions.get(asked["id"])).wait()
        return {
            "approval": {"request": question["request"], "answer": question["answer"]},
            "next_step": question["next_step"],
        }

    async def _open(self) -> Space[Async]:
        if self._space is None:
            name = f"{self._kind}-{self._task.id[-6:]}"
            self._space = await self._client.spaces.use_or_create(
                name, task=self._task.id, profile=self._profile, kind=self._kind
            )
        return self._space

    async def _attempt(self, tool: str, args: Json, work: Callable[[], Awaitable[Json]]) -> ToolReturn:
        try:
            result = await self._despite_people(work)
        except (HandOffCancelledError, TaskEndedError):
            raise
        except (ApiError, HandOffError) as error:
            if isinstance(error, SpaceEndedError | HandOffError):
                self._space = None  # The next call finds it again, or opens another.
            result = {"error": str(error)}
        if advice := self._loops.advice(tool, args, result):
            result["warning"] = advice
        content: list[Any] = [f"The teammate adds: {text}" for text in await self.news()]
        if "mime_type" in result:
            content.append(BinaryContent(base64.b64decode(result.pop("data")), media_type=result["mime_type"]))
        return ToolReturn(self._cut(result), content=content or None)

    def _cut(self, value: Any) -> Any:
        if isinstance(value, dict):
            cut = {name: self._cut(each) for name, each in value.items()}
            return cut | ({"next_offset": None} if "next_offset" in cut and cut != value else {})
        if len(text := value if isinstance(value, str) else json.dumps(value)) > self._longest_text:
            return f"{text[: self._longest_text]}\n{CUT}"
        return value

    async def _despite_people(self, work: Callable[[], Awaitable[Json]]) -> Json:
        try:
            return await work()
        except UserControlError:
            space = await self._open()
            await space.wait_for_agent_control()
            return {"next_step": TAKEN_OVER, "page": await self._despite_people(space.snapshot)}

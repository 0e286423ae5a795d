"""The model's tools. One that needs a person blocks until they are finished, so the model is not called meanwhile."""

import base64
import contextlib
import json
from collections.abc import Awaitable, Callable
from typing import Any, Literal

from handover_browser.tools import ON_DESKTOP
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
from handover_client.worker import browsing
from handover_client.worker.loops import Loops

TAKEN_OVER = "A person took control, and has handed back. Your call may not have run. This is the page now."
LEAST_ROOM, MOST_ROOM = 1000, 24_000  # that the server takes for a result's text


class Toolbox:
    def __init__(
        self, client: AsyncClient, task: Task[Async], profile: str | None, last_message: str | None, longest_text: int
    ) -> None:
        """A result is cut at `longest_text`, so that one page cannot fill the history."""
        self.last_message = last_message
        self.status_line = ""
        self._room = min(max(longest_text, LEAST_ROOM), MOST_ROOM)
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
        return [Tool(each, sequential=True) for each in own] + browsing.tools_from(listed, self._use_tools)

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
            return why | {"next_step": question["next_step"]} | await self._page()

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
            return {"next_step": question["next_step"]} | await self._page()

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

    async def fetch(self, url: str, offset: int = 0) -> ToolReturn:
        """Read a public page's text, without the browser and its logins."""

        async def read() -> Json:
            page, end = await self._task.fetch(url), max(offset, 0) + self._room
            rest = f"\n[Cut. Read on with offset {end}.]" if len(page["text"]) > end else ""
            return page | {"text": page["text"][end - self._room : end] + rest}

        return await self._attempt("fetch", {"url": url, "offset": offset}, read)

    async def _use_tools(self, name: str, calls: browsing.Calls) -> ToolReturn:
        async def call() -> Json:
            try:
                answer = await (await self._open()).batch_as_text(calls, max_bytes=self._room)
                approval = answer["results"][-1].get("approval")
            except ApiError as error:
                if not (approval := error.problem.get("approval")):
                    raise
                answer = steps_in(error) | {"error": "This call did not run, because a request was waiting."}
            return answer | {"afterwards": await self._wait_for_approval(approval)} if approval else answer

        return await self._attempt(name, {"calls": calls}, call)

    async def _page(self) -> Json:
        return await (await self._open()).batch_as_text([("snapshot", {})], max_bytes=self._room)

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
            result = {"error": str(error)} | steps_in(error)
        # The text leaves out an address that the model has been told, so only the results show a repeat.
        if advice := self._loops.advice(tool, args, result | {"text": None} if "results" in result else result):
            result["warning"] = advice
        content: list[Any] = [f"The teammate adds: {text}" for text in await self.news()]
        for each in result.pop("results", ()):
            if "mime_type" in each:
                content.append(BinaryContent(base64.b64decode(each["data"]), media_type=each["mime_type"]))
        return ToolReturn(as_text(result), content=content or None)

    async def _despite_people(self, work: Callable[[], Awaitable[Json]]) -> Json:
        try:
            return await work()
        except UserControlError as error:
            steps = {"before": text} if (text := error.problem.get("text")) else {}
            await (await self._open()).wait_for_agent_control()
            return steps | {"next_step": TAKEN_OVER} | await self._despite_people(self._page)


def steps_in(error: Exception) -> Json:
    """What a failed call, or the steps of a batch before it, had already done."""
    problem = error.problem if isinstance(error, ApiError) else {}
    held = {name: json.dumps(problem[name], ensure_ascii=False) for name in ("value", "values") if name in problem}
    return held | {name: problem[name] for name in ("text", "results") if name in problem}


def as_text(result: Json) -> str:
    """A page's text stands as it is, since JSON's escapes cost tokens. What came of an approval follows it."""

    def line(name: str) -> str:
        value = result[name] if isinstance(result[name], str) else json.dumps(result[name], ensure_ascii=False)
        return value if name == "text" else f"{name}: {value}"

    names = sorted(result, key=lambda name: {"text": 1, "afterwards": 2}.get(name, 0))
    return "\n".join(line(name) for name in names if result[name]) or "ok"

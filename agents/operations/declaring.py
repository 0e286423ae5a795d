"""What an operation says about itself. `api/` makes its route from that, and `mcp/` its tool."""

import re
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.conf import settings
from django.utils.encoding import escape_uri_path
from drf_spectacular.utils import inline_serializer
from rest_framework.request import Request
from rest_framework.serializers import Serializer, URLField

from agents import bodies
from handover import selectors
from handover.models import Agent, Question, Task, User
from handover.protocol.host import Json
from handover.usecases.caller import AgentCaller
from handover.usecases.paging import Page
from handover.usecases.spaces.opening import Opened

Run = Callable[..., Coroutine[Any, Any, Any]]
AGENTS, PEOPLE, EITHER = (Agent,), (User,), (Agent, User)


class Subject(NamedTuple):
    """What a path names, such as a task. It is looked up among the caller's own before the operation runs."""

    in_path: str  # its name in the OpenAPI schema
    argument: str  # its name in an MCP tool
    find: Callable[[Any, str], Any] = lambda actor, text: text
    about: str = ""


def find_task(actor: Agent | User, id: str) -> Task:
    return selectors.get_or_404(selectors.tasks_to_replay(actor), id)


def find_question(actor: Agent | User, id: str) -> Question:
    rows = selectors.agent_questions(actor) if isinstance(actor, Agent) else selectors.questions(actor)
    return selectors.get_or_404(rows, id)


SUBJECTS = {
    "{task}": Subject("id", "task", find_task, "Its id. Or name a space of its."),
    "{space}": Subject("space", "space", selectors.agent_space),
    "{question}": Subject("id", "question", find_question, "The question's id."),
    # These stay text, for the use case to look up.
    "{profile}": Subject("name", "name", about="The profile's name."),
    "{id}": Subject("id", "id"),
}


@dataclass(frozen=True)
class Mcp:
    """An operation is also an MCP tool if it has one of these. It says only what differs for a model."""

    name: str = ""
    about: str = ""
    group: str = ""  # It is listed only for a client that asks for this group,
    needs: str | None = None  # and only for an agent that has this permission.
    arguments: type[Serializer] | None = None  # for a body that is not JSON
    then: Callable[[AgentCaller, Any], Awaitable[Json]] | None = None  # Puts the result in a model's terms.
    destroys: bool = False  # It ends or replaces something, so a client may want to ask its user first.
    uses_web: bool = False


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    # It gets the caller, then the path's subject if there is one, and then the checked arguments by name.
    run: Run
    answers: dict[Any, Any]  # shapes by status, the usual one first
    name: str
    about: str
    body: Any = None
    query: type[Serializer] | None = None
    # Further arguments. This is also how a body that is no serializer gets read.
    from_request: Callable[[Request], Json] | None = None
    callers: tuple[type[Agent | User], ...] = AGENTS
    tag: str = ""  # By default, the first part of the path.
    # Whether a retry with the same Idempotency-Key gets the first answer again. What a page said is never stored.
    replays: bool = True
    # Whether the use case does its change through `caller.commit`, so that the key is stored with the change.
    commits: bool = False
    in_schema: bool = True
    mcp: Mcp | None = None

    @property
    def subject(self) -> Subject | None:
        return SUBJECTS[found[0]] if (found := re.search("{.+}", self.path)) else None

    @property
    def arguments(self) -> Any:
        return self.query or self.body or bodies.Nothing

    @property
    def status(self) -> int:
        return next(iter(self.answers))

    def path_with(self, subject: str) -> str:
        return re.sub("{.+}", lambda _: subject, self.path)


def declare(method: str, path: str, run: Run, answer: Any, takes: Any = None, **options: Any) -> Operation:
    """`answer` is the shape of a 200, or shapes by status. `takes` is a GET's query or a POST's body.

    `options` are the other fields of `Operation`. By default it has the name of `run`, and its docstring's first line.
    """
    usual: Json = {"name": getattr(run, "__name__", ""), "about": (run.__doc__ or "").partition("\n")[0]}
    usual["query" if method == "GET" else "body"] = takes
    return Operation(method, path, run, answer if isinstance(answer, dict) else {200: answer}, **usual | options)


get, post = partial(declare, "GET"), partial(declare, "POST")


def page_of(shape: type[Serializer]) -> Serializer:
    name = shape.__name__.removesuffix("Serializer") + "List"
    return inline_serializer(name, {"results": shape(many=True), "next": URLField(allow_null=True)})


def as_json(result: Any, path: str) -> Json:
    """A list gets the address of its next page, which is at `path`."""
    if isinstance(result, Page):
        following = result.next_query and f"{settings.PUBLIC_URL}{escape_uri_path(path)}?{urlencode(result.next_query)}"
        return {"results": result.results, "next": following}
    return result.space if isinstance(result, Opened) else result

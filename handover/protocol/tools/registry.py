"""The one list of tools, and all that other code knows of each.

The routes, the OpenAPI schema, MCP, the runner and the replay read it. `scripts/generate.py` writes the client's
methods, the command's table and the docs' tables from it.
"""

import enum
import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import BaseModel, Field, ValidationError, create_model
from pydantic.alias_generators import to_camel

from handover.protocol.errors import Problem, invalid_fields
from handover.protocol.host import Json
from handover.protocol.tools.arguments import Args
from handover.protocol.tools.results import Outcome
from handover.protocol.tools.schemas import portable

Declared = TypeVar("Declared", bound=type[Args])


class Kind(enum.Enum):
    MOVES = enum.auto()  # It changes which page shows, or how. A replay gives the address where it led.
    WAITS = enum.auto()  # It changes nothing, so it also works while the next page waits for an approval.
    READS = enum.auto()  # It says what is on the page, so it counts against a task's read limit.
    ACTS = enum.auto()


MOVES, WAITS, READS, ACTS = Kind
PRESS, PRESS_OR_EDIT, MOVE = ("press",), ("press", "edit"), ("move",)
CHANGES = Field(False, description="Also say what this did to the page.")


class InReplay(NamedTuple):
    words: str  # {address} stands for the step's.
    before_element: str = ""  # Said instead, before the element's name, if that is known.
    events: tuple[str, ...] = ()  # the page's events that tell which element it has acted on


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    args: type[Args]
    kind: Kind
    positions: str  # the arguments that the client and the command take without their names, in order
    in_replay: InReplay
    result: type[BaseModel] = Outcome
    needs: str | None = None  # the permission that the agent must have
    group: str = ""  # MCP lists it only for a client that asks for this group.
    mcp_alias: str = ""  # Playwright MCP's name for it, where that is another
    command_positions: str = ""  # where the command's are not the client's
    settles: bool = True  # If it acts on a page or moves, the call waits for what the page does in answer.
    runs_code: bool = False  # Code can read a page in any way, so a task with a read limit may not call it.
    despite_dialog: bool = False  # It also works while a dialog blocks the page.
    opens_space: bool = False  # Over MCP and in the command, it opens a space whose name is new.
    stores_file: bool = False  # It only reads, but a second call would store a second file.
    harmless: bool = False  # It acts, but presses nothing and changes no text.
    outlasts_hold: bool = False  # A hold pauses it instead of ending it, so it keeps its own time limit.

    @property
    def reads(self) -> bool:
        return self.kind is READS

    @property
    def on_desktop(self) -> bool:
        return self.needs == "desktop"

    @property
    def acts_on_page(self) -> bool:
        return self.kind in (ACTS, MOVES) and self.settles and not self.on_desktop

    @property
    def reports_changes(self) -> bool:
        """Whether it takes the argument `changes`."""
        return not self.reads and not self.on_desktop

    @property
    def fills(self) -> bool:
        """Whether it is given the values that it leaves in fields, so that `changes` need not repeat them."""
        return self.kind is ACTS and not {"text", "values", "fields"}.isdisjoint(self.args.model_fields)

    @property
    def can_destroy(self) -> bool:
        """Whether it could delete or overwrite something, so that an MCP client may want to ask its user first."""
        return self.kind is ACTS and not self.harmless

    @property
    def explanation(self) -> str:
        """For people. A model is not shown a tool that its agent may not call."""
        return f"{self.description} Needs the {self.needs} permission." if self.needs else self.description

    @property
    def mcp_name(self) -> str:
        return self.name if self.on_desktop else f"browser_{self.mcp_alias or self.name}"

    @functools.cached_property
    def parameters(self) -> Json:
        """The arguments as a JSON Schema, in the plain form that every model's provider takes."""
        schema = self.args.model_json_schema()
        return portable(schema | {"description": None}, schema.get("$defs", {}))

    def parse(self, args: Json) -> Args:
        try:
            # Models often send null for an argument that they mean to leave out.
            return self.args.model_validate({name: value for name, value in args.items() if value is not None})
        except ValidationError as error:
            raise invalid_fields(map(self._fault, error.errors())) from None

    def _fault(self, error: Any) -> tuple[str, str]:
        message = error["msg"].removeprefix("Value error, ")
        if error["type"] == "extra_forbidden" and len(error["loc"]) == 1:
            message = f"Not an argument of {self.name}, which takes {', '.join(map(to_camel, self.args.model_fields))}"
        return ".".join(map(str, error["loc"])) or "body", message


TOOLS: dict[str, Tool] = {}


def tool(name: str, kind: Kind, positions: str, in_replay: InReplay, **options: Any) -> Callable[[Declared], Declared]:
    """Declare a tool, on the class of its arguments. That class's docstring is what a model is told of the tool."""

    def declare(args: Declared) -> Declared:
        assert args.__doc__, f"The tool {name} needs a docstring."
        declared = Tool(name, " ".join(args.__doc__.split()), args, kind, positions, in_replay, **options)
        if declared.reports_changes:
            about: dict[str, Any] = {"__base__": args, "__doc__": args.__doc__, "__module__": args.__module__}
            args = cast(Declared, create_model(args.__name__, changes=(bool, CHANGES), **about))
        TOOLS[name] = replace(declared, args=args)
        return args

    return declare


def find(name: str) -> Tool:
    if name not in TOOLS:
        raise Problem("not_found", f"There is no tool {name[:60]!r}. The tools are {', '.join(sorted(TOOLS))}.")
    return TOOLS[name]

"""The one list of tools. The routes, the OpenAPI schema, MCP and the lock all come from it."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Annotated, Any, get_type_hints

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from handover.errors import Problem, invalid_fields
from handover.host.interface import Json
from handover.host.tools.results import Outcome

# Models often send a code or an amount as a number.
Text = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
TARGET = Field(
    min_length=1,
    max_length=2000,
    description="A ref from the last snapshot, such as e12, or a Playwright selector.",
    validation_alias=AliasChoices("target", "ref", "selector"),
)
Target = Annotated[str, TARGET]
OptionalTarget = Annotated[str | None, TARGET]
Seconds = Annotated[float, Field(gt=0, le=50, description="Seconds to wait before giving up.")]


class Shape(BaseModel):
    """Names are Playwright MCP's, in camelCase. snake_case works too."""

    model_config = ConfigDict(
        extra="forbid",
        alias_generator=to_camel,
        populate_by_name=True,
        allow_inf_nan=False,
        hide_input_in_errors=True,
    )


class Args(Shape):
    timeout: Seconds = 10


class ElementArgs(Args):
    element: Text | None = Field(None, description="The element in words. Accepted and ignored.")


NOISE = ("title", "minLength", "maxLength", "additionalProperties")
Function = Callable[[Any, Any], Awaitable[Json | None]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    run: Function
    args: type[Args]
    result: type[BaseModel]
    needs: str | None  # the agent's permission
    reads: bool  # counts against a task's read limit
    despite_dialog: bool

    @property
    def on_desktop(self) -> bool:
        return self.needs == "desktop"

    @property
    def runs_code(self) -> bool:
        """Code can read a page in any way, so a task with a read limit may run none."""
        return self.name in ("evaluate", "exec")

    @functools.cached_property
    def parameters(self) -> Json:
        """The arguments as a JSON Schema, in the plain form that every model's provider takes."""
        schema = self.args.model_json_schema()
        return plain(schema, schema.pop("$defs", {}))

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


def plain(schema: Json, shapes: Json) -> Json:
    """Without references, nulls, titles and the limits on length, which would only cost a model tokens."""
    if "$ref" in schema:
        schema = shapes[schema["$ref"].rpartition("/")[2]]
    kept = {name: value for name, value in schema.items() if name not in NOISE and value is not None}
    if choices := [plain(each, shapes) for each in kept.pop("anyOf", ()) if each.get("type") != "null"]:
        kept |= choices[0] if len(choices) == 1 else {"anyOf": choices}
    if "items" in kept:
        kept["items"] = plain(kept["items"], shapes)
    if "properties" in kept:
        kept["properties"] = {name: plain(each, shapes) for name, each in kept["properties"].items()}
    return kept


TOOLS: dict[str, Tool] = {}


def tool(
    *,
    name: str = "",
    result: type[BaseModel] = Outcome,
    needs: str | None = None,
    reads: bool = False,
    despite_dialog: bool = False,
) -> Callable[[Function], Function]:
    def register(run: Function) -> Function:
        args, description = get_type_hints(run)["args"], inspect.getdoc(run) or ""
        entry = Tool(name or run.__name__, description, run, args, result, needs, reads, despite_dialog)
        TOOLS[entry.name] = entry
        return run

    return register


def find(name: str) -> Tool:
    if name not in TOOLS:
        raise Problem("not_found", f"There is no tool {name[:60]!r}. The tools are {', '.join(sorted(TOOLS))}.")
    return TOOLS[name]

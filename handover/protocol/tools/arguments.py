"""The kinds of argument that many tools share."""

from typing import Annotated

from pydantic import AliasChoices, BaseModel, ConfigDict, Field
from pydantic.alias_generators import to_camel

# Models often send a code or an amount as a number.
Text = Annotated[str, Field(max_length=100_000, coerce_numbers_to_str=True)]
TARGET = Field(
    min_length=1,
    max_length=2000,
    description="A snapshot's ref, such as e12, or a selector.",
    validation_alias=AliasChoices("target", "ref", "selector"),
)
Target = Annotated[str, TARGET]
OptionalTarget = Annotated[str | None, TARGET]
Seconds = Annotated[float, Field(gt=0, le=50, description="In seconds.")]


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
    element: Text | None = Field(None, description="Ignored.")

"""What a viewer may send. Never log one of these, or an error about one: they hold what a person types."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

MAX_TEXT = 100_000
MAX_FILES = 500
ALT, CONTROL, META, SHIFT = 1, 2, 4, 8

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
Modifiers = Annotated[int, Field(ge=0, le=15)]
Word = Annotated[str, Field(max_length=64)]
Line = Annotated[str, Field(max_length=16_384)]


class Message(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, hide_input_in_errors=True)


class Ack(Message):
    type: Literal["ack"]
    seq: int = Field(ge=0, lt=2**32)


class Tock(Message):
    type: Literal["tock"]
    tick: int = Field(ge=0)


class Visible(Message):
    type: Literal["visible"]
    visible: bool


class Listen(Message):
    """Whether this viewer wants the page's sound. Only the holder gets it."""

    type: Literal["listen"]
    on: bool


class Screen(Message):
    """The holder's screen: its pixel ratio and, if the page should be laid out for it, its size in CSS pixels."""

    type: Literal["screen"]
    ratio: float = Field(ge=1, le=2)
    width: int | None = Field(default=None, ge=250, le=1279)
    height: int | None = Field(default=None, ge=150, le=1400)


class Point(Message):
    type: Literal["pointer"]
    x: Coordinate
    y: Coordinate
    buttons: int = Field(ge=0, le=7)  # as in the DOM: 1 left, 2 right, 4 middle
    modifiers: Modifiers = 0


class Wheel(Message):
    type: Literal["wheel"]
    x: Coordinate
    y: Coordinate
    dx: Coordinate
    dy: Coordinate


class Key(Message):
    type: Literal["key"]
    down: bool
    key: Word
    code: Word = ""
    modifiers: Modifiers = 0


class Text(Message):
    type: Literal["text", "paste"]
    text: str = Field(max_length=MAX_TEXT)


class Go(Message):
    type: Literal["go"]
    url: Line


class PickTab(Message):
    type: Literal["select_tab", "close_tab"]
    tab: Word


class Reply(Message):
    type: Literal["reply"]
    prompt: int
    accept: bool
    text: Line = ""
    username: Line = ""
    password: Line = ""
    remember: bool = False
    files: list[Word] = Field(default=[], max_length=MAX_FILES)
    paths: list[Line] = Field(default=[], max_length=MAX_FILES)  # for a folder: where each file is in it


class Drop(Message):
    type: Literal["drop"]
    x: Coordinate
    y: Coordinate
    files: list[Word] = Field(min_length=1, max_length=MAX_FILES)


class Lend(Message):
    type: Literal["lend"]
    site: Line
    lent: bool


class Signal(Message):
    type: Literal["back", "forward", "reload", "let_go", "fields", "sync", "still_here"]


Input = Point | Wheel | Key | Text | Go | PickTab | Reply | Drop | Lend | Screen | Signal
ViewerMessage = Ack | Tock | Visible | Listen | Input
ADAPTER: TypeAdapter[ViewerMessage] = TypeAdapter(
    Annotated[ViewerMessage, Field(discriminator="type")], config=ConfigDict(hide_input_in_errors=True)
)


def parse(text: str) -> ViewerMessage:
    """Raises ValueError for anything else."""
    return ADAPTER.validate_json(text)


def is_input(message: ViewerMessage) -> bool:
    return message.type not in ("ack", "tock", "visible", "listen", "fields", "sync")


def shows_presence(message: ViewerMessage) -> bool:
    """Whether a person did this. A viewer sends the others by itself, even from a tab that has been forgotten."""
    return is_input(message) and message.type not in ("let_go", "screen")


def begins_work(message: ViewerMessage) -> bool:
    """Whether this is a click or a key. Hovering and scrolling do not claim a question."""
    if isinstance(message, Point):
        return bool(message.buttons)
    if isinstance(message, Key):
        return message.down and message.key not in ("Shift", "Control", "Alt", "Meta")
    return isinstance(message, Text | Reply)


def enters_text(message: ViewerMessage) -> bool:
    return isinstance(message, Text) or (isinstance(message, Key) and message.down and len(message.key) == 1)

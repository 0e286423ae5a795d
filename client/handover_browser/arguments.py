"""Reads the command line. The server checks the arguments themselves, so a new option needs no new client."""

import json
import shlex
from collections.abc import Iterator
from typing import Any

from handover_browser.commands import COMMANDS, LISTS, OBJECTS, SWITCHES, TOOLS
from handover_browser.tools import TAKE_FIT

Json = dict[str, Any]
OTHER_NAMES = {"handoff": "hand_off", "take_screenshot": "screenshot", "wait_for_human": "wait", "goto": "navigate"}


class UsageError(Exception):
    pass


def plain(name: str) -> str:
    return name.lower().replace("_", "").replace("-", "")


def parse(words: list[str]) -> tuple[str, Json]:
    """The command's name, and its arguments with the options."""
    args: Json = {}
    rest: list[str] = []
    remaining = iter(words)
    for word in remaining:
        if word == "--":
            rest += remaining
        elif word.startswith("--") or word == "-h":
            name, equals, given = ("help" if word == "-h" else word[2:]).partition("=")
            value = given if equals else True if plain(name) in SWITCHES else next(remaining, None)
            if value is None:
                raise UsageError(f"--{name} needs a value.")
            put(args, name.replace("-", "_"), value)
        else:
            rest.append(word)
    name = rest.pop(0).lower().replace("-", "_").removeprefix("browser_") if rest else "help"
    name = OTHER_NAMES.get(name, name)
    if name not in (*COMMANDS, "help", "skill"):
        raise UsageError(f"There is no command {name[:60]!r}. Run: handover-browser --help")
    if args.pop("no_changes", None):
        args["changes"] = False
    named = set(map(plain, args))
    positions = [each for each in (COMMANDS[name].positions if name in COMMANDS else ()) if plain(each) not in named]
    for word in rest:
        if not positions:
            raise UsageError(f"{word[:60]!r} is one argument too many. Put quotes around a text that has spaces.")
        put(args, positions[0].removesuffix("...") if positions[0].endswith("...") else positions.pop(0), word)
    return name, args


def call_of(tool: str, args: Json) -> Json:
    return {"tool": tool, "args": ({"fit": True} if tool in TAKE_FIT else {}) | args}


def calls_in(steps: list[str]) -> Any:
    """A batch's calls. Each step is a tool's command line. Or the one step is all the calls, as JSON."""
    if len(steps) == 1 and steps[0].lstrip().startswith("["):
        return from_json("calls", steps[0])
    calls = []
    for number, words in enumerate(filter(None, (words for step in steps for words in lines_in(step))), 1):
        try:
            name, args = parse(words)
            if name not in TOOLS:
                raise UsageError(f"{name.replace('_', '-')} is no tool. Run it by itself.")
        except UsageError as error:
            raise UsageError(f"Nothing was done, because of step {number}. {error}") from None
        calls.append(call_of(name, args))
    if not calls:
        raise UsageError("Give the steps, each in quotes, or one on each line of the input.")
    return calls


def lines_in(text: str) -> Iterator[list[str]]:
    """The words of each line. A line break inside quotes is part of its word."""
    line = ""
    for part in text.split("\n"):
        line += part
        try:
            words = shlex.split(line)
        except ValueError:
            line += "\n"
        else:
            line = ""
            yield words
    if line:
        raise UsageError(f"A quote is not closed in {line.strip()[:60]!r}. Nothing was done.")


def from_json(name: str, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{name} must be JSON: {error}") from None


def put(args: Json, name: str, value: Any) -> None:
    if plain(name) in LISTS:
        args.setdefault(name, []).append(value)
    elif plain(name) in OBJECTS:
        args[name] = from_json(name, value)
    else:
        args[name] = value

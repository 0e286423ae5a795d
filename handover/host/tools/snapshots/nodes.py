"""The tree that tree.js reads from a page. This module does no I/O."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypedDict

from handover.host.tools.refs import Element, Place
from handover.protocol.host import Json


class Reading(TypedDict):
    """What `readTrees` returns."""

    document: str
    trees: list[list[Json | str]]


@dataclass(slots=True)
class Node(Element):
    marks: Sequence[str] = ()  # such as `checked` and `level=2`
    url: str = ""
    is_operable: bool = False
    options: Sequence[str] = ()  # of a <select>
    children: "list[Node | str]" = field(default_factory=list)
    skipped_columns: int = 0  # just before a cell, which other cells span
    group: int = 0  # Neighbours with the same one share a block that has no node.


Tree = list[Node | str]


def tree_from(children: list[Json | str], document: str, mask: Callable[[str], str]) -> Tree:
    return [
        mask(each)
        if isinstance(each, str)
        else Node(
            each["role"],
            Place(document, each["id"]),
            mask(each.get("name", "")),
            [mask(mark) if '"' in mark else mark for mark in each.get("marks", ())],
            mask(each.get("url", "")),
            each.get("is_operable", False),
            [mask(option) for option in each.get("options", ())],
            tree_from(each.get("children", []), document, mask),
            each.get("skipped_columns", 0),
            each.get("group", 0),
        )
        for each in children
    ]


def nodes_in(tree: Tree) -> Iterator[Node]:
    for each in tree:
        if isinstance(each, Node):
            yield each
            yield from nodes_in(each.children)


def words_in(tree: Tree) -> str:
    """All that it says, on one line. A picture's name is in brackets."""
    words = (
        each
        if isinstance(each, str)
        else f"({each.name})"
        if each.role == "img" and each.name
        else f"{each.name} {words_in(each.children)}".strip()
        for each in tree
    )
    return " ".join(filter(None, words))

"""Writing a tree as a snapshot's lines. This module does no I/O.

A line is `- role "name" [state] [ref=e1]: text`, indented by one space for each level. It has at most one ref, so that
whoever finds a word in a line has found the ref for it.
"""

import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from handover.host.tools.snapshots.nodes import Node, Tree, nodes_in, words_in

OPTIONS_SHOWN = 12
LONGEST_URL = 200
LONGEST_HINT = 120
CELLS = {"cell", "gridcell", "columnheader", "rowheader"}
FIELDS = {"textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton"}
MESSAGES = {"heading", "alert", "alertdialog", "status"}
# A cell whose content has only these roles is written as words in its row's line.
PLAIN = {"text", "generic", "img", "listitem"}


@dataclass(frozen=True)
class View:
    interactive: bool = False
    depth: int | None = None
    urls: bool = False
    # A cell, an option or a loose text for which this is true is not folded away, and so has a ref if it can have one.
    singles_out: Callable[[str], object] = lambda _: False
    singles_out_options: bool = True


class Line(NamedTuple):
    depth: int
    head: str  # what comes before the ref
    node: Node | None
    tail: str

    @property
    def role(self) -> str:
        return self.node.role if self.node else self.head

    def written(self, ref_of: Callable[[Node], str]) -> str:
        ref = f" [ref={ref_of(self.node)}]" if self.node else ""
        return f"{' ' * self.depth}- {self.head}{ref}{self.tail}"


def lines_of(tree: Tree, view: View) -> list[Line]:
    if view.interactive:
        names = Counter(node.name for node in nodes_in(tree) if node.is_operable)
        tree = operable_in(tree, names)
    return list(lines_at(0, unwrapped(tree, view), view))


def lines_at(depth: int, tree: Tree, view: View) -> Iterator[Line]:
    for node in tree:
        if isinstance(node, str):
            yield Line(depth, "text", None, f": {node}")
            continue
        children = unwrapped(folded(node.children, view) if node.role == "row" else node.children, view)
        if (
            len(children) == 1
            and isinstance(only := children[0], Node)
            and only.role == "text"
            and not only.is_operable
        ):
            children = list(only.children)
        tail = address(node, view)
        if children and isinstance(children[0], str):
            tail += f": {children.pop(0)}"
        is_last_level = depth + 1 == view.depth
        yield Line(depth, head_of(node), node, f"{tail} …" if children and is_last_level else tail)
        if node.options and not is_last_level:
            yield Line(depth + 1, "options", None, f": {listed(node, view)}")
        if children and not is_last_level:
            yield from lines_at(depth + 1, children, view)


def head_of(node: Node) -> str:
    name = f" {json.dumps(node.name, ensure_ascii=False)}" if node.name else ""
    return node.role + name + "".join(f" [{mark}]" for mark in node.marks)


def address(node: Node, view: View) -> str:
    """A link within the site is followed by its ref, so its address is worth its length only if it has no name."""
    if not node.url or view.urls:
        return node.url and f" [url={node.url}]"
    if node.name and (view.interactive or node.url.startswith(("/", "#")) or node.name in node.url.split(":", 1)):
        return ""
    return f" [url={shortened(node.url, LONGEST_URL)}]"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[:length]}…"


def listed(select: Node, view: View) -> str:
    wanted = list(filter(view.singles_out, select.options)) if view.singles_out_options else []
    shown = wanted or select.options[:OPTIONS_SHOWN]
    more = len(select.options) - len(shown)
    return " | ".join(shown) + (f" | … and {more} more" if more else "")


def unwrapped(tree: Tree, view: View) -> Tree:
    """Without the nodes that would only add a level."""
    kept: Tree = []
    for each in tree:
        if isinstance(each, str) or each.name or each.marks or each.is_operable or not is_wrapper(each, view):
            kept.append(each)
        elif each.role == "listitem" and isinstance(each.children[0], str):
            kept.append(replace(each, role="text"))
        else:
            kept += unwrapped(each.children, view)
    return kept


def is_wrapper(node: Node, view: View) -> bool:
    if node.role == "generic":
        return not any(isinstance(each, str) and view.singles_out(each) for each in node.children)
    if node.role != "listitem":
        return False
    are_links = all(isinstance(each, Node) and each.role == "link" for each in node.children)
    return len(node.children) == 1 or (len(node.children) == 2 and are_links)


def folded(cells: Tree, view: View) -> Tree:
    """A row's content. Neighbouring cells that hold only text become one text, in which an empty cell still counts."""
    content: Tree = []
    run: list[str] = []

    def end_run() -> None:
        if any(run):
            content.append(" | ".join(run).strip())
        run.clear()

    for cell in cells:
        if isinstance(cell, Node):
            run.extend([""] * cell.skipped_columns)
        if isinstance(cell, str) or cell.role not in CELLS or cell.is_operable:
            parts: Tree = [cell]
        elif any(node.is_operable or node.role not in PLAIN for node in nodes_in(cell.children)):
            parts = [as_words(each, view) for each in unwrapped(cell.children, view)]
        elif (words := words_in([cell])) and view.singles_out(words):
            parts = [replace(cell, name="", children=[words])]
        else:
            parts = [words]
        for part in parts:
            if isinstance(part, str):
                run.append(part)
            else:
                end_run()
                content.append(part)
    end_run()
    return content


def as_words(each: Node | str, view: View) -> Node | str:
    if isinstance(each, str) or each.is_operable or each.role not in ("text", "img"):
        return each
    return each if view.singles_out(words := words_in([each])) else words


def operable_in(tree: Tree, names: Counter[str], *, is_in_item: bool = False) -> Tree:
    """What can be operated, with headings and alerts. `names` says how many controls of the page have each name."""
    kept: Tree = []
    hints = {} if is_in_item else hints_for_groups(tree, names)
    for at, node in enumerate(tree):
        if at in hints:
            kept.append(hints[at])
        if isinstance(node, str):
            continue
        if node.role in MESSAGES:
            kept.append(node)
            continue
        is_item = node.role in ("row", "listitem")
        inside = operable_in(node.children, names, is_in_item=is_in_item or is_item or node.is_operable)
        if node.is_operable and not is_item and node.role != "clickable":
            hint = text_beside(tree, at) if not node.name and node.role in FIELDS else []
            kept += [*hint, replace(node, children=inside or node.children)]
        elif node.is_operable or (is_item and inside and not is_told_apart(inside, names)):
            words = shortened(words_beside_controls(node.children), LONGEST_HINT)
            kept += (
                [replace(node, children=[words, *inside] if words else inside)] if words or node.is_operable else inside
            )
        elif node.role == "dialog":
            kept.append(replace(node, children=inside))
        else:
            kept += inside
    return kept


def hints_for_groups(tree: Tree, names: Counter[str]) -> dict[int, str]:
    """The words of rows that have no role, by where each begins, if nothing else says which row a control is in."""
    hints, at = {}, 0
    for group, members in itertools.groupby(tree, key=lambda each: isinstance(each, Node) and each.group):
        run: Tree = list(members)
        rows = [run] if group else [[each] for each in run]
        for row in rows:
            is_row = group or (isinstance(row[0], Node) and row[0].role == "generic")
            if is_row and needs_words(row, names) and (words := words_beside_controls(row)):
                hints[at] = shortened(words, LONGEST_HINT)
            at += len(row)
    return hints


def needs_words(row: Tree, names: Counter[str]) -> bool:
    """A block that has the same control twice is no row, but holds several."""
    nodes = list(nodes_in(row))
    own = [node.name for node in nodes if node.is_operable and node.name]
    has_heading = any(node.role in MESSAGES for node in nodes)
    return bool(own) and len(set(own)) == len(own) and not has_heading and not is_told_apart(row, names)


def is_told_apart(controls: Tree, names: Counter[str]) -> bool:
    """Whether a name says which row these are in. Forty buttons that are all called Delete need their rows' words."""
    return any(node.name and names[node.name] == 1 for node in nodes_in(controls))


def words_beside_controls(tree: Tree) -> str:
    words = []
    for each in tree:
        if isinstance(each, str):
            words.append(each)
        elif not each.is_operable and each.role not in MESSAGES:
            words.append(words_beside_controls(each.children))
    return " ".join(filter(None, words))


def text_beside(tree: Tree, at: int) -> Tree:
    """What stands for a field's missing label: the text after a checkbox or radio, or before any other field."""
    field = tree[at]
    at += 1 if isinstance(field, Node) and field.role in ("checkbox", "radio") else -1
    words = words_beside_controls(tree[at : at + 1]) if at >= 0 else ""
    return [shortened(words, LONGEST_HINT)] if words else []

"""Leaves out of a batch's results what a model already knows, or what a later step has made untrue. No I/O.

Only the fields that are named here are ever shortened, so a `problem`, a `value` or a download always stays.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from handover.protocol.host import Json
from handover.protocol.tools import changes
from handover.protocol.tools.arguments import Args
from handover.protocol.tools.reading import Snapshot
from handover.protocol.tools.registry import ACTS, Tool

ALERTS = (changes.MESSAGES, changes.EARLIER, changes.DIALOG)
REF = re.compile(r"\[ref=\w+\]")
ORIGIN = re.compile(r"https?://[^/]+")
BEFORE_SITE_NAME = re.compile(r" ([-|·–—] |:: |\[)")


class Done(NamedTuple):
    tool: Tool
    args: Args
    result: Json
    page_before: Sequence[str | None] | None = None  # the address and title of the space's result before it

    @property
    def same_page(self) -> bool:
        return tuple(self.page_before or ()) == (self.result.get("url"), self.result.get("title"))

    @property
    def looks_at_page(self) -> bool:
        return isinstance(self.args, Snapshot) and not (self.args.target or self.args.offset)

    @property
    def replaces_page(self) -> bool:
        """Whether earlier steps' lines are of no more use: their page has gone, or this step shows all of it."""
        if isinstance(self.args, Snapshot):
            is_filtered = self.args.depth or self.args.interactive
            return self.looks_at_page and not is_filtered and "next_offset" not in self.result
        return changes.is_outline(self.result.get("changes", ""))


def still_true(done: Sequence[Done]) -> Iterator[Done]:
    has_moved = False
    known = done[0].page_before if done else None
    for index, step in enumerate(done):
        result, later = dict(step.result), done[index + 1 :]
        has_moved = has_moved or ("url" in result and not step.same_page)
        is_last_on_page = not any("url" in each.result for each in later)
        # An address is told where it matters: beside what was read there, and at the end.
        if step.looks_at_page or (has_moved and (step.tool.reads or is_last_on_page)):
            has_moved = False
            if result.get("url", "").endswith(result.get("title", "")):  # A page with no title has its address as one.
                drop(result, "title")
            if "url" in result and result["url"] == getattr(step.args, "url", None) and step.tool.acts_on_page:
                del result["url"]
            if known and not step.looks_at_page:
                result |= without_site(result, *known)
            known = (step.result.get("url"), step.result.get("title"))
        else:
            drop(result, "url", "title")
        if not is_last_on_page and not step.tool.reads:
            drop(result, "busy")
        if "dialog" in result and later:
            result["dialog"] = {name: value for name, value in result["dialog"].items() if name != "next_step"}
            if later[0].result.get("dialog") == step.result["dialog"]:
                del result["dialog"]
        if result.get("status") == 200:
            del result["status"]
        if "mime_type" not in result:
            drop(result, "width", "height")
        if "changes" in result:
            result["changes"] = changes_left(step, later)
        yield step._replace(result=result)


def without_site(result: Json, url_before: str | None, title_before: str | None) -> Json:
    """The address without the origin, and the title without the ending, that the page before had too."""
    shorter = {}
    if (origin := ORIGIN.match(url_before or "")) and re.match(f"{re.escape(origin[0])}/(?!/)", result.get("url", "")):
        shorter["url"] = result["url"].removeprefix(origin[0])
    title = result.get("title") or ""
    starts = (found.start() for found in BEFORE_SITE_NAME.finditer(title))
    if start := next((at for at in starts if (title_before or "").endswith(title[at:])), 0):
        shorter["title"] = f"{title[:start]} …"
    return shorter


def drop(result: Json, *names: str) -> None:
    for name in names:
        result.pop(name, None)


def changes_left(done: Done, later: Sequence[Done]) -> str:
    text, dialog = done.result["changes"], done.result.get("dialog")
    if dialog and text.count("\n") == 1 and text.startswith(f"{changes.DIALOG}\n- {dialog['kind']}"):
        return ""  # The result's `dialog` says the same, and how to answer it.
    if text == changes.NOTHING and done.tool.kind is not ACTS and not done.tool.acts_on_page:
        return ""  # That is news only after an action.
    if any(step.replaces_page for step in later):
        return changes.only(text, *ALERTS)
    told_again = {ref for step in later for ref in REF.findall(step.result.get("changes", ""))}
    kept: list[str] = []
    for title, lines in changes.parts_of(text):
        if title == changes.CHANGED:
            lines = [line for line in lines if told_again.isdisjoint(REF.findall(line))]
            if not lines:
                continue
        if title != changes.NOTHING_ELSE:
            kept += [title, *lines]
    return "\n".join(kept)

"""Turning what a frame has found into a report's lines."""

from collections.abc import Callable
from dataclasses import replace

from handover.host.page.probe import Frame
from handover.host.tools.changes import frames
from handover.host.tools.changes.text.writing import Report, named
from handover.host.tools.context import ToolContext
from handover.host.tools.snapshots.lines import shortened
from handover.host.tools.snapshots.nodes import Node, Tree, nodes_in
from handover.host.tools.snapshots.taking import trees_of
from handover.protocol.host import Json
from handover.protocol.tools import changes

TITLES = {
    "earlier": changes.EARLIER,
    "meanwhile": changes.MEANWHILE,
    "redrawn": changes.REDRAWN,
    "message": changes.MESSAGES,
    "invalid": changes.MESSAGES,
    "dialog": changes.DIALOG,
    "new": changes.NEW,
    "changed": changes.CHANGED,
}
LONGEST_MESSAGE = 300


async def gather(context: ToolContext, report: Report, frame: Frame, found: Json) -> None:
    """`found` is what `handOver` in calls.js returns."""
    mask = context.browser.secrets.in_text
    report.numbers[frame] = found["number"]
    report.has_filled |= found["has_filled"]
    if not (found["findings"] or found["gone"]) or not await frames.is_seen(context, frame):
        return
    if found["may_have_closed_roots"]:
        await context.browser.closed_roots.reveal([frame])
    has_elements = any(finding["has_element"] for finding in found["findings"])
    trees = iter(await trees_of(context, frame, "changesInPage.elements()") if has_elements else [])
    for finding in found["findings"]:
        tree = next(trees, []) if finding["has_element"] else []
        report.add(TITLES[finding["kind"]], as_told(finding, tree, mask))
    report.gone += [named(mask(each["text"]), is_dialog=each["is_dialog"]) for each in found["gone"]]
    report.more_gone += found["more_gone"]
    report.untold += found["untold"]


async def gather_glimpses(context: ToolContext, report: Report) -> None:
    """Adds the messages that no frame has reported, since their document has gone or is no longer in front."""
    watched, live = context.memory.watched, context.browser.probe.frames()
    glimpses, watched.glimpses = watched.glimpses, []
    for glimpse in glimpses:
        frame = glimpse.frame
        if frame in report.numbers:
            watched.glimpses += [glimpse] if glimpse.report > report.numbers[frame] else []
        elif await frames.is_seen(context, frame):
            title = changes.EARLIER if glimpse.at < context.began else changes.MESSAGES
            report.add(title, [quoted(glimpse.text, context.browser.secrets.in_text, is_gone=frame not in live)])


def quoted(text: str, mask: Callable[[str], str], *, is_gone: bool) -> str:
    """A text is masked before it is shortened, since a part of a secret would not be recognised."""
    return shortened(mask(text), LONGEST_MESSAGE) + (" [gone]" if is_gone else "")


def as_told(finding: Json, tree: Tree, mask: Callable[[str], str]) -> Tree:
    if finding["said"] and not tree:  # It has gone since the frame found it.
        return [quoted(finding["said"], mask, is_gone=True)]
    text = quoted(finding.get("text", ""), mask, is_gone=finding.get("is_gone", False))
    if finding["kind"] == "invalid":
        field = next((node for node in nodes_in(tree) if node.is_operable), None)
        return [replace(field, children=[text], options=()) if field else f"A field that does not show: {text}"]
    if text:
        return [text]
    if tree and isinstance(first := tree[0], Node) and "classes" in finding:
        tree = [replace(first, marks=[*first.marks, *class_marks(first, *finding["classes"])]), *tree[1:]]
    if finding.get("own_line"):
        return [replace(each, children=[]) for each in tree[:1] if isinstance(each, Node) and each.name] or tree
    return tree


def class_marks(node: Node, before: str, now: str) -> list[str]:
    """The mark `active` means the focus, so it does not say what a class of that name does."""
    marked = set(node.marks) - {"active"}
    came = [f"now {state}" for state in now.split() if state not in before and state not in marked]
    return came + [f"no longer {state}" for state in before.split() if state not in now]

"""Turning what a frame has found into a report's lines."""

from dataclasses import replace

from handover.host.page.probe import Frame
from handover.host.tools.changes import frames
from handover.host.tools.changes.writing import Report, named
from handover.host.tools.context import ToolContext
from handover.host.tools.snapshots.lines import shortened
from handover.host.tools.snapshots.nodes import Node, Tree, nodes_in
from handover.host.tools.snapshots.taking import trees_of
from handover.protocol.host import Json
from handover.protocol.tools import changes

TITLES = {
    "earlier": changes.EARLIER,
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
    report.has_filled |= found["has_filled"]
    if not (found["findings"] or found["gone"] or found["redrawn"]) or not await frames.is_seen(context, frame):
        return
    if found["may_have_closed_roots"]:
        await context.browser.closed_roots.reveal([frame])
    has_elements = any(finding["has_element"] for finding in found["findings"])
    trees = iter(await trees_of(context, frame, "changesInPage.elements()") if has_elements else [])
    for finding in found["findings"]:
        # A text is masked before it is shortened, since a part of a secret would not be recognised.
        text = shortened(mask(finding.get("text", "")), LONGEST_MESSAGE)
        report.add(TITLES[finding["kind"]], as_told(finding, next(trees, []) if finding["has_element"] else [], text))
    report.gone += [named(mask(each["text"]), is_dialog=each["is_dialog"]) for each in found["gone"]]
    report.redrawn += [named(mask(each["text"]), is_dialog=False) for each in found["redrawn"]]
    report.more_gone += found["more_gone"]
    report.untold += found["untold"]


def as_told(finding: Json, tree: Tree, text: str) -> Tree:
    if finding["kind"] == "invalid":
        field = next((node for node in nodes_in(tree) if node.is_operable), None)
        return [replace(field, children=[text], options=()) if field else f"A field that does not show: {text}"]
    if text:
        return [f"{text} [gone]" if finding["kind"] == "message" else text]
    if finding.get("own_line"):
        return [replace(each, children=[]) for each in tree[:1] if isinstance(each, Node) and each.name] or tree
    return tree

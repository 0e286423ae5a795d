"""Taking a snapshot that is whole and current, or that says why it is not.

1. `frames.py` waits for the page, and finds the frames that answer.
2. `tree.js` reads elements into a tree, in the tools' world, where secrets are masked. `unseen.js` keeps out of it what
   no person can see. Each frame is read by itself, and its tree is put under its <iframe>.
3. `lines.py` chooses what to say of the tree, and `refs.py` gives each line that is written its ref.
"""

import asyncio
import contextlib
import json
import time
from dataclasses import dataclass, field, replace
from typing import Any

from playwright.async_api import Locator

from handover.host.cdp import CdpError
from handover.host.page.probe import Frame, value_of
from handover.host.tools.context import ToolContext
from handover.host.tools.elements import ask
from handover.host.tools.refs import Place
from handover.host.tools.snapshots import roles
from handover.host.tools.snapshots.frames import readable_frames, until_loaded
from handover.host.tools.snapshots.lines import Line, View, head_of, lines_of
from handover.host.tools.snapshots.nodes import Node, Reading, Tree, nodes_in, tree_from, words_in
from handover.protocol.addresses import origin
from handover.protocol.errors import Problem

NOTHING_SHOWS = "Nothing shows there. If the page is still starting, use wait_for."
WHOLE_PAGE = "[document.body ?? document.documentElement]"
RETRY_SECONDS = 0.05
WORLD_PATIENCE = 0.5
WHOLE = View()


@dataclass
class InnerFrames:
    """What was found of the frames that a tree shows."""

    readable: list[Frame] | None = None
    shown: list[str] = field(default_factory=list)
    left_out: int = 0


async def take_snapshot(context: ToolContext, element: Locator | None = None, view: View = WHOLE) -> str:
    """The masked snapshot of the front page or of one element."""
    tree = await read_page(context, element, asks_for_listeners=True)
    node = tree[0] if element and len(tree) == 1 else None
    # Whoever asks for one row, list or link wants what a larger snapshot folds away.
    if isinstance(node, Node) and (node.role == "row" or node.options or node.url):
        view = replace(view, urls=True, singles_out=lambda _: True, singles_out_options=bool(node.options))
    return written(context, await asyncio.to_thread(lines_of, tree, view))


def written(context: ToolContext, lines: list[Line]) -> str:
    return context.browser.secrets.in_text("\n".join(line.written(context.memory.refs.ref_of) for line in lines))


async def line_for(context: ToolContext, place: Place) -> str:
    """One element in a few words, for a message. They end with its ref."""
    refs = context.memory.refs
    frame = await refs.frame_of(await context.browser.tabs.front(), place)
    [tree] = (frame and await trees_of(context, frame, only(place))) or [[]]
    node = (
        tree[0]
        if tree and isinstance(tree[0], Node) and tree[0].place == place
        else Node("generic", place, children=tree)
    )
    words = context.browser.secrets.in_text(words_in(node.children))
    return " ".join(filter(None, [head_of(node)[:100], words[:60], f"[ref={refs.ref_of(node)}]"]))


def only(place: Place) -> str:
    return f"[elementAt(...{json.dumps(place)})]"


async def read_page(context: ToolContext, element: Locator | None = None, *, asks_for_listeners: bool = False) -> Tree:
    """The tree of the front page or of one element, once it has loaded.

    Asking for listeners finds what can be clicked with no sign of it, at a cost for each that is new.
    """
    browser, searched, has_waited = context.browser, None, False
    while True:
        tab = await until_loaded(context)
        await browser.playwright.page(tab)  # Playwright makes the tools' world.
        documents, frames = tab.documents, await readable_frames(context, tab)
        if asks_for_listeners:
            await context.memory.listeners.reveal(frames)
        # Few pages have closed shadow roots, so they are looked for meanwhile, at the cost of starting again.
        searching = (
            None if searched == (tab, documents) else context.background.start(browser.closed_roots.reveal(frames))
        )
        searched, inner = (tab, documents), InnerFrames(frames)
        if element:
            place = Place(*await ask(element, "place", timeout=context.timeout))
            frame, elements = await context.memory.refs.frame_of(tab, place), only(place)
        else:
            frame, elements = next((each for each in frames if each.id == tab.id), None), WHOLE_PAGE
        trees = await trees_of(context, frame, elements, inner) if frame else []
        if not trees:
            await asyncio.sleep(RETRY_SECONDS)
        elif not has_waited and (has_waited := await wait_for_frames(context, inner.shown)):
            searched = None
        elif not (searching and await searching) and (documents == tab.documents or element):
            break
    if inner.left_out:
        context.busy = f"Left out: {inner.left_out} of the page's frames, which have not loaded or do not respond."
    if not trees[0] and (element or origin(tab.url)):
        context.busy = context.busy or NOTHING_SHOWS
    return trees[0]


async def wait_for_frames(context: ToolContext, ids: list[str]) -> bool:
    """Returns whether any of them was loading."""
    loading = context.memory.loading_frames
    if loading.awaited_until(ids) <= time.monotonic():
        return False
    await context.browser.pipe.changes.until_past(lambda: loading.awaited_until(ids), context.seconds_left / 2)
    return True


async def snapshots_of(context: ToolContext, frame: Frame, elements: str) -> list[str]:
    return [written(context, lines_of(tree, WHOLE)) for tree in await trees_of(context, frame, elements)]


async def trees_of(context: ToolContext, frame: Frame, elements: str, inner: InnerFrames | None = None) -> list[Tree]:
    """A masked tree for each element that this expression gives in the tools' world. None if the document has gone."""
    inner = inner or InnerFrames()
    if context.browser.secrets:
        inner.readable = inner.readable or await readable_frames(context, frame.tab)
        await context.browser.secrets.conceal(text=False, tab=frame.tab, skipping=context.memory.skipped_frames)
    return await trees_in(context, frame, await evaluate(context, frame, f"readTrees({elements})"), inner)


async def evaluate(context: ToolContext, frame: Frame, expression: str) -> Any:
    """The value of an expression in the tools' world, where it may call `readTrees`. None if the document has gone."""
    probe = context.browser.probe
    await context.until(lambda: probe.tool_context(frame), WORLD_PATIENCE)
    if not (world := probe.tool_context(frame)):
        return None
    if (loaded := f"roles in {world}") not in frame.additions:
        frame.additions.add(loaded)
        frame.session.send("Runtime.evaluate", expression=roles.script(), contextId=world)
    with contextlib.suppress(CdpError):
        # Chromium passes one long string many times faster than the objects that it describes.
        reply = await frame.session.send(
            "Runtime.evaluate", expression=f"JSON.stringify({expression})", contextId=world
        )
        if "exceptionDetails" in reply:
            raise Problem("tool_failed", "The page could not be read. Try a part of it, or a screenshot.")
        return json.loads(value_of(reply) or "null")
    return None


async def trees_in(
    context: ToolContext, frame: Frame, reading: Reading | None, inner: InnerFrames | None = None
) -> list[Tree]:
    """The trees of what `readTrees` returned, with the frames in them read too."""
    if not reading:
        return []
    refs, tab, inner = context.memory.refs, frame.tab, inner or InnerFrames()
    refs.note_document(reading["document"], frame)
    mask = context.browser.secrets.masker()
    trees = [tree_from(tree, reading["document"], mask) for tree in reading["trees"]]
    children = [id for id, parent in tab.frames.items() if parent == frame.id]
    owners = (
        {node.place: node for tree in trees for node in nodes_in(tree) if node.role == "iframe"} if children else {}
    )
    if not owners:
        return trees
    inner.readable = inner.readable or await readable_frames(context, tab)
    readable = {each.id: each for each in inner.readable}

    async def fill(id: str) -> None:
        place = await refs.owner_of(id, frame)
        if not place or not (owner := owners.get(place)):
            return
        inner.shown.append(id)
        child = readable.get(id)
        found = child and await trees_in(
            context, child, await evaluate(context, child, f"readTrees({WHOLE_PAGE})"), inner
        )
        if not found:
            inner.left_out += 1
        elif "unseen" in owner.marks:  # A page may lay an invisible frame over a button of its own.
            controls = (node for node in nodes_in(found[0]) if node.is_operable)
            owner.children = [replace(node, marks=[*node.marks, "unseen"], children=[]) for node in controls]
        else:
            owner.children = found[0]
        if "blocked" in owner.marks:
            for node in nodes_in(owner.children):
                if node.is_operable and "blocked" not in node.marks:
                    node.marks = [*node.marks, "blocked"]

    await asyncio.gather(*map(fill, children))
    return trees

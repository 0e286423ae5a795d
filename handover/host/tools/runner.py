"""Run one tool: watch for a dialog, wait for what it started, and say of any failure whether it had acted."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from playwright.async_api import Error
from playwright.async_api import TimeoutError as PlaywrightTimeout

from handover.host.cdp import CdpError
from handover.host.in_flight import INPUT
from handover.host.tools import failures, reporting
from handover.host.tools.changes.watching import Watch
from handover.host.tools.context import ToolContext
from handover.host.tools.memory import ToolMemory
from handover.host.tools.recording import begin_step
from handover.host.tools.refs import AnotherRecord
from handover.host.tools.settling import begin_action, settle
from handover.protocol.errors import Problem
from handover.protocol.host import Call, Json
from handover.protocol.tools import Kind, Tool, find
from handover.protocol.tools.arguments import Args
from handover.protocol.tools.changes import UNKNOWN

GRACE = 0.5  # seconds past a tool's own time-out, so that a step which has the same one can fail by itself
LEAST_SECONDS = 0.1  # for a call whose turn came at the last moment
NOTHING_DONE = "Nothing was done."
MAY_BE_DONE = "The action may have happened: check that before you repeat it."
AWAITS_APPROVAL = "The next page waits for a person's approval. Wait for that question, or give it up with navigate."

Code = Callable[[ToolContext, Any], Awaitable[Json | None]]
IMPLEMENTATIONS: dict[str, Code] = {}


def implements(name: str) -> Callable[[Code], Code]:
    """Register a function as the code of the tool with this name in `protocol/tools/`."""

    def register(code: Code) -> Code:
        IMPLEMENTATIONS[find(name).name] = code
        return code

    return register


async def run_tool(memory: ToolMemory, call: Call) -> Json:
    tool, browser, arrived = find(call.tool), memory.browser, time.monotonic()
    args = tool.parse(call.args)
    only_lists = getattr(args, "action", None) == "list"
    if tool.kind not in (Kind.ACTS, Kind.MOVES) or tool.outlasts_hold or only_lists:
        return await run_now(memory, call, tool, args)
    with browser.turns.in_line() as turn:
        if not turn.done():
            await browser.turns.wait(turn, args.timeout, tool)
            args = args.model_copy(update={"timeout": max(LEAST_SECONDS, arrived + args.timeout - time.monotonic())})
        try:
            return await run_now(memory, call, tool, args)
        except asyncio.CancelledError:
            if browser.playwright.may_act:  # Its caller has left, and the next call must find no key down.
                await browser.playwright.let_go()
            raise


async def run_now(memory: ToolMemory, call: Call, tool: Tool, args: Args) -> Json:
    context = ToolContext(memory, args.timeout, has_read_limit=call.has_read_limit)
    try:
        with memory.recorder.ending(begin_step(memory, tool, args)):
            return await (on_desktop if tool.on_desktop else on_page)(context, tool, args)
    except AnotherRecord as problem:
        raise with_outcome(await failures.with_present_row(problem, context), context, tool) from None
    except Problem as problem:
        raise with_outcome(await or_approval(problem, context, tool), context, tool) from None
    finally:
        await context.background.stop()


async def or_approval(problem: Problem, context: ToolContext, tool: Tool) -> Problem:
    """A call that waited in vain for a page is told if a rule is what holds that page up."""
    tab = context.browser.tabs.active
    has_waited = problem.code == "tool_failed" and not context.seconds_left and not tool.on_desktop
    if has_waited and tab and (approval := await context.memory.approvals.holding_up(tab)):
        return Problem("tool_failed", AWAITS_APPROVAL, approval=approval)
    return problem


def with_outcome(problem: Problem, context: ToolContext, tool: Tool) -> Problem:
    acted = context.has_acted and not tool.reads
    words = [context.progress, problem.cause]
    if problem.code == "tool_failed" and tool.acts_on_page and not tool.runs_code:
        if not acted:
            words.append(NOTHING_DONE)
        elif not context.progress:
            words.append(MAY_BE_DONE)
    outcome = {"outcome": "unknown" if acted else "not_started"}
    return Problem(problem.code, " ".join(filter(None, words)), **outcome | problem.extra)


async def on_desktop(context: ToolContext, tool: Tool, args: Args) -> Json:
    """Run a desktop tool. A page's dialog does not block these."""
    if tab := context.browser.tabs.active:
        # The desktop's keys and clicks reach the page through the display, which sends no reply.
        context.browser.pipe.in_flight.sent_without_reply(tab.id)
    try:
        async with asyncio.timeout(None if tool.outlasts_hold else args.timeout + GRACE):
            result = await IMPLEMENTATIONS[tool.name](context, args) or {}
    except TimeoutError:
        context.note_action()
        raise Problem("tool_failed", f"The desktop did not respond within {args.timeout:g} seconds.") from None
    if news := context.browser.allowance.take_news():
        result["problem"] = f"{result.get('problem', '')} {news}".strip()
    return result


async def on_page(context: ToolContext, tool: Tool, args: Args) -> Json:
    browser, code, acts = context.browser, IMPLEMENTATIONS[tool.name], tool.acts_on_page
    if browser.crashes.replacing:
        await browser.crashes.until_replaced()
    tab = await browser.tabs.front()
    if browser.runtime.has_other_windows:  # A page in a minimised window does not render.
        browser.tabs.select(tab)
    if not tool.despite_dialog:
        if (prompt := browser.prompts.current) and prompt.blocks:
            dialog = reporting.describe(context, prompt)
            raise Problem("tool_failed", f"The page is waiting on a dialog. {dialog['next_step']}", dialog=dialog)
        if tab.crashed_at:
            raise Problem("tool_failed", failures.crash(context, tab))
        if tool.kind is not Kind.WAITS and (approval := await context.memory.approvals.holding_up(tab)):
            raise Problem("tool_failed", AWAITS_APPROVAL, approval=approval)
    if acts and browser.network.gate.rules and not browser.prompts.dialog_open:
        await context.memory.approvals.camera.cover_secrets()
    watch = Watch(context, tool) if getattr(args, "changes", False) and not context.has_read_limit else None
    if watch:
        await watch.begin(tab)
        context.seconds += time.monotonic() - context.began  # The watch takes none of the action's own time.
    elif acts:
        context.memory.watched.stop()
    if acts:
        begin_action(context)
    result: Json = {}
    # Playwright would wait for a dialog to close, or for a paused request to be answered. The result reports either.
    async with (
        until(browser.prompts.on_block, lambda: not context.is_leaving_page) as by_dialog,
        until(context.memory.approvals.on_pause, lambda: acts and context.has_acted) as by_rule,
    ):
        result = await attempt(context, code, args)
        if acts and not ((prompt := browser.prompts.current) and prompt.blocks):
            await settle(context)
    if by_dialog.expired() or by_rule.expired():
        context.busy = ""
    if by_dialog.expired() and tool.reads:
        raise Problem("tool_failed", "A dialog opened while the page was read. Answer it with handle_dialog.")
    if watch:
        result["changes"] = await (changes_in_turn if tool.kind is Kind.WAITS else changes_seen_by)(watch)
    if tool.reads:  # A read that fails is not counted, so only one that succeeds may say more.
        context.has_read_limit = False
    return await reporting.result_of(context, result)


async def changes_in_turn(watch: Watch) -> str:
    """A wait runs beside an action, and must not take that one's changes from it."""
    turns = watch.browser.turns
    with contextlib.suppress(Problem), turns.in_line() as turn:
        await turns.wait(turn, watch.context.seconds_left)
        return await changes_seen_by(watch)
    return UNKNOWN


async def changes_seen_by(watch: Watch) -> str:
    async with until(watch.browser.prompts.on_block, lambda: True):
        return await watch.text()
    return watch.dialog() or UNKNOWN


async def attempt(context: ToolContext, code: Code, args: Args) -> Json:
    try:
        async with asyncio.timeout(args.timeout + GRACE):
            return await code(context, args) or {}
    except (Error, CdpError, TimeoutError) as error:
        if isinstance(error, PlaywrightTimeout) and is_only_loading(context):
            return {}
        raise await failures.explain(error, context) from None
    except Exception as error:
        if type(error) is not Exception:
            raise
        # Playwright raises a bare Exception when its process dies. The next call starts another.
        raise Problem("tool_failed", "The call was cut short, but the page is unharmed. Take a snapshot.") from None


def is_only_loading(context: ToolContext) -> bool:
    """Whether the page has taken the click or key, and the site is slow with the page that it leads to."""
    browser, tab = context.browser, context.browser.tabs.active
    was_taken = context.has_acted and context.target and not browser.pipe.in_flight.targets_with(INPUT)
    return bool(was_taken and not context.progress and tab and tab.departing and tab.loading_since > context.began)


@contextlib.asynccontextmanager
async def until(listeners: set[Callable[[], object]], stops: Callable[[], bool]) -> AsyncIterator[asyncio.Timeout]:
    """Leave the block when `listeners` are called, if `stops` then says so. What it yields has expired in that case."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(None) as limit:

            def give_up() -> None:
                if not limit.expired() and stops():
                    limit.reschedule(0)

            listeners.add(give_up)
            try:
                yield limit
            finally:
                listeners.discard(give_up)

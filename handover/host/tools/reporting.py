"""What every result says besides the tool's own answer: where the page is, and what else has happened."""

import contextlib

from handover.host.cdp import CdpError, replies_within
from handover.host.page.prompts.prompts import AUTHENTICATION, FILE, PERMISSION, Prompt
from handover.host.tools import failures
from handover.host.tools.context import ToolContext
from handover.host.tools.settling import POPUP_PATIENCE, popups_awaited_until, still_doing
from handover.protocol.host import Json

DOWNLOAD_WAIT = 5
NEXT_STEPS = {
    AUTHENTICATION: "The site wants a user name and password. Hand off, or decline with handle_dialog.",
    FILE: "The page wants a file. Give it one with file_upload.",
    PERMISSION: "Allow or refuse it with handle_dialog. The page works meanwhile.",
}
IN_A_LOOP = "The page keeps opening dialogs. Answer with handle_dialog, or if they never end, leave with navigate."


async def result_of(context: ToolContext, own: Json) -> Json:
    browser, memory = context.browser, context.memory
    if context.afterwards and not browser.prompts.dialog_open:
        own = await context.afterwards() | own
    approval = await memory.approvals.news()
    downloads = list(memory.unreported_downloads)
    memory.unreported_downloads.clear()
    await replies_within(*(download.outcome for download in downloads), timeout=DOWNLOAD_WAIT)
    await browser.pipe.changes.until_past(
        lambda: 0 if browser.prompts.current else popups_awaited_until(context), POPUP_PATIENCE
    )
    if browser.crashes.replacing:
        await browser.crashes.until_replaced()
    new_tabs = [tab for tab in memory.new_tabs if not tab.crashed_at]
    memory.new_tabs.clear()
    tab = await browser.tabs.front()
    with contextlib.suppress(CdpError):
        await browser.tabs.read_title(tab)
    prompt = browser.prompts.current
    problem = failures.crash(context, tab) if tab.crashed_at else browser.network.problem_of(tab)
    news = {
        "dialog": prompt and describe(context, prompt),
        "new_tabs": [context.describe(tab) for tab in new_tabs if browser.tabs.get(tab.id)],
        "downloads": [d.as_json() | {"name": browser.secrets.in_text(d.as_json()["name"])} for d in downloads],
        "problem": f"{browser.allowance.take_news()} {problem}".strip(),
        "busy": not (prompt and prompt.blocks) and (context.progress if approval else still_doing(context, tab)),
        "approval": approval,
    }
    browser.network.forget_problems()
    page = {"url": browser.secrets.in_url(tab.url), "title": browser.secrets.in_url(tab.title)}
    result = page | {name: value for name, value in news.items() if value} | own
    if context.has_read_limit:
        for each in (result, *result.get("tabs", ()), *result.get("new_tabs", ())):
            each.pop("title", None)
    return result


def describe(context: ToolContext, prompt: Prompt) -> Json:
    looping = context.browser.prompts.in_a_loop(prompt.tab)
    step = IN_A_LOOP if looping else NEXT_STEPS.get(prompt.kind, "Answer it with handle_dialog.")
    dialog = {"kind": prompt.kind, "origin": prompt.origin, "next_step": step}
    if "message" in prompt.details and (prompt.kind == PERMISSION or not context.has_read_limit):
        dialog["message"] = context.browser.secrets.in_text(prompt.details["message"])
    return dialog

"""Empties the secret fields after a hold that did not end with Done. A page that will not have that done is closed."""

import asyncio
from collections.abc import Callable

from handover.host.cdp import replies_within
from handover.host.page.health import reopen
from handover.host.page.probe import Frame, Probe, value_of
from handover.host.page.prompts.prompts import DIALOGS, Answer, Prompts
from handover.protocol.addresses import without_query

PATIENCE_SECONDS = 5
POLL_SECONDS = 0.02


async def wipe(probe: Probe, prompts: Prompts, may_hold_secret: Callable[[Frame], bool]) -> None:
    replies = {frame: frame.call("wipe") for frame in probe.frames()}
    needed = {frame: reply for frame, reply in replies.items() if may_hold_secret(frame)}
    deadline = asyncio.get_running_loop().time() + PATIENCE_SECONDS
    while not all(reply.done() for reply in needed.values()) and asyncio.get_running_loop().time() < deadline:
        # A dialog stops the page's scripts, and the agent's yes to it could send the form before the wipe has run.
        for prompt in prompts.all_open:
            if prompt.kind in DIALOGS:
                prompts.answer(prompt, Answer(accept=False))
        await replies_within(*needed.values(), timeout=POLL_SECONDS)
    if not prompts.dialog_open:
        await replies_within(*(reply for frame, reply in replies.items() if frame not in needed))
    answers = dict(zip(needed, await replies_within(*needed.values(), timeout=0), strict=True))
    failed = [frame for frame in probe.frames() if frame in answers and value_of(answers[frame]) is not True]
    for frame in failed:
        frame.session.send("Runtime.terminateExecution")  # Other tabs may share a process that hangs.
    for tab in {frame.tab for frame in failed}:
        # A form that was sent may have put the secret in the query.
        await reopen(probe.tabs, tab, without_query(tab.url))

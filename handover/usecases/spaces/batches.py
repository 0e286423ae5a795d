"""Several tool calls in one request. A model's single call is a batch of one, so that its text is made in one place."""

import math
import time
from collections.abc import Sequence

from handover.models import Space
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.tools import TOOLS
from handover.protocol.tools.as_text import failure_as_text, results_as_text
from handover.protocol.tools.cutting import RESULT_BYTES
from handover.protocol.tools.superseding import Done
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces.tools import run_call, while_authorised

OUT_OF_TIME = "The batch has run out of time before this step. Send it again, with those after it."


async def call_batch(
    caller: AgentCaller,
    space: Space,
    *,
    calls: Sequence[Json],
    changes: bool = False,
    as_text: bool = False,
    max_bytes: int = RESULT_BYTES,
    seconds: float = math.inf,
) -> Json:
    """Call tools in order. The first failure is the answer, with `results` so far.

    An `approval` ends it too. No call starts after `seconds`.
    """
    results: list[Json] = []
    done: list[Done] = []
    waiting, deadline = iter(calls), time.monotonic() + seconds

    async def run_one(name: str, args: Json) -> None:
        if changes and name in TOOLS and TOOLS[name].reports_changes and args.get("changes") is None:
            args = args | {"changes": True}
        result = await run_call(caller, space, name, args, earlier_results=results, as_text=as_text)
        if as_text:
            done.append(Done(TOOLS[name], TOOLS[name].parse(args), result, result.pop("page_before", None)))
        results.append(result)

    async def run() -> Json:
        try:
            for call in waiting:
                await run_one(call["tool"], call["args"])
                if "approval" in results[-1]:
                    break
                if len(results) < len(calls) and time.monotonic() > deadline:
                    raise Problem("tool_failed", OUT_OF_TIME, outcome="not_started")
        except Problem as problem:
            text = {"text": failure_as_text(calls, done, max_bytes)} if as_text else {}
            raise Problem(problem.code, problem.cause, **problem.extra, results=results, **text) from None
        finally:
            for call in waiting:
                if call["tool"] in TOOLS:
                    caller.hosts.tool_calls.add(call["tool"], space.task, space, "skipped")
        return {"results": results} | ({"text": results_as_text(calls, done, max_bytes)} if as_text else {})

    return await while_authorised(caller, run())

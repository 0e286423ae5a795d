"""Answer pydantic-ai's own tool approvals from Handover's inbox. Usage: with_pydantic_ai.py MODEL PROMPT"""

import json
import sys

from handover_client import Client, HandOffExpiredError, Question, Sync
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ToolDenied

model, prompt = sys.argv[1:]
agent = Agent(model, output_type=[str, DeferredToolRequests])


@agent.tool_plain(requires_approval=True)
def refund(order: str, euros: float) -> str:
    """Refund an order."""
    print(f"Refunded €{euros:g} for {order}")
    return "Refunded."


def verdict(question: Question[Sync]) -> bool | ToolDenied:
    try:
        answer = question.wait()["answer"]
    except HandOffExpiredError:
        return ToolDenied("Nobody answered in time.")
    return answer["value"] or ToolDenied(answer["comment"] or "A person said no.")


task = Client().tasks.create(prompt)
run = agent.run_sync(prompt)
while isinstance(run.output, DeferredToolRequests):
    asked = {
        # The indent makes the arguments a block of code, whatever they hold.
        call.tool_call_id: task.ask(
            "approval", f"May I call **{call.tool_name}**?\n\n    {json.dumps(call.args_as_dict())}"
        )
        for call in run.output.approvals
    }
    results = DeferredToolResults(approvals={id: verdict(question) for id, question in asked.items()})
    run = agent.run_sync(message_history=run.all_messages(), deferred_tool_results=results)
task.finish(run.output)

"""Keeps what the model is sent within a budget.

A provider's cache holds only while the start of the request stays the same. So nothing is changed until the history has
outgrown its budget, and then it is cut far below that, to last for many steps.
"""

import dataclasses
import json
from collections.abc import Iterator

from pydantic_ai import BinaryContent
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    RetryPromptPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserPromptPart,
)

MOST_PICTURES = 6
LARGE = 1500  # characters of a result
AROUND_A_PART = 100  # characters of JSON that a provider's format puts around each
LEFT_OUT = "[Left out to save room. Read it again if you need it.]"
# What these tools were given or returned cannot be read again from a page.
WORTH_KEEPING = ("note", "ask")


def contents(message: ModelMessage) -> Iterator[object]:
    for part in message.parts:
        if isinstance(part, ToolCallPart):
            yield part.args_as_json_str()
        elif isinstance(part, ToolReturnPart):
            yield part.model_response_str()
        elif isinstance(part, ThinkingPart):
            yield part.content + (part.signature or "")
        elif isinstance(part, RetryPromptPart):
            yield part.model_response()
        elif isinstance(part, UserPromptPart) and not isinstance(part.content, str):
            yield from part.content
        else:
            yield getattr(part, "content", "")


def size_of(messages: list[ModelMessage]) -> int:
    """In characters, as JSON has them, without the pictures."""
    texts = (each for message in messages for each in contents(message) if isinstance(each, str))
    return sum(len(json.dumps(text, ensure_ascii=False)) + AROUND_A_PART for text in texts)


def pictures_in(messages: list[ModelMessage]) -> int:
    return sum(isinstance(each, BinaryContent) for message in messages for each in contents(message))


def within_budget(messages: list[ModelMessage], budget: int) -> list[ModelMessage]:
    """`messages` are the task, and then pairs of the model's calls and their results."""
    if size_of(messages) <= budget and pictures_in(messages) <= MOST_PICTURES:
        return messages
    task, latest = messages[:1], messages[1:][-2:]
    steps = [[call, shortened(result)] for call, result in zip(messages[1:-2:2], messages[2:-2:2], strict=True)]
    excess = sum(map(size_of, steps)) - budget // 4
    # The oldest go first, and those with notes or a person's words only if they alone would fill the budget.
    for step in sorted(steps, key=is_worth_keeping):
        if is_worth_keeping(step) and excess <= budget // 8:
            break
        if excess > 0:
            excess -= size_of(step)
            step.clear()
    return without_thinking(task + [message for step in steps for message in step] + latest)


def without_thinking(messages: list[ModelMessage]) -> list[ModelMessage]:
    """Claude's thinking is bound to all that came before it, and is refused once any of that has changed.

    OpenAI's reasoning stays. It is bound to nothing earlier, and the call that followed it is refused without it.
    """

    def stripped(response: ModelResponse) -> ModelResponse:
        kept = [it for it in response.parts if not (isinstance(it, ThinkingPart) and it.provider_name != "openai")]
        return dataclasses.replace(response, parts=kept)

    return [stripped(each) if isinstance(each, ModelResponse) else each for each in messages]


def is_worth_keeping(step: list[ModelMessage]) -> bool:
    call, result = step
    has_news = any(isinstance(part, UserPromptPart) and part.content != [LEFT_OUT] for part in result.parts)
    return has_news or any(isinstance(part, ToolCallPart) and part.tool_name in WORTH_KEEPING for part in call.parts)


def shortened(message: ModelMessage) -> ModelMessage:
    """Without its pictures and its large results."""
    if not isinstance(message, ModelRequest):
        return message
    parts = []
    for part in message.parts:
        if isinstance(part, ToolReturnPart) and part.tool_name not in WORTH_KEEPING:
            if len(part.model_response_str()) > LARGE:
                part = ToolReturnPart(part.tool_name, LEFT_OUT, part.tool_call_id)
        elif isinstance(part, UserPromptPart) and not isinstance(part.content, str):
            words = [LEFT_OUT if isinstance(each, BinaryContent) else each for each in part.content]
            part = dataclasses.replace(part, content=words)
        parts.append(part)
    return dataclasses.replace(message, parts=parts)

"""A model's provider on loopback. It speaks three wire formats, and its replies are scripted."""

import json
import threading
from dataclasses import dataclass

from tests.support.sites.provider_limits import faults_of_request, signature_for

THOUGHT = "Let me think about this privately."
REFUSAL = "This request was declined."
ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error", 529: "overloaded_error"}


@dataclass
class Use:
    """A reply that calls a tool. `args` is a dictionary, or text that is not JSON. With no tool, it says that."""

    tool: str
    args: object
    refused: bool = False  # The provider stops the reply for its policy. Claude's then has what was written so far.


class Provider:
    """Each reply is a Use, an HTTP status, or a function that returns one of these."""

    def __init__(self, site, *replies, retry_after="0.1"):
        self.requests, self.faults, self.retry_after = [], [], retry_after
        self._replies = list(replies)
        self._lock = threading.Lock()
        self.url = site.route(None, site.other)
        base = self.url.removeprefix(site.other)
        for path, shape in {"/v1/messages": anthropic, "/chat/completions": chat, "/responses": responses}.items():
            site.routes[base + path] = lambda request, shape=shape: self._answer(request, shape)

    @property
    def environment(self):
        keys = {"ANTHROPIC_API_KEY": "none", "OPENAI_API_KEY": "none"}
        return keys | {"ANTHROPIC_BASE_URL": self.url, "OPENAI_BASE_URL": self.url}

    def _answer(self, request, shape):
        with self._lock:
            self.requests.append(body := json.loads(request.body))
            reply, id = self._replies.pop(0) if self._replies else 400, f"call_{len(self.requests)}"
        reply = reply() if callable(reply) else reply
        faults = list(faults_of_request(body))
        self.faults += faults
        if faults or isinstance(reply, int):
            status = 400 if faults else reply
            error = {"type": "error", "error": {"type": ERRORS.get(status, "api_error"), "message": f"No. {faults}"}}
            request.respond(json.dumps(error), status, Content_Type="application/json", Retry_After=self.retry_after)
        elif body.get("stream"):
            request.respond(anthropic_stream(shape(reply, id, body)), Content_Type="text/event-stream")
        else:
            request.respond(json.dumps(shape(reply, id, body)), Content_Type="application/json")


def as_text(args):
    return args if isinstance(args, str) else json.dumps(args)


def anthropic(use, id, request):
    args = {"unfinished": use.args} if isinstance(use.args, str) else use.args
    content = [
        {"type": "thinking", "thinking": THOUGHT, "signature": signature_for(request, request["messages"])},
        {"type": "text", "text": THOUGHT},
        {"type": "tool_use", "id": id, "name": use.tool, "input": args},
    ]
    message = {"id": id, "type": "message", "role": "assistant", "model": "scripted", "content": content}
    details = {"type": "refusal", "category": "cyber", "explanation": REFUSAL} if use.refused else None
    ending = {"stop_reason": "refusal" if use.refused else "tool_use", "stop_details": details}
    return message | ending | {"usage": {"input_tokens": 1, "output_tokens": 1}}


def anthropic_stream(message):
    thinking, text, use = message["content"]
    arguments = {"type": "input_json_delta", "partial_json": json.dumps(use["input"])}
    ending = {name: message[name] for name in ("stop_reason", "stop_details")}
    events = [
        ("message_start", {"message": message | {"content": []} | dict.fromkeys(ending)}),
        ("content_block_start", {"index": 0, "content_block": thinking}),
        ("content_block_stop", {"index": 0}),
        ("content_block_start", {"index": 1, "content_block": text}),
        ("content_block_stop", {"index": 1}),
        ("content_block_start", {"index": 2, "content_block": use | {"input": {}}}),
        ("content_block_delta", {"index": 2, "delta": arguments}),
        ("content_block_stop", {"index": 2}),
        ("message_delta", {"delta": ending, "usage": {"output_tokens": 1}}),
        ("message_stop", {}),
    ]
    return "".join(f"event: {type}\ndata: {json.dumps({'type': type, **data})}\n\n" for type, data in events)


def chat(use, id, request):
    call = {"id": id, "type": "function", "function": {"name": use.tool, "arguments": as_text(use.args)}}
    message = {"role": "assistant", "content": THOUGHT, "tool_calls": [call]}
    if not use.tool:
        message = {"role": "assistant", "content": use.args}
    if use.refused:
        message = {"role": "assistant", "content": None, "refusal": REFUSAL}
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop", "message": message}
    return {"id": id, "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}


def responses(use, id, request):
    text = {"type": "output_text", "text": THOUGHT, "annotations": []}
    output = [
        {"type": "reasoning", "id": f"rs_{id}", "summary": [], "encrypted_content": "sealed"},
        {"type": "message", "id": f"msg_{id}", "role": "assistant", "status": "completed", "content": [text]},
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": use.tool, "arguments": as_text(use.args)},
    ]
    if use.refused:
        output = [output[1] | {"content": [{"type": "refusal", "refusal": REFUSAL}]}]
    about = {"id": id, "object": "response", "created_at": 1, "model": "scripted", "status": "completed"}
    return about | {"output": output, "parallel_tool_calls": True, "tool_choice": "auto", "tools": []}

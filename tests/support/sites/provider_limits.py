"""What the providers' own documentation says that they refuse. Each function gives the faults that it finds."""

import base64
import hashlib
import io
import json
import re

from PIL import Image

# The fields of Gemini's Schema object, without `format`, of which it takes only a few values.
GEMINI_KEYWORDS = {
    *("type", "title", "description", "nullable", "enum", "maxItems", "minItems", "properties", "required"),
    *("minProperties", "maxProperties", "minLength", "maxLength", "pattern", "example", "anyOf", "default"),
    *("items", "minimum", "maximum"),
}


def faults_of_schema(schema):
    yield from (f"Gemini does not know {name}" for name in schema.keys() - GEMINI_KEYWORDS)
    if "anyOf" in schema and len(schema) > 1:
        yield "Gemini takes anyOf only by itself"
    if "anyOf" not in schema and not isinstance(schema.get("type"), str):
        yield "Gemini needs one type"
    if not all(isinstance(each, str) and each for each in schema.get("enum", ())):
        yield "Gemini takes only texts that are not empty in an enum"
    if schema.get("type") == "array" and "items" not in schema:
        yield "OpenAI and Gemini need an array's items"
    if set(schema.get("required", ())) - schema.get("properties", {}).keys():
        yield "Gemini needs each required property to be defined"
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ()), *filter(None, [schema.get("items")])]
    for each in inner:
        yield from faults_of_schema(each)


def faults_of_tool(name, description, schema):
    if not re.fullmatch(r"[a-zA-Z_][\w-]{0,63}", name):
        yield f"{name} is no valid name"
    if len(description) > 1024:
        yield f"Azure OpenAI finds the description of {name} too long"
    if schema.get("type") != "object":
        yield f"The arguments of {name} are not an object"
    yield from (f"{name}: {fault}" for fault in faults_of_schema(schema))


def faults_of_pictures(encoded):
    """Anthropic's limits, which are the tightest."""
    longest = 2000 if len(encoded) > 20 else 8000
    for each in encoded:
        if len(each) > 5 * 2**20 or max(Image.open(io.BytesIO(base64.b64decode(each))).size) > longest:
            yield "A picture is too large"


def objects_in(value):
    found = [value]
    for each in found:
        found += each.values() if isinstance(each, dict) else each if isinstance(each, list) else ()
    return [each for each in found if isinstance(each, dict)]


def pictures_in(request):
    return [each["data"] for each in objects_in(request) if each.get("type") == "base64"]


def signature_for(request, messages):
    """Claude signs its thinking with all that came before: the instructions, the tools and the messages.

    Cache markers may move, and a message's text may be given as one block or bare.
    """

    def blocks(message):
        content = message["content"]
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    said = [[message["role"], block] for message in messages for block in blocks(message)]
    prefix = json.loads(json.dumps([request.get("system"), request.get("tools"), said]))
    for each in objects_in(prefix):
        each.pop("cache_control", None)
    return hashlib.sha256(json.dumps(prefix, sort_keys=True).encode()).hexdigest()


def faults_of_thinking(request):
    """The last block is enough: its signature covers the earlier ones, which were checked when they were the last."""
    messages = request.get("messages", [])
    for index, message in reversed(list(enumerate(messages))):
        if thoughts := [each for each in objects_in(message) if each.get("type") == "thinking"]:
            if thoughts[0]["signature"] != signature_for(request, messages[:index]):
                yield "Invalid `signature` in `thinking` block. The block is bound to a different conversation"
            break
    items = request.get("input", [])
    reasoned = {each["id"].removeprefix("rs_") for each in items if each.get("type") == "reasoning"}
    if any(each.get("id", "").startswith("fc_") and each["call_id"] not in reasoned for each in items):
        yield "OpenAI takes no function_call item without its reasoning item"


def faults_of_request(request):
    yield from faults_of_thinking(request)
    yield from faults_of_pictures(pictures_in(request))
    if sum("cache_control" in each for each in objects_in(request)) > 4:
        yield "Anthropic takes at most four cache markers"
    parts = list(objects_in(request.get("messages", [])))
    calls = [each["id"] for each in parts if each.get("type") in ("tool_use", "function")]
    results = [each[name] for each in parts for name in ("tool_use_id", "tool_call_id") if name in each]
    if sorted(calls) != sorted(results):
        yield "Each call of a tool needs one result"

"""What an MCP call gives back: text for a space's tools, and short JSON for the rest. A program can ask for whole JSON.

There is no structured content, because Claude Code would show the model that in place of the text.
"""

from typing import Any

from mcp import types

from agents.mcp.catalog import BATCH, FETCH, Entry
from handover.protocol.errors import Problem
from handover.protocol.host import Json
from handover.protocol.tools.as_text import FAILURE_BYTES, as_json, line, part_from
from handover.protocol.tools.cutting import RESULT_BYTES, Piece, joined, size_of

# These replace next steps that name a REST route, which mean nothing to an MCP client.
NEXT_STEPS = {
    "user_in_control": "A person has this space. Do not retry or work around this. Call wait_for_human.",
}
OF_A_FAILURE = ("question", "approval", "dialog", "value", "values")
NOT_WORTH_SAYING = ("created_at", "sha256")
# The rest of a question is what the model itself asked, or stands beside it in the answer.
OF_A_QUESTION = ("id", "status", "url", "obstacle", "request", "answer", "answered_by")


def answer(entry: Entry, result: Json, *, whole: bool) -> types.CallToolResult:
    if entry is FETCH and not whole:
        return types.CallToolResult(content=[text_content(page_as_text(result))])
    if not entry.uses_tools:
        return types.CallToolResult(content=[text_content(as_json(result if whole else fitted(brief(result), entry)))])
    pictures = take_pictures(result["results"])
    if not whole:
        texts = [result["text"]]
    elif entry is BATCH:
        texts = [as_json({"results": result["results"]})]
    else:
        texts = json_and_tree(result["results"][0])
    return types.CallToolResult(content=[*map(text_content, texts), *pictures])


def refusal(entry: Entry | None, problem: Problem, *, whole: bool) -> types.CallToolResult:
    shown = {name: value for name, value in problem.as_json().items() if name not in ("type", "title", "status")}
    shown["detail"] = NEXT_STEPS.get(problem.code, shown["detail"].replace("POST /api/v1/spaces", "open_space"))
    pictures, steps = take_pictures(shown.get("results", [])), shown.pop("text", "")
    if entry is not BATCH:
        shown.pop("results", None)
    if whole:
        text = as_json(shown)
    elif entry and entry.uses_tools:
        lines = [f"{problem.code}: {shown['detail']}"]
        lines += [line(name, shown[name]) for name in OF_A_FAILURE if shown.get(name) is not None]
        if shown.get("outcome") == "unknown":
            lines.append("outcome: unknown")
        text = f"{joined(list(map(Piece, lines)), FAILURE_BYTES)}\n{steps}".strip()
    else:
        text = as_json(brief(shown))
    return types.CallToolResult(content=[text_content(text), *pictures], is_error=True)


def page_as_text(page: Json) -> str:
    about = [Piece(line(name, page[name])) for name in ("url", "status", "truncated") if page[name]]
    return joined([*about, part_from(page["offset"], page["text"])])


def take_pictures(results: list[Json]) -> list[types.ImageContent]:
    taken = (each for each in results if "mime_type" in each)
    return [types.ImageContent(type="image", data=each.pop("data"), mime_type=each.pop("mime_type")) for each in taken]


def json_and_tree(result: Json) -> list[str]:
    trees = [result.pop("snapshot")] if "snapshot" in result else []
    if result.get("matches"):
        trees.append("\n".join(result.pop("matches")))
    return [as_json(result), *trees]


def brief(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(brief, value))
    if not isinstance(value, dict):
        return value
    if isinstance(question := value.get("question"), dict):
        value = value | {"question": {name: question.get(name) for name in OF_A_QUESTION}}
    said = {name: each for name, each in value.items() if name not in NOT_WORTH_SAYING}
    return {name: brief(each) for name, each in said.items() if each not in (None, "", {})}


def fitted(result: Json, entry: Entry) -> Json:
    """A list that is too long ends early, and says how to go on."""
    room = RESULT_BYTES - 200
    for count, row in enumerate(rows := result.get("results", ())):
        room -= size_of(as_json(row))
        if room < 0 and count:
            argument, id = "after" if "after" in entry.properties else "cursor", rows[count - 1].get("id")
            how = f"Pass {argument}: {id}." if id else f"Pass limit: {count}, and then the cursor from `next`."
            return {"results": rows[:count], "next_step": f"There are more. {how}"}
    return result


def text_content(text: str) -> types.TextContent:
    # A page's text may hold half of a surrogate pair, which cannot be sent as UTF-8.
    return types.TextContent(type="text", text=text.encode(errors="replace").decode())

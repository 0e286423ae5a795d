"""Answers as short text, and what they mean for the exit code. The server makes the text of a tool's result."""

import json
import re
from typing import Any

from handover_browser.arguments import Json

DONE, ERROR, USAGE, PERSON_HAS_IT, DECLINED = range(5)
OF_A_QUESTION = ("id", "status", "url", "obstacle", "request", "answer", "next_step")
NOT_WORTH_A_LINE = ("created_at", "sha256", "parameters")
# A page could use these to redraw the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f]")
# Coding agents cut a command's output past 30,000 characters, or 10,000 tokens of four bytes each.
MOST_BYTES = 28_000


def exit_code_of_question(question: Json) -> int:
    if question["status"] == "pending":
        return PERSON_HAS_IT
    is_a_no = (question.get("answer") or {}).get("value") is False
    return DECLINED if is_a_no or question["status"] != "done" else DONE


def exit_code_of_problem(problem: Json) -> int:
    return PERSON_HAS_IT if problem["code"] == "user_in_control" or "approval" in problem else ERROR


def brief(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(brief, value))
    if not isinstance(value, dict):
        return value
    is_a_question = str(value.get("id")).startswith("qst_")
    names = OF_A_QUESTION if is_a_question else [name for name in value if name not in NOT_WORTH_A_LINE]
    return {name: brief(value[name]) for name in names if value.get(name) not in (None, "", [], {})}


def inline(value: Any) -> str:
    return value if isinstance(value, str) and "\n" not in value else json.dumps(value, ensure_ascii=False)


def as_text(answer: Json) -> str:
    if answer.keys() == {"done", "question"}:
        answer = answer["question"]
    shown, lines, blocks = brief(answer), [], []
    for name, value in shown.items():
        if name == "text":
            blocks.append(value)
        elif isinstance(value, list):
            lines += [f"{name}:", *(f"- {inline(each)}" for each in value)]
        else:
            lines.append(f"{name}: {inline(value)}")
    if answer.get("results") == []:
        lines.append("results: none")
    return "\n".join(lines + blocks)


def problem_as_text(problem: Json) -> str:
    more: Json = {name: problem[name] for name in ("question", "approval", "dialog") if name in problem}
    more |= {name: json.dumps(problem[name], ensure_ascii=False) for name in ("value", "values") if name in problem}
    if problem.get("outcome") == "unknown":
        more["outcome"] = "unknown"
    return as_text({problem["code"]: problem["detail"]} | more | {"text": problem.get("text")})


def saved_files(results: list[Json]) -> list[str]:
    return [f"saved_as: {each['saved_as']}" for it in results for each in (it, *files_in(it)) if "saved_as" in each]


def files_in(result: Json) -> list[Json]:
    return [each for each in (*result.get("downloads", ()), result.get("file") or {}) if each.get("id")]


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub("\ufffd", text.replace("\r\n", "\n"))

"""Answers as short text, and what they mean for the exit code."""

import json
import re
from typing import Any

from handover_browser.arguments import Json

DONE, ERROR, USAGE, PERSON_HAS_IT, DECLINED = range(5)
BLOCKS = ("snapshot", "text", "stdout", "stderr", "matches")  # These are printed as they are, after the rest.
OF_A_QUESTION = ("id", "status", "url", "obstacle", "request", "answer", "next_step")
NOT_WORTH_A_LINE = ("created_at", "sha256", "parameters")
# A page could use these to redraw the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f]")
ADVICE = {
    "user_in_control": "A person has this space. Do not retry or work around this. Run: handover-browser wait",
    "space_closed": "This space is closed. If there is more to do, run: handover-browser open",
}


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
    if "result" in answer:  # A script's value is never shortened.
        shown["result"] = json.dumps(answer["result"], ensure_ascii=False)
    for name, value in shown.items():
        if name in BLOCKS:
            blocks.append(value if isinstance(value, str) else "\n".join(value))
        elif isinstance(value, list):
            lines += [f"{name}:", *(f"- {inline(each)}" for each in value)]
        else:
            lines.append(f"{name}: {inline(value)}")
    lines += [f"{name}: none" for name in ("matches", "results") if answer.get(name) == []]
    return CONTROL_CHARACTERS.sub("\ufffd", "\n".join(lines + blocks).replace("\r\n", "\n"))


def problem_as_text(problem: Json) -> str:
    detail = problem["detail"].replace("POST /api/v1/spaces", "handover-browser open")
    more = {name: problem[name] for name in ("outcome", "question", "approval", "dialog", "results") if name in problem}
    return as_text({problem["code"]: ADVICE.get(problem["code"], detail)} | more)

"""The command to run next. Each is whole, so that it works as printed in a shell that remembers nothing."""

import shlex
from urllib.parse import quote

from handover_browser.arguments import Json
from handover_browser.server import RefusedError, Server

# The server's own words for these name its routes.
REST_ADVICE = " Open it with POST /api/v1/spaces."
LOCKED = "A person has this space. Do not retry or work around this."
LONGEST_POLL = "50"


def command(space: str, *words: str) -> str:
    return shlex.join(["handover-browser", "--space", space, *words])


def names_no_space(problem: Json) -> bool:
    return problem["detail"].endswith(REST_ADVICE)


def after(answer: Json, space: str) -> str | None:
    """How to wait, if this answer leaves a person with something to do."""
    question = answer.get("approval") or answer.get("question") or answer
    if str(question.get("id")).startswith("qst_") and question["status"] == "pending":
        return command(space, "wait", question["id"])
    return None


def for_problem(problem: Json, space: str, task: str | None, server: Server) -> Json:
    """The problem in the command's terms. `run` is the next command, if there is one."""
    if problem["code"] == "user_in_control":
        # A space that is a person's own has no question to wait for.
        run = after(problem, space) or command(space, "control", "--wait", LONGEST_POLL)
        return problem | {"detail": LOCKED, "run": run}
    if names_no_space(problem):
        run = command(space, "open", *(["--task", task] if task else []))
        return problem | {"detail": problem["detail"].removesuffix(REST_ADVICE), "run": run}
    if problem["code"] == "space_lost":
        return problem | {"run": command(space, "reopen")}
    if problem["code"] == "space_closed":
        return problem | {"run": opening_again(space, server)}
    return problem | {"run": waiting} if (waiting := after(problem, space)) else problem


def opening_again(id_or_name: str, server: Server) -> str | None:
    """A new space needs the old one's name, and its profile in order to be signed in."""
    try:
        space = server.get(f"/spaces/{quote(id_or_name, safe='')}")
    except RefusedError:
        return None
    profile = ["--profile", space["profile"]] if space["profile"] else []
    kind = ["--kind", space["kind"]] if space["kind"] != "browser" else []
    return command(space["name"], "open", *profile, *kind)

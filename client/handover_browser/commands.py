"""Each command's route, and the arguments that it takes by position. Any other is given as --name VALUE."""

from typing import NamedTuple

from handover_browser import tools


class Command(NamedTuple):
    method: str
    # {space} and {task} come from --space and --task. Any other part is an argument.
    path: str
    # With ... at its end, the last takes all the words that are left, as a list.
    positions: tuple[str, ...] = ()


def command(route: str, positions: str = "") -> Command:
    method, path = route.split()
    return Command(method, path, tuple(positions.split()))


TOOLS = {name: command(f"POST /spaces/{{space}}/tools/{name}", words) for name, words in tools.POSITIONS.items()}
OTHERS = {
    "open": command("POST /spaces"),
    "complete": command("POST /spaces/{space}/complete"),
    "reopen": command("POST /spaces/{space}/reopen"),
    "space": command("GET /spaces/{space}"),
    "spaces": command("GET /spaces"),
    "batch": command("POST /spaces/{space}/batch", "calls..."),
    "tools": command("GET /tools"),
    "cdp": command("POST /spaces/{space}/cdp"),
    "cdp_revoke": command("POST /spaces/{space}/cdp/revoke"),
    "sign_in": command("POST /spaces/{space}/sign-in", "instruction"),
    "hand_off": command("POST /spaces/{space}/hand-off", "instruction"),
    "box_help": command("POST /spaces/{space}/box-help", "instruction"),
    "ask": command("POST /tasks/{task}/questions", "kind instruction choices..."),
    "wait": command("GET /questions/{question}", "question"),
    "control": command("GET /spaces/{space}/control"),
    "take_over": command("POST /spaces/{space}/take-over"),
    "questions": command("GET /tasks/{task}/questions"),
    "withdraw": command("POST /questions/{question}/withdraw", "question"),
    "guest_link": command("POST /questions/{question}/guest-link", "question email"),
    "files": command("GET /spaces/{space}/files"),
    "upload": command("POST /spaces/{space}/files", "path"),
    "download": command("GET /files/{file}/content", "file"),
    "new_task": command("POST /tasks", "title"),
    "next_task": command("POST /tasks/next"),
    "task": command("GET /tasks/{task}"),
    "tasks": command("GET /tasks"),
    "messages": command("GET /tasks/{task}/messages"),
    "say": command("POST /tasks/{task}/messages", "text"),
    "progress": command("POST /tasks/{task}/progress", "text"),
    "record_tool_call": command("POST /tasks/{task}/tool-calls", "name status"),
    "fetch": command("POST /tasks/{task}/fetch", "url"),
    "finish": command("POST /tasks/{task}/finish", "status result"),
    "steps": command("GET /tasks/{task}/steps"),
    "step_picture": command("GET /steps/{step}/picture", "step"),
    "profiles": command("GET /profiles"),
    "profile": command("GET /profiles/{name}", "name"),
    "check": command("POST /profiles/{name}/check", "name url signed_in"),
    "credentials": command("GET /credentials"),
}
COMMANDS = TOOLS | OTHERS
# These get no time-out, because they can be paused for as long as a person works.
ENDLESS_PATHS = ("/batch", *(f"/tools/{name}" for name in tools.OUTLAST_A_HOLD))

# Arguments by their names in lower case, without underscores. The server reads numbers and booleans from text.
SWITCHES = {*tools.SWITCHES, "keep", "multiple", "sealed", "changes", "nochanges", "json", "help"}
LISTS = {*tools.LISTS, "choices", "calls"}  # Give the option once for each item.
OBJECTS = {*tools.OBJECTS, "donewhen", "options", "signedin"}  # Give JSON.


def usage() -> str:
    def listed(names: list[str]) -> str:
        words = (" ".join([name.replace("_", "-"), *map(str.upper, COMMANDS[name].positions)]) for name in names)
        return "\n".join(f"  {each}" for each in words)

    return f"""\
usage: handover-browser [--space NAME] COMMAND [ARGUMENTS] [--NAME VALUE]...

It reads HANDOVER_URL and HANDOVER_TOKEN. `handover-browser skill` prints a guide for an agent, and
`handover-browser COMMAND --help` a tool's options.

  --space NAME    the browser to use: HANDOVER_SPACE, or else main
  --task ID       by default, the space's task
  --json          print the server's answer as JSON
  --no-changes    an action does not report what it changed
  --out FOLDER    where pictures and downloads are saved (handover-files)
  --timeout N     for wait: how many seconds (100)
  --              what follows is text, even if it begins with --

batch takes tools' command lines, each in quotes: batch 'type e3 "March 2027"' 'click e5'. With none, it reads them
from its input, one on each line.

Exit codes: 0 done; 1 an error; 2 a wrong command line; 3 a person has it, so wait; 4 no, or nobody answered.

Tools:
{listed(list(TOOLS))}

Spaces, people, files and tasks:
{listed(list(OTHERS))}"""

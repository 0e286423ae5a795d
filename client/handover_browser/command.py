"""Carries out one command."""

import base64
import itertools
import json
import os
import re
import sys
import time
from pathlib import Path
from urllib.parse import quote, urlencode

from handover_browser import advice, output, tools
from handover_browser.arguments import Json, UsageError, call_of, calls_in, parse
from handover_browser.commands import COMMANDS, TOOLS, usage
from handover_browser.server import RefusedError, Server
from handover_browser.version import VERSION

# Coding agents stop a command after about two minutes.
USUAL_WAIT, LONG_POLL = 100, 25


class Call:
    def __init__(self, args: Json) -> None:
        self.args, self.server = args, Server()
        self.space = args.pop("space", None) or os.environ.get("HANDOVER_SPACE") or "main"
        self.task, self.as_json = args.pop("task", None), bool(args.pop("json", False))
        self.folder = Path(args.pop("out", "handover-files")).expanduser()

    def run(self, name: str) -> tuple[Json, int]:
        if name == "wait":
            question = self.wait()
            return question, output.exit_code_of_question(question)
        if name in TOOLS or name == "batch":
            answer = self.use_tools(name)
            return answer, output.PERSON_HAS_IT if "approval" in answer["results"][-1] else output.DONE
        special = {each.__name__: each for each in (self.open, self.ask, self.upload, self.download, self.step_picture)}
        answer = special[name]() if name in special else self.request(name)
        is_a_persons = answer.get("skipped") or (answer.get("agent_has_control") is False and answer["state"] == "open")
        return answer, output.PERSON_HAS_IT if is_a_persons else output.DONE

    def path_of(self, name: str) -> str:
        def value_of(part: re.Match[str]) -> str:
            if part[1] == "task":
                self.task = self.task or self.server.get(self.path_of("space"))["task"]
            value = {"space": self.space, "task": self.task}.get(part[1]) or self.args.pop(part[1], None)
            if not value:
                raise UsageError(f"Name the {part[1]}.")
            return quote(value, safe="", errors="replace")

        return re.sub(r"{(\w+)}", value_of, COMMANDS[name].path)

    def request(self, name: str) -> Json:
        path = self.path_of(name)
        if COMMANDS[name].method == "GET":
            return self.server.get(path, **self.args)
        query = f"?{urlencode({'wait': self.args.pop('wait')})}" if "wait" in self.args else ""
        return self.server.post(path + query, self.args)

    def open(self) -> Json:
        return self.server.post("/spaces", {"name": self.space, "task": self.task} | self.args)

    def use_tools(self, name: str) -> Json:
        """A single tool goes as a batch of one, whose answer has the text to print."""
        options = {"changes": self.args.pop("changes", True), "as_text": not self.as_json}
        if name == "batch":
            given = self.args.pop("calls", None) or ["" if sys.stdin.isatty() else sys.stdin.read()]
            self.args |= options | {"calls": calls_in(given)}
        else:
            self.args = options | {"calls": [call_of(name, self.args)]}
        try:
            answer = self.run_batch()
        except RefusedError as error:
            self.save_files(error.problem.get("results", []))
            raise
        self.save_files(answer["results"])
        return answer

    def run_batch(self) -> Json:
        try:
            return self.request("batch")
        except RefusedError as error:
            first = next(iter(self.args["calls"]), None)
            opens = isinstance(first, dict) and first.get("tool") in tools.OPEN_A_SPACE
            if not (opens and advice.names_no_space(error.problem)):
                raise
        self.server.post("/spaces", {"name": self.space, "task": self.task})
        return self.request("batch")

    def ask(self) -> Json:
        if not self.task:
            self.args["space"] = self.space  # The person then sees its picture.
        return self.request("ask")

    def wait(self) -> Json:
        """With no question named, it waits for the task's oldest pending one, or else tells of the latest."""
        try:
            deadline = time.monotonic() + float(self.args.pop("timeout", USUAL_WAIT))
        except ValueError:
            raise UsageError("--timeout takes a number of seconds.") from None
        if "question" not in self.args:
            if not (asked := self.server.get(self.path_of("questions"), limit=500)["results"]):
                raise RefusedError({"code": "not_found", "detail": "Nobody has been asked in this task."})
            self.args["question"] = ([each for each in asked if each["status"] == "pending"] or asked[:1])[-1]["id"]
        path = self.path_of("wait")
        while True:
            left = max(0, deadline - time.monotonic())
            question = self.server.get(path, **self.args | {"wait": round(min(LONG_POLL, left), 3)})
            if question["status"] != "pending" or time.monotonic() >= deadline:
                return question

    def upload(self) -> Json:
        if "path" not in self.args:
            raise UsageError("Name the file to upload.")
        path = Path(self.args["path"]).expanduser()
        return self.server.upload(self.path_of("upload"), path.name, path.read_bytes())

    def download(self) -> Json:
        """A file of the space's, by its id or name."""
        files = (page := self.server.get(self.path_of("files"), limit=500))["results"]
        while page["next"]:
            files += (page := self.server.get(self.path_of("files"), limit=500, cursor=files[-1]["id"]))["results"]
        if not (found := [each for each in files if self.args.get("file") in (each["id"], each["name"])]):
            listing = advice.command(self.space, "files")
            raise RefusedError({"code": "not_found", "detail": "There is no such file.", "run": listing})
        return self.saved(found[-1])

    def step_picture(self) -> Json:
        return {"saved_as": self.save("step.webp", self.server.send("GET", self.path_of("step_picture")))}

    def save_files(self, results: list[Json]) -> None:
        for result in results:
            if "data" in result:
                ending = result.pop("mime_type").rpartition("/")[2]
                result["saved_as"] = self.save(f"screenshot.{ending}", base64.b64decode(result.pop("data")))
            for file in output.files_in(result):
                self.saved(file)

    def saved(self, file: Json) -> Json:
        file["saved_as"] = self.save(file["name"], self.server.send("GET", f"/files/{file['id']}/content"))
        return file

    def save(self, name: str, content: bytes) -> str:
        """The site chose the name, so it may not lead out of the folder, hide the file, or replace another."""
        plain = Path(re.sub(r"[^\w .()+-]", "_", name).lstrip(".- ") or "file")
        self.folder.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = self.folder / (plain if number == 1 else plain.with_stem(f"{plain.stem}-{number}"))
            if not os.path.lexists(path):
                break
        with path.open("xb") as file:
            file.write(content)
        return str(path)


def help_on(name: str) -> str:
    if name not in TOOLS:
        return usage()
    tool = next((each for each in Server().get("/tools")["results"] if each["name"] == name), None)
    if tool is None:
        return "This agent lacks the permission for that tool, or no desktop can run on this server."
    options = (f"  --{option} {json.dumps(shape)}" for option, shape in tool["parameters"]["properties"].items())
    return "\n".join([f"{name} {tools.POSITIONS[name].upper()}", tool["description"], *options])


def carry_out(name: str, call: Call) -> int:
    uses_tools = name in TOOLS or name == "batch"
    try:
        answer, code = call.run(name)
    except RefusedError as error:
        problem = advice.for_problem(error.problem, call.space, call.task, call.server)
        if name in TOOLS:
            problem.pop("results", None)
        if call.as_json:
            print(json.dumps(problem))
        else:
            lines = [output.problem_as_text(problem), *output.saved_files(problem.get("results", []))]
            print(fitted(call, lines, problem.get("run")), file=sys.stderr)
        return output.exit_code_of_problem(problem)
    if call.as_json:
        print(json.dumps(answer["results"][0] if name in TOOLS else answer))
    else:
        lines = [answer["text"], *output.saved_files(answer["results"])] if uses_tools else [output.as_text(answer)]
        print(fitted(call, lines, advice.after(answer["results"][-1] if uses_tools else answer, call.space)))
    return code


def fitted(call: Call, lines: list[str], next_command: str | None) -> str:
    text = output.printable("\n".join(lines))
    if len(encoded := text.encode(errors="replace")) > output.MOST_BYTES:
        kept = encoded[: output.MOST_BYTES].decode(errors="ignore")
        text = f"{kept}\n[Cut. All of it is in {call.save('output.txt', encoded)}]"
    return f"{text}\nRun: {next_command}" if next_command else text


def run(words: list[str]) -> int:
    as_json = False
    try:
        name, args = parse(words)
        as_json = bool(args.get("json"))
        if name in ("help", "skill") or args.get("help"):
            print(Path(__file__).with_name("SKILL.md").read_text("utf-8").strip() if name == "skill" else help_on(name))
            return output.DONE
        return carry_out(name, Call(args))
    except RefusedError as error:
        problem, code = error.problem, output.exit_code_of_problem(error.problem)
    except UsageError as error:
        problem, code = {"code": "usage", "detail": str(error)}, output.USAGE
    except OSError as error:
        problem, code = {"code": "file_error", "detail": f"{error.filename}: {error.strerror}."}, output.ERROR
    if as_json:
        print(json.dumps(problem))
    else:
        print(output.printable(output.problem_as_text(problem)), file=sys.stderr)
    return code


def main() -> None:
    sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
    if sys.argv[1:] == ["--version"]:
        print(VERSION)
        return
    sys.exit(run(sys.argv[1:]))

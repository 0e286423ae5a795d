"""Record what a release stores and offers, for test_promises.py. Run it once for each new format version:

    git worktree add ../release COMMIT
    .venv/bin/python -m tests.released.record ../release tests/released/format-1.tar.xz

It uses only that release's command and its HTTP routes. The keys and passwords in the result guard nothing else.
"""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.cast import Caller, Visitor, ok
from tests.support.server import Server
from tests.support.site import Site

PASSWORD = "a password for the record"
FILE = "Rechnung März.csv", "Betrag;Währung\n12,50;€\n".encode()
SIGN_IN = "<script>localStorage.token = 'stored'</script>"


def use(server, token, site):
    """Leave a little of everything behind. Returns what the agent could read afterwards."""
    agent, person = Caller(server, {"Authorization": f"Bearer {token}"}), Visitor(server)
    person.sign_in("admin", PASSWORD)
    person.post("/notifications", do="webhook", url=site.serve(""), format="standard")
    person.post("/team", do="invite", role="viewer")

    def as_person(path, **body):
        return ok(
            person.http.post(f"/api/v1{path}", json=body, headers={"X-CSRFToken": person.http.cookies["csrftoken"]})
        )

    task = ok(agent.post("/tasks", title="Rechnungen für März", owner="admin", read_limit=9), 201)["id"]
    space = ok(agent.post("/spaces", name="portal", task=task, profile="portal"), 201)["id"]
    ok(agent.post(f"/spaces/{space}/tools/navigate", url=site.page(SIGN_IN, Set_Cookie="session=kept")))
    question = ok(agent.post(f"/spaces/{space}/hand-off", instruction="Sign in", reason="auth"))["question"]["id"]
    as_person("/answers", task_id=task, question_id=question, action="done")
    file = ok(agent.http.post(f"/spaces/{space}/files", files={"file": FILE}), 201)["id"]
    ok(agent.post(f"/tasks/{task}/finish", status="done", result="Here they are"))
    paths = [f"/tasks/{task}", f"/tasks/{task}/messages", f"/spaces/{space}", f"/spaces/{space}/files"]
    answers = {path: ok(agent.get(path)) for path in [*paths, f"/questions/{question}"]}

    ok(agent.post("/spaces", name="held"), 201)  # The server is killed while a person holds this one.
    held = ok(agent.post("/spaces/held/hand-off"))["question"]["id"]
    as_person(f"/questions/{held}/claim")
    return {"answers": answers, "file": file, "held": held, "url": server.url}


def mcp_tools(agent):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"Accept": "application/json, text/event-stream"}
    return ok(agent.http.post(f"{agent.server.url}/mcp", json=request, headers=accept))["result"]["tools"]


def record(checkout, scratch):
    program, data = [sys.executable, str(checkout / "manage.py")], scratch / "record/data"
    os.environ |= {"HANDOVER_DATA_DIR": str(scratch), "NO_PROXY": "*"}

    def command(*words, stdin=""):
        settings = os.environ | {"HANDOVER_DATA_DIR": str(data)}
        return subprocess.check_output([*program, *words], input=stdin, env=settings, text=True)

    command("adduser", "admin", "--team", "Acme", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    token = command("addagent", "scout", "--team", "Acme", "--allow=script", "--allow=force", "--allow=desktop").strip()
    with Site.running() as site:
        server = Server(program=program, HANDOVER_DATA_DIR=data, HANDOVER_ALLOW_PRIVATE=site.allow_private)
        try:
            agent = Caller(server, {"Authorization": f"Bearer {token}"})
            facts = {"token": token, "schema": ok(agent.get("/schema")), "mcp": mcp_tools(agent)}
            facts |= use(server, token, site)
        finally:
            server.kill()
    command("backup", str(data.parent / "backup.tar"))
    facts["rows"] = json.loads(command("dumpdata", "handover", "agents"))
    shutil.rmtree(data / "spaces", ignore_errors=True)
    (data.parent / "facts.json").write_text(json.dumps(facts))
    return data.parent


def anonymous(entry):
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = ""
    return entry


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, tarfile.open(sys.argv[2], "w:xz") as archive:
        archive.add(record(Path(sys.argv[1]).resolve(), Path(scratch)), ".", filter=anonymous)

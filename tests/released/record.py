"""Record what a release stores and offers, for test_promises.py. Run it once for each new format version:

    git worktree add ../release COMMIT
    .venv/bin/python -m tests.released.record ../release tests/released/format-3.tar.xz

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

from tests.released.activity import PASSWORD, Activity, TokenHolder
from tests.support.cast import ok
from tests.support.servers.backups import key_in
from tests.support.servers.server import Server
from tests.support.sites.site import Site

APPS = ("handover", "agents", "mfa")
AGENTS = {
    "scout": ("--allow=script", "--allow=force", "--allow=desktop", "--allow=guests", "--replay"),
    "careful": ("--sealed=always",),
    "careless": ("--sealed=never",),
}


def mcp_tools(agent, query=""):
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    accept = {"Accept": "application/json, text/event-stream"}
    return ok(agent.http.post(f"{agent.server.url}/mcp{query}", json=request, headers=accept))["result"]["tools"]


def record(checkout, scratch):
    program, data = [sys.executable, str(checkout / "manage.py")], scratch / "record/data"
    os.environ |= {"HANDOVER_DATA_DIR": str(scratch), "NO_PROXY": "*"}

    def command(*words, stdin=""):
        settings = os.environ | {"HANDOVER_DATA_DIR": str(data)}
        return subprocess.check_output([*program, *words], input=stdin, env=settings, cwd=checkout, text=True)

    command("adduser", "admin", "--team", "Acme", "--role", "admin", "--password-stdin", stdin=PASSWORD)
    command("adduser", "ada", "--team", "Acme", "--password-stdin", stdin=PASSWORD)
    tokens = {name: command("addagent", name, "--team", "Acme", *flags).strip() for name, flags in AGENTS.items()}
    with Site.running() as site:
        reach = {"HANDOVER_ALLOW_PRIVATE": site.allow_private, "HANDOVER_CA_FILE": site.ca_file}
        server = Server(program=program, options={"cwd": checkout}, HANDOVER_DATA_DIR=data, **reach)
        try:
            agent = TokenHolder(server, tokens["scout"])
            facts = {"token": tokens["scout"], "schema": ok(agent.get("/schema")), "mcp": mcp_tools(agent)}
            facts |= Activity(server, site, command, tokens).do_everything()
        finally:
            server.kill()
    facts["recovery_key"] = key_in(command("recoverykey"))
    command("backup", str(data.parent / "backup.tar"))
    facts["rows"] = json.loads(command("dumpdata", *APPS))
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

"""The `handover` command, on a data folder that does not exist yet."""

import re

import httpx
import pytest

from tests.support.servers.server import Server, handover


@pytest.mark.both_databases
def test_a_new_server_from_the_command_line(fresh):
    token = handover("addagent", "scout", "--team", "Acme", "--allow", "script", **fresh).stdout
    assert re.fullmatch(r"hnd_\S+\n", token)
    added = handover("adduser", " Ada ", "--team", "acme", "--password-stdin", stdin="correct horse\r\n", **fresh)
    assert added.returncode == 0, added.stderr
    for args, cause in [
        (["adduser", "ADA", "--team", "Acme"], "That name is taken"),
        (["adduser", "bob", "--team", "Acme", "--password-stdin"], "too short"),
        (["addagent", "Scout", "--team", "Acme"], "already has an agent"),
    ]:
        result = handover(*args, stdin="x\n", **fresh)
        assert (result.returncode, result.stdout) == (1, "") and cause in result.stderr

    server = Server(**fresh)
    try:
        assert "first admin" not in server.log
        assert "already using" in handover("serve", "--port", "0", **fresh).stderr
        with httpx.Client(base_url=server.url, timeout=60) as client:
            assert client.get("/healthz").status_code == 200
            bearer = {"Authorization": f"Bearer {token.strip()}"}
            task = client.post("/api/v1/tasks", json={"title": "x", "owner": "ada"}, headers=bearer).json()
            assert client.post("/api/v1/spaces", json={"name": "x"}, headers=bearer).status_code == 201
            client.get("/accounts/login/")
            form = {"login": "ada", "password": "correct horse", "csrfmiddlewaretoken": client.cookies["csrftoken"]}
            client.post("/accounts/login/", data=form)
            assert client.get(task["url"]).status_code == 200
        assert not [path for path in server.folder.iterdir() if path.stat().st_mode & 0o077]
    finally:
        server.stop()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HANDOVER_MAX_SPACES", "many"),
        ("HANDOVER_RUNTIME", "docker"),
        ("HANDOVER_PUBLIC_URL", "handover.example.com"),
        ("HANDOVER_ALLOW_PRIVATE", "local/host"),
        ("HANDOVER_ALLOW_PRIVATE", "http://localhost:8123/public"),
        ("DATABASE_URL", "mysql://localhost/handover"),
        ("HANDOVER_HOSTS", "ws://127.0.0.1:1"),
        ("HANDOVER_CHROMIUM", "/no/such/browser"),
    ],
)
def test_a_bad_setting_is_named(fresh, name, value):
    result = handover("serve", "--port", "0", **fresh | {name: value})
    assert result.returncode == 1 and name in result.stderr and "Traceback" not in result.stderr

"""The two promises: a program written against a release keeps working, and what a release stored opens whole."""

import contextlib
import copy
import json
import secrets
import sqlite3
import tarfile
from pathlib import Path

import pyotp
import pytest

from handover.protocol.tools import TOOLS
from tests.released.activity import FILE, PASSKEY, PASSWORD, READING, TokenHolder
from tests.released.compatibility import api_breaks, request_breaks
from tests.released.migrated import Today, keeps
from tests.released.record import APPS, mcp_tools
from tests.support.cast import Visitor, ok
from tests.support.clients.cdp import Cdp
from tests.support.servers.backups import restore
from tests.support.servers.server import Server, handover
from tests.support.waiting import becomes, eventually

# For each format, the starts of the lines from `api_breaks` that break no program.
NO_BREAKS = {
    1: (
        # Its schema gave these tools the arguments of the browser tools with like names. They never took those.
        *(f"POST /api/v1/spaces/{{space}}/tools/desktop_{name} body" for name in ("click", "type", "scroll", "drag")),
        # Only a question of a kind that it could not make has no space.
        "GET /api/v1/questions/{id} 200.space may have another type",
    ),
    2: (),
}
only_format_1 = pytest.mark.parametrize("release", [1], indirect=True)


@pytest.fixture(params=NO_BREAKS, ids="format-{}".format)
def release(request, tmp_path):
    with tarfile.open(Path(__file__).with_name(f"format-{request.param}.tar.xz")) as archive:
        archive.extractall(folder := tmp_path / "release")
    return json.loads((folder / "facts.json").read_text()) | {"folder": folder, "format": request.param}


@pytest.mark.parametrize("source", ["data folder", "backup"])
def test_what_a_release_stored_opens_whole(release, source, site, tmp_path):
    data = release["folder"] / "data" if source == "data folder" else tmp_path / "restored"
    settings = {"HANDOVER_DATA_DIR": data, "DATABASE_URL": ""}
    if source == "backup":
        result = restore(release["folder"] / "backup.tar", release.get("recovery_key"), **settings)
        assert (result.returncode, result.stderr) == (0, "")
    today = Today(json.loads(handover("dumpdata", *APPS, **settings).stdout), (data / "profile.key").read_text())
    assert [loss for old in release["rows"] for loss in today.losses(old)] == []
    assert today.one("handover.question", pk=release["held"])["held_since"]

    server = Server(**settings, HANDOVER_ALLOW_PRIVATE=site.allow_private)
    try:
        agent, person = TokenHolder(server, release["token"]), Visitor(server)
        for path, answer in json.loads(json.dumps(release["answers"]).replace(release["url"], server.url)).items():
            assert keeps(ok(agent.get(path)), answer), path
        assert agent.get(f"/files/{release['file']}/content").content == FILE[1]
        assert ok(agent.get(f"/questions/{release['held']}"))["status"] == "interrupted"
        assert "Rechnungen für März" in person.sign_in("admin", PASSWORD).text
        assert release.get("webhook_secret", "whsec_") in person.get("/notifications").text

        (space := agent.open_space("again", profile="portal")).visit(url := site.page(PASSKEY))
        assert site.requests_to(url)[0].headers["Cookie"] == "session=kept"
        if release["format"] >= 2:
            check_what_was_cut_short(release, person, data)
            check_the_secrets(release, agent, today)
            check_the_rest_of_the_login(release, space, site)
    finally:
        server.stop()


def check_what_was_cut_short(release, person, data):
    """The sealed hand-off and the paused request ended with their browsers, and their stories can still be read."""
    with contextlib.closing(sqlite3.connect(data / "handover.sqlite3")) as database:
        for id in (release["sealed"], release["paused"]):
            [(status, conversation)] = database.execute(
                "SELECT status, conversation_id FROM handover_question WHERE id = ?", [id]
            )
            assert next(row for row in release["rows"] if row["pk"] == id)["fields"]["status"] == "pending"
            assert status == "interrupted" and person.get(f"/conversations/{conversation}").status_code == 200


def check_the_secrets(release, agent, today):
    stored = today.decrypted_json(today.one("handover.credential", name="bills")["encrypted"])
    assert stored["password"] == release["credential_password"]
    endpoint = today.decrypted_json(today.one("handover.pushdevice")["encrypted"])["endpoint"]
    assert endpoint.encode() not in b"".join(path.read_bytes() for path in agent.server.folder.glob("*.sqlite3*"))
    steps = [step for path, page in release["answers"].items() if path.endswith("/steps") for step in page["results"]]
    picture = next(step for step in steps if step["picture"])
    assert agent.get(f"/steps/{picture['id']}/picture").content[8:12] == b"WEBP"
    ada = Visitor(agent.server)
    asked = ada.sign_in("ada", PASSWORD)
    assert not ada.signed_in
    ada.post(asked.url.path, code=pyotp.TOTP(release["second_factor"]).now())
    assert ada.signed_in


def check_the_rest_of_the_login(release, space, site):
    space.tool("click", target="text=Use")
    assert eventually(lambda: site.last("get")) == release["passkey"]
    # Storage belongs to the recorded site's port, which is refused now. The CDP client turns that into a page.
    with Cdp(space) as cdp:
        cdp.page("Fetch.enable", patterns=[{"urlPattern": f"{release['origin']}/*", "requestStage": "Response"}])
        going = cdp.start("Page.navigate", cdp.session, url=f"{release['origin']}/")
        paused = cdp.event("Fetch.requestPaused")["requestId"]
        html = [{"name": "Content-Type", "value": "text/html"}]
        cdp.page("Fetch.fulfillRequest", requestId=paused, responseCode=200, responseHeaders=html, body="T2s=")
        cdp.reply(going)
        becomes(lambda: cdp.value("origin + ' ' + document.readyState"), f"{release['origin']} complete")
        read = cdp.page("Runtime.evaluate", expression=f"({READING})()", awaitPromise=True, returnByValue=True)
    assert read["result"]["value"] == ["stored", "in IndexedDB"]


@pytest.mark.parametrize("release", [2], indirect=True)
def test_the_doctor_finds_no_fault_in_a_database_that_has_yet_to_be_migrated(release):
    said = handover(
        "doctor", HANDOVER_DATA_DIR=release["folder"] / "data", DATABASE_URL="", HANDOVER_CHROMIUM="/no/such"
    )
    [line] = [line for line in said.stdout.splitlines() if "Saved logins" in line]
    assert "not checked until" in line


@only_format_1
def test_secrets_that_were_stored_as_text_are_encrypted_and_still_work(release):
    data, key, seed = release["folder"] / "data", pyotp.random_base32(), secrets.token_hex(20)
    [address] = [row["fields"]["url"] for row in release["rows"] if row["model"] == "handover.webhook"]
    with contextlib.closing(sqlite3.connect(data / "handover.sqlite3")) as database, database:
        database.executemany(
            "INSERT INTO mfa_authenticator (type, data, created_at, user_id) "
            "SELECT ?, ?, '2026-12-01', id FROM handover_user WHERE username = 'admin'",
            [("totp", json.dumps({"secret": key})), ("recovery_codes", json.dumps({"seed": seed, "used_mask": 0}))],
        )
    assert handover("rotatekey", HANDOVER_DATA_DIR=data, DATABASE_URL="").returncode == 0
    server = Server(HANDOVER_DATA_DIR=data, DATABASE_URL="")
    try:
        person = Visitor(server)
        person.post(person.sign_in("admin", PASSWORD).url.path, code=pyotp.TOTP(key).now())
        assert person.signed_in and person.get("/accounts/2fa/recovery-codes/").status_code == 200
        assert server.stores(key) == server.stores(seed) == server.stores(address) == []
    finally:
        server.stop()


@only_format_1
def test_past_holds_are_added_up_and_a_replaced_address_is_forgotten(release):
    data = release["folder"] / "data"
    with contextlib.closing(sqlite3.connect(data / "handover.sqlite3")) as database:
        with database:
            database.execute(
                'INSERT INTO account_emailaddress (email, verified, "primary", user_id) '
                "SELECT 'old@example.com', 0, 0, id FROM handover_user WHERE username = 'admin'"
            )
            # The held question's person left after 90 seconds.
            database.execute(
                "INSERT INTO handover_auditentry (team_id, space_id, question_id, action, site, detail, created_at) "
                "SELECT team_id, space_id, question_id, 'space.release', site, json_set(detail, '$.holder', NULL), "
                "datetime(created_at, '+90 seconds') FROM handover_auditentry "
                "WHERE question_id = ? AND action = 'space.take_control'",
                [release["held"]],
            )
        assert handover("migrate", HANDOVER_DATA_DIR=data, DATABASE_URL="").returncode == 0
        [(held_for,)] = database.execute("SELECT held_for FROM handover_question WHERE id = ?", [release["held"]])
        assert 89e6 <= held_for <= 91e6
        assert database.execute("SELECT * FROM account_emailaddress WHERE email = 'old@example.com'").fetchall() == []


@pytest.mark.no_browser
def test_the_api_still_takes_and_gives_what_it_did(release, agent):
    breaks = api_breaks(release["schema"], ok(agent.get("/schema")))
    assert [each for each in breaks if not each.startswith(NO_BREAKS[release["format"]])] == []


@pytest.mark.no_browser
def test_each_mcp_tool_still_takes_what_it_did(release, cast):
    listed = mcp_tools(cast.add_agent("all", "script", "force", "desktop"), "?tools=all")
    now = {tool["name"]: tool["inputSchema"] for tool in listed}
    for tool in TOOLS.values():  # A space's tool also takes the arguments that its listing leaves out to save room.
        now[tool.mcp_name]["properties"] = tool.parameters["properties"] | now[tool.mcp_name]["properties"]
    breaks = [request_breaks(tool["inputSchema"], now.get(tool["name"]), tool["name"]) for tool in release["mcp"]]
    assert [each for found in breaks for each in found] == []


def test_the_comparison_notices_each_kind_of_break(release):
    old, new = release["schema"], copy.deepcopy(release["schema"])
    assert list(api_breaks(old, new)) == []

    def component(holder):
        return new["components"]["schemas"][holder["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]]

    creating = new["paths"]["/api/v1/tasks"]["post"]
    asked, answered = component(creating["requestBody"]), component(creating["responses"]["201"])
    del new["paths"]["/api/v1/answers"], asked["properties"]["parent"], answered["properties"]["progress"]
    asked["required"].append("owner")
    asked["properties"]["title"]["maxLength"] -= 1
    answered["properties"]["title"]["type"] = "integer"
    assert set(api_breaks(old, new)) >= {
        "POST /api/v1/answers is gone",
        "POST /api/v1/tasks body.parent is gone",
        "POST /api/v1/tasks body.owner is now required",
        "POST /api/v1/tasks body.title has a stricter maxLength",
        "POST /api/v1/tasks 201.progress is gone",
        "POST /api/v1/tasks 201.title may have another type",
    }

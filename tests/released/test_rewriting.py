"""What a release stored in a form that nothing reads today is rewritten when the database is migrated."""

import base64
import contextlib
import hashlib
import io
import json
import sqlite3
import tarfile
import zipfile
import zlib
from importlib import import_module
from pathlib import Path

import pytest
from cryptography.fernet import Fernet

from handover.migrations._logins import WORKSPACE, migrated
from handover.protocol.logins.entries import key_of
from tests.released.activity import PASSWORD, TokenHolder
from tests.support.cast import Visitor, ok, refused
from tests.support.servers.server import ROOT, Server, handover

[RULES] = (ROOT / "handover/migrations").glob("*_spell_out_network_rules.py")
COOKIE = {"name": "session", "value": "kept", "domain": "localhost", "path": "/", "expires": -1}


class Recorded:
    """The recorded data folder, to which a test adds what that release could also have stored."""

    def __init__(self, folder, number):
        with tarfile.open(Path(__file__).with_name(f"format-{number}.tar.xz")) as archive:
            archive.extractall(folder)
        self.facts, self.data = json.loads((folder / "facts.json").read_text()), folder / "data"
        self.settings = {"HANDOVER_DATA_DIR": self.data, "DATABASE_URL": ""}
        self.key_file = self.data / "profile.key"

    def sql(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self.data / "handover.sqlite3")) as database, database:
            return database.execute(statement, values).fetchall()

    def save_login(self):
        """Returns the workspace that is inside it."""
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
            (entry := zipfile.ZipInfo("notes.txt")).external_attr = 0o600 << 16
            archive.writestr(entry, "from format 1")
        state = {"cookies": [COOKIE], "origins": [], "workspace": base64.b64encode(packed.getvalue()).decode()}
        encrypted = Fernet(self.key_file.read_text()).encrypt(zlib.compress(json.dumps(state).encode()))
        self.sql("UPDATE handover_profile SET sealed = ?", encrypted)
        return packed.getvalue()

    def check_login(self, workspace):
        cipher, digest = Fernet(self.key_file.read_text().split()[0]), hashlib.sha256(workspace).hexdigest()
        for table in ("handover_profile", "handover_profileversion"):
            [(encrypted, awaits)] = self.sql(f"SELECT encrypted, awaits_migration FROM {table}")
            entries = json.loads(zlib.decompress(cipher.decrypt(encrypted)))["entries"]
            assert entries[key_of("cookie", "localhost", "session", "/", "")]["value"] == "kept"
            assert entries[WORKSPACE] == {"part": digest} and not awaits
        assert self.sql("SELECT parts FROM handover_profileversion") == [(json.dumps([digest]),)]
        parts = self.sql("SELECT digest, encrypted FROM handover_profilepart")
        assert [(name, cipher.decrypt(content)) for name, content in parts] == [(digest, workspace)]


@pytest.fixture
def old(tmp_path):
    return Recorded(tmp_path, 1)


@pytest.mark.no_browser
def test_the_migration_rewrites_logins_under_an_earlier_key_and_rules_that_misled(old):
    workspace = old.save_login()
    old.key_file.write_text(f"{Fernet.generate_key().decode()}\n{old.key_file.read_text()}")
    allow, deny = ["https://example.com/public"], ["https://ads.example/banner", "10.1."]
    old.sql("UPDATE handover_team SET allowed_hosts = ?, denied_hosts = ?", json.dumps(allow), json.dumps(deny))
    assert handover("migrate", **old.settings).returncode == 0

    old.check_login(workspace)
    [(allowed, denied, version)] = old.sql("SELECT allowed_hosts, denied_hosts, rules_version FROM handover_team")
    now = {"allow": ["nothing.invalid"], "deny": ["ads.example", "10.1.0.0/16"]}
    assert {"allow": json.loads(allowed), "deny": json.loads(denied)} == now and version == 1
    [(detail,)] = old.sql("SELECT detail FROM handover_auditentry WHERE action = 'network.changed'")
    assert json.loads(detail) == now | {"allow_before": allow, "deny_before": deny}


def test_a_login_whose_key_is_missing_waits_for_it_and_old_failures_are_still_told(old):
    workspace, key = old.save_login(), old.key_file.read_text()
    before = old.sql("SELECT sealed FROM handover_profile")
    old.key_file.write_text(new_key := Fernet.generate_key().decode())
    [(space, conversation, team)] = old.sql("SELECT id, conversation_id, team_id FROM handover_space LIMIT 1")
    for action in ("profile.too_large", "profile.workspace_too_large"):
        old.sql(
            "INSERT INTO handover_auditentry (team_id, space_id, conversation_id, action, site, detail, created_at) "
            "VALUES (?, ?, ?, ?, '', ?, datetime())",
            *(team, space, conversation, action, json.dumps({"profile": "portal"})),
        )
    old.sql("UPDATE handover_agent SET permissions = ?", json.dumps(["desktop"]))
    server = Server(**old.settings)
    try:
        agent, person = TokenHolder(server, old.facts["token"]), Visitor(server)
        person.sign_in("admin", PASSWORD)
        story = person.get(f"/conversations/{conversation}").text
        for what in ("the cookies and storage, which are", "the workspace, which is"):
            assert f"Saving the login portal went wrong. Could not save {what} too large." in story

        asked = {"name": "again", "profile": "portal", "kind": "desktop"}
        refused(agent.post("/spaces", **asked), 409, "profile_unreadable")
        assert old.sql("SELECT encrypted FROM handover_profile") == before
        old.key_file.write_text(f"{new_key}\n{key}")  # as `recoverykey --unlock` does
        desktop = ok(agent.post("/spaces", **asked), 201)
        old.check_login(workspace)
        assert (
            ok(agent.post(f"/spaces/{desktop['id']}/tools/exec", command="cat notes.txt"))["stdout"] == "from format 1"
        )
    finally:
        server.stop()


@pytest.mark.no_browser
def test_a_check_is_given_to_the_agent_that_last_set_it_or_else_to_its_profiles_owner(tmp_path):
    old = Recorded(tmp_path, 2)
    agents, [(origin,)] = (
        dict(old.sql("SELECT name, id FROM handover_agent")),
        old.sql("SELECT origin FROM handover_logincheck"),
    )
    old.sql("UPDATE handover_profile SET shared = 1, agent_id = ?", agents["scout"])
    assert old.sql(
        "UPDATE handover_auditentry SET agent_id = ? WHERE action = 'profile.check_set' RETURNING id", agents["careful"]
    )
    old.sql(
        "INSERT INTO handover_logincheck (id, created_at, profile_id, origin, url, sign, result, failure) "
        "SELECT 'chk_2', created_at, profile_id, 'https://unnoted.example', url, sign, '', '' FROM handover_logincheck"
    )
    assert handover("migrate", **old.settings).returncode == 0
    found = dict(old.sql("SELECT origin, agent_id FROM handover_logincheck"))
    assert found == {origin: agents["careful"], "https://unnoted.example": agents["scout"]}


def test_a_cookie_from_a_strangers_frame_gets_its_own_key():
    partition = {"topLevelSite": "https://shop.example", "hasCrossSiteAncestor": True}
    framed = COOKIE | {"domain": ".shop.example", "partitionKey": partition}
    then, now = (
        key_of("cookie", ".shop.example", "session", "/", f"https://shop.example{end}") for end in ("", " framed")
    )
    login, _ = migrated({"entries": {then: framed}, "changed_at": {then: 5}})
    assert (login.entries, login.changed_at) == ({now: framed}, {now: 5})


@pytest.mark.parametrize(
    ("stored", "allows", "denies"),
    [
        *((text, "example.com", "example.com") for text in ("example.com", "HTTPS://Example.com/", "*example.com")),
        ("https://example.com/*", "example.com", "example.com"),
        ("10.1.0.0/16", "10.1.0.0/16", "10.1.0.0/16"),
        ("10.1.0.0/16/", "10.1.0.0/16", "10.1.0.0/16"),
        ("[fd00::]/8:443", "[fd00::]/8:443", "[fd00::]/8:443"),
        ("10.0.0.8-10.0.0.15", "10.0.0.8/29", "10.0.0.8/29"),
        ("http://localhost:8132/public/*", "", "localhost:8132"),
        ("http://10.1.2.3/8", "", "10.0.0.0/8"),
        ("127.0.0", "", "127.0.0.0/24"),
        ("192.168.:8080", "", "192.168.0.0/16:8080"),
        ("localhost:81322", "", ""),
        ("10.1.0.0/16:81322", "", ""),
    ],
)
def test_a_migrated_rule_allows_no_more_than_its_author_wrote(stored, allows, denies):
    migration = import_module(f"handover.migrations.{RULES.stem}")
    assert (migration.allowing(stored), migration.denying(stored)) == (allows.split(), denies.split())

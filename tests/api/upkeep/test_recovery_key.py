"""A backup gives its secrets only to somebody who has the recovery key."""

import subprocess
import tarfile

import pyotp
import pytest
from allauth.mfa.models import Authenticator
from cryptography.fernet import Fernet

from handover.actions.signing_in import credentials
from handover.actions.teams import people
from handover.actions.upkeep import keys, recovery
from handover.infra import encryption
from handover.lib import key_wrapping
from handover.models import AuditEntry, RecoveryKey
from handover.protocol.errors import Problem
from tests import environment
from tests.support.cast import Caller, Visitor, ok, refused
from tests.support.servers.backups import KEY, key_in, restore
from tests.support.servers.server import ADJUSTABLE, ROOT, Server, handover

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]
PASSWORD = "correct horse"


@pytest.fixture
def boss(cast):
    """A superuser, on a server that has no recovery key yet."""
    RecoveryKey.objects.all().delete()
    cast.admin.row.is_superuser = True
    cast.admin.row.set_password(PASSWORD)
    cast.admin.row.save()
    (visitor := Visitor(cast.server)).sign_in(cast.admin.name, PASSWORD)
    yield visitor
    RecoveryKey.objects.all().delete()


def confirm(boss, name=None):
    return boss.post("/recovery-key", do="kept", name=name or str(RecoveryKey.objects.get()))


def everything_in(backup):
    with tarfile.open(backup) as archive:
        database = archive.extractfile("database").read()
    if environment.POSTGRES:  # Its dump is compressed.
        database = subprocess.check_output(["pg_restore", "--file=-"], input=database)
    return backup.read_bytes() + database


def test_the_key_is_shown_until_it_is_kept_and_a_backup_holds_nothing_that_opens_a_secret(cast, boss, tmp_path):
    assert "Keep the recovery key" in boss.get("/").text and "ecovery key" not in cast.owner.page("/").text
    key = key_in((page := boss.get("/recovery-key")).text)
    assert "no-store" in page.headers["cache-control"]
    keys.rotate_key()
    early = tmp_path / "early.tar"
    assert key_in(handover("backup", str(early)).stderr) == key
    assert "Keep the present key first" in boss.post("/recovery-key", do="replace").text
    assert "no longer the recovery key" in confirm(boss, "another").text

    encrypted = bytes(RecoveryKey.objects.get().encrypted)
    assert not KEY.search(confirm(boss).text) and "ecovery key" not in boss.get("/").text
    assert cast.server.stores(encrypted.decode()) == cast.server.stores(key) == []
    result = handover("backup", str(late := tmp_path / "late.tar"))
    assert (result.returncode, result.stderr) == (0, "") and not KEY.search(result.stdout)
    secrets = [key, encrypted.decode(), encrypted.hex(), boss.http.cookies["sessionid"], *encryption.keys()]
    secrets.append((cast.server.folder / "secret.key").read_text().strip())
    for content in map(everything_in, (early, late)):
        assert cast.admin.name.encode() in content and not [each for each in secrets if each.encode() in content]

    assert handover("recoverykey", "--check", stdin=key).returncode == 0
    assert key_in(boss.post("/recovery-key", do="replace").text) != key and "Keep the recovery" in boss.get("/").text
    assert "another recovery key" in handover("recoverykey", "--check", stdin=key).stderr
    trail = AuditEntry.objects.filter(team=cast.team, action__startswith="recovery_key").order_by("pk")
    assert [(entry.action, entry.person) for entry in trail] == [
        ("recovery_key.kept", cast.admin.row),
        ("recovery_key.replaced", cast.admin.row),
    ]


def test_without_the_key_the_rest_restores_and_the_key_can_be_given_later(cast, agent, boss, site, fresh, tmp_path):
    agent.import_login("portal")
    agent.import_login("spare")
    credential = cast.add_credential(site.origin, password="the old password")
    task = agent.task(title="From before")
    boss.post("/notifications", do="webhook", url=site.serve(""), format="standard")
    ada = people.add_person(username=f"ada-{cast.team}", password=PASSWORD, team=cast.team.name, role="operator")
    totp = pyotp.TOTP(pyotp.random_base32())
    data = {"secret": encryption.cipher().encrypt(totp.secret.encode()).decode()}
    Authenticator.objects.create(user=ada, type="totp", data=data)
    key = key_in(handover("backup", str(backup := tmp_path / "backup.tar")).stderr)

    assert "Nothing was restored. That is another" in restore(backup, key_wrapping.new_key(), **fresh).stderr
    result = restore(backup, **fresh)
    assert result.returncode == 0 and "without its secrets" in result.stdout
    assert "recoverykey --unlock" in result.stderr and ada.username in result.stderr

    def second_factor(visitor):
        return visitor.post(visitor.sign_in(ada.username, PASSWORD).url.path, code=totp.now())

    def statuses():
        return ok(again.get("/profiles/portal"))["status"], ok(again.get("/credentials"))["results"][0]["status"]

    server = Server(program=ADJUSTABLE, options={"cwd": ROOT}, **cast.server.settings | fresh)
    try:
        again, admin = Caller(server, agent.headers), Visitor(server)
        assert ok(again.get(f"/tasks/{task['id']}"))["title"] == "From before"
        problem = refused(again.post("/spaces", name="main", profile="portal"), 409, "profile_unreadable")
        assert "recoverykey --unlock" in problem["detail"] and statuses() == ("unreadable", "unreadable")
        assert "reset2fa" in second_factor(locked_out := Visitor(server)).text and not locked_out.signed_in
        assert "restored without its recovery key" in admin.sign_in(cast.admin.name, PASSWORD).text
        for path in ("/logins", "/credentials", credential.get_absolute_url(), "/notifications", "/recovery-key"):
            assert admin.get(path).status_code == 200, path
        assert admin.post("/notifications", do="webhook", url=site.serve(""), format="slack").status_code == 200
        admin.post(f"/logins/{agent.row.profiles.get(name='spare').id}", change="forget")
        ok(again.post("/spaces", name="afresh", profile="spare"), 201)
        assert "restored without" not in admin.post("/recovery-key", do="give-up").text + admin.get("/").text

        assert "still locked" in handover("rotatekey", **fresh).stdout
        assert handover("backup", str(tmp_path / "second.tar"), **fresh).returncode == 0
        result = handover("recoverykey", "--unlock", stdin=f" {key.lower().replace('-', ' ')}\r\n", **fresh)
        assert result.returncode == 0, result.stderr
        assert statuses() == ("saved", "ready")
        ok(again.post("/spaces", name="main", profile="portal"), 201)
        second_factor(visitor := Visitor(server))
        assert visitor.signed_in
        assert (server.folder / "secret.key").read_text() == (cast.server.folder / "secret.key").read_text()
        assert "Traceback" not in server.log
    finally:
        server.stop()
    assert "still locked" not in (result := handover("rotatekey", **fresh)).stdout and result.returncode == 0


def test_a_server_that_was_restored_with_the_key_goes_on_using_it(cast, boss, fresh, tmp_path):
    key = key_in(handover("backup", str(backup := tmp_path / "backup.tar")).stderr)
    assert (result := restore(backup, key, **fresh)).stderr == "" and result.returncode == 0
    assert f"named {RecoveryKey.objects.get()}, which somebody has kept" in handover("recoverykey", **fresh).stdout


def test_a_key_is_read_however_it_was_copied_and_a_slip_is_named():
    key = "ABOI-2345-67QR-STUV-WXYZ-CDEF-GHJK-LMNP"
    public = key_wrapping.public_half(key)
    copies = [key.lower(), key.replace("-", ""), key.replace("-", "\u2013"), f'\ufeff"{key}"\n', "A801" + key[4:]]
    assert {recovery.require_one_of(copy, public) for copy in copies} == {public}
    for slip, cause in [(key[:-1], "has 31"), ("", "has 0"), (f"9{key[1:]}", "'9'"), (f"Z{key[1:]}", "a slip in it")]:
        with pytest.raises(Problem, match=cause):
            recovery.require_one_of(slip, public)
    with pytest.raises(Problem, match="damaged"):
        recovery.unwrapped(key, key_wrapping.wrap(public, b"{}")[:-1])


def test_a_credential_whose_key_is_lost_can_be_given_its_password_again(cast, site):
    credential = cast.add_credential(site.origin, password="before")
    credential.encrypted = Fernet(Fernet.generate_key()).encrypt(b"")
    credential.save()
    try:
        details = credentials.Details("portal", [site.origin], "ada", [cast.agent.row], password="after")
        credentials.change_credential(user=cast.admin.row, credential=credential, details=details)
        credential.refresh_from_db()
        assert credentials.secrets_of(credential) == {"password": "after"}
    finally:
        credential.delete()

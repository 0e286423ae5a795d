"""Backups, a full disk, S3, the doctor and the logs."""

import contextlib
import hashlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import trustme

from egosite.logs import scrubbed
from handover.infra import encryption
from tests.support.cast import Caller, ok, refused
from tests.support.servers.backups import key_in, restore
from tests.support.servers.cluster import TOKEN
from tests.support.servers.server import MANAGE, Server, free_port, handover
from tests.support.sites.sign_ins import SignInSite
from tests.support.waiting import eventually


@pytest.fixture
def bucket():
    """An S3 server on loopback, and the settings that name it."""
    import boto3
    from moto.server import ThreadedMotoServer

    (s3 := ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)).start()
    access = {"aws_access_key_id": "a", "aws_secret_access_key": "b", "endpoint_url": f"http://127.0.0.1:{port}"}
    boto3.client("s3", region_name="us-east-1", **access).create_bucket(Bucket="files")
    keys = {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": "b", "AWS_ENDPOINT_URL": access["endpoint_url"]}
    yield keys | {"HANDOVER_FILES": "s3://files/handover", "AWS_EC2_METADATA_DISABLED": "true"}
    s3.stop()


@pytest.mark.both_databases
def test_a_backup_made_under_load_restores_whole_also_into_s3(cast, agent, site, fresh, bucket, tmp_path):
    space, stop, written = cast.open_space(profile="portal"), threading.Event(), []
    space.visit(site.page("Signed in", Set_Cookie="session=kept"))
    ok(cast.owner.answer(space.hand_off()))
    cast.add_credential(site.origin, password=(login := SignInSite(site)).password)

    def load():
        for number in itertools.takewhile(lambda _: not stop.wait(0.05), itertools.count()):
            ok(agent.post(f"/tasks/{space.task['id']}/messages", text=str(number)), 201)
            written.append(ok(space.upload(f"{number}.txt", str(number).encode() * 1000), 201)["id"])

    with ThreadPoolExecutor() as pool:
        loading = pool.submit(load)
        before = set(eventually(lambda: written[2:] and written))
        result = handover("backup", backup := str(tmp_path / "backup.tar"))
        stop.set()
        loading.result()
    assert result.returncode == 0, result.stderr
    assert "not empty" in handover("restore", backup).stderr
    assert (result := restore(backup, key_in(result.stderr), **fresh | bucket)).returncode == 0, result.stderr

    restored = Server(**cast.server.settings | fresh | bucket)
    try:
        again = Caller(restored, agent.headers)
        files = ok(again.get(f"{space.path}/files", limit=500))["results"]
        assert before <= {file["id"] for file in files} and not (restored.folder / "files").exists()
        for file in files[-10:]:
            assert hashlib.sha256(again.get(f"/files/{file['id']}/content").content).hexdigest() == file["sha256"]
        texts = [
            message["text"] for message in ok(again.get(f"/tasks/{space.task['id']}/messages", limit=500))["results"]
        ]
        assert texts == [str(number) for number in range(len(texts))] and len(texts) - len(files) in (0, 1)
        ok(again.post(f"{space.path}/reopen"), 201)
        ok(again.post("/spaces/main/tools/navigate", url=(url := site.page("Again"))))
        assert site.requests_to(url)[0].headers["Cookie"] == "session=kept"
        ok(again.http.post("/spaces/main/files", files={"file": ("new.txt", b"new")}), 201)
        ok(again.post("/spaces/main/tools/navigate", url=login.after))
        question = ok(again.post("/spaces/main/sign-in"))["question"]
        assert ok(again.get(f"/questions/{question['id']}", wait=30))["status"] == "done"
        assert login.passwords == [login.password]
    finally:
        restored.stop()


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_backup_says_what_it_lacks_and_a_restore_loses_no_key(cast, fresh, tmp_path):
    backup, folder = str(tmp_path / "backup.tar"), fresh["HANDOVER_DATA_DIR"]
    cast.agent.import_login("portal")
    space = cast.open_space(profile="portal")
    ok(space.upload("a.txt", b"a"), 201)
    key = key_in(handover("recoverykey").stdout)
    elsewhere = {"HANDOVER_FILES": tmp_path / "none", "HANDOVER_PROFILE_KEYS": encryption.new_key()}
    result = handover("backup", backup, **elsewhere)
    assert result.returncode == 1 and "of the files and the key to the saved logins" in result.stderr

    folder.mkdir(parents=True)
    own = {"profile.key": encryption.new_key(), "secret.key": "s" * 60, "migrate.lock": ""}
    for name, text in own.items():
        (folder / name).write_text(text)
    assert "except for these files" in restore(backup, key, **fresh).stderr
    assert (folder / "profile.key").read_text().split() == [own["profile.key"], *encryption.keys()]
    assert (folder / "secret.key").read_text() == own["secret.key"]


@pytest.mark.both_databases
def test_an_older_database_is_migrated_by_the_next_command_and_loses_nothing(fresh):
    handover("addagent", "scout", "--team", "Acme", **fresh)
    stored = handover("dumpdata", "handover", "agents", **fresh).stdout
    assert "scout" in stored and "handover.auditentry" in stored
    assert "Unapplying" in handover("migrate", "handover", "0005", **fresh).stdout
    assert handover("dumpdata", "handover", "agents", **fresh).stdout == stored
    assert handover("migrate", "--check", **fresh).returncode == 0


def test_a_backup_of_the_wrong_folder_is_refused(fresh, tmp_path):
    assert "nothing to back up" in handover("backup", str(tmp_path / "backup.tar"), **fresh).stderr
    assert not list(tmp_path.glob("backup*"))


@pytest.mark.no_browser
def test_only_the_probes_answer_to_any_name(cast):
    def status(path):
        return cast.owner.http.get(cast.server.url + path, headers={"Host": "web-7.internal:8000"}).status_code

    assert (status("/healthz"), status("/metrics")) == (200, 401)
    assert status("/") == 400


def test_one_web_process_with_a_host_over_tls_keeps_its_spaces_when_it_restarts(fresh, site, tmp_path):
    (authority := trustme.CA()).cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "host.pem")
    shared = {"HANDOVER_HOST_TOKEN": TOKEN, "HANDOVER_ALLOW_PRIVATE": site.allow_private}
    host = Server(command=f"host --certificate {tmp_path}/host.pem", HANDOVER_DATA_DIR=tmp_path / "host", **shared)
    settings = (
        fresh | shared | {"HANDOVER_HOSTS": f"wss://127.0.0.1:{host.port}", "HANDOVER_CA_FILE": tmp_path / "ca.pem"}
    )
    bearer = {"Authorization": "Bearer " + handover("addagent", "scout", "--team", "Acme", **settings).stdout.strip()}
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(host.stop)
        cleanup.callback((web := Server(**settings)).stop)
        ok((agent := Caller(web, bearer)).post("/spaces", name="main"), 201)
        ok(agent.post("/spaces/main/tools/navigate", url=site.page("Still here")))
        web.stop()
        cleanup.callback(Server(web.port, **settings).stop)
        assert "Still here" in ok(agent.post("/spaces/main/tools/snapshot"))["snapshot"]


def test_a_full_disk_is_named_and_corrupts_nothing(tmp_path):
    settings = {"HANDOVER_DATA_DIR": tmp_path, "DATABASE_URL": "", "HANDOVER_RUNTIME": "headless"}
    settings["HANDOVER_HOST_GRACE"] = 2  # Stopping bwrap kills the web process outright.
    small = ["bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--size", "60000000", "--tmpfs", str(tmp_path)]
    first = '"$0" "$1" addagent scout --team Acme && exec "$0" "$@"'
    server = Server(program=[*small, "sh", "-c", first, *MANAGE], **settings)
    try:
        inside = Path(f"/proc/{server.descendants()[0].pid}/root{tmp_path}")
        agent = Caller(server, {"Authorization": f"Bearer {server.log.split()[0]}"})
        task = ok(agent.post("/spaces", name="main"), 201)["task"]
        ok(agent.post(f"/tasks/{task}/messages", text="Before"), 201)
        with contextlib.suppress(OSError), (inside / "ballast").open("wb", buffering=0) as ballast:
            while True:
                ballast.write(bytes(1 << 20))
        refused(agent.http.post("/spaces/main/files", files={"file": ("a.bin", bytes(2_000_000))}), 503, "storage_full")
        saved = ["Before"]
        while (
            response := agent.post(f"/tasks/{task}/messages", text=(text := f"{len(saved)} " + "x" * 40_000))
        ).is_success:
            saved.append(text)
        assert "disk is full" in refused(response, 503, "storage_full")["detail"]

        (inside / "ballast").unlink()
        ok(agent.post(f"/tasks/{task}/messages", text="After"), 201)
        assert [each["text"] for each in ok(agent.get(f"/tasks/{task}/messages", limit=500))["results"]] == [
            *saved,
            "After",
        ]
        assert not [path for path in (inside / "files").rglob("*") if path.is_file()]
    finally:
        server.stop()


@pytest.mark.both_databases
def test_the_doctor_says_how_to_mend_what_is_wrong(fresh):
    healthy = handover("doctor", **fresh)
    assert healthy.returncode == 0 and "ok    Box: starts" in healthy.stdout, healthy.stdout
    nowhere = f"127.0.0.1:{free_port()}"
    broken = {
        "REDIS_URL": f"redis://{nowhere}",
        "HANDOVER_CHROMIUM": "/no/such",
        "HANDOVER_SMTP_URL": f"smtp://{nowhere}",
    }
    result = handover("doctor", **fresh | broken)
    assert "Mend these first: Email, Redis, Chromium." in result.stderr and "set HANDOVER_CHROMIUM" in result.stdout


def test_djangos_deployment_check_is_clean():
    result = handover(
        "check", "--deploy", "--fail-level", "WARNING", HANDOVER_PUBLIC_URL="https://handover.example.com"
    )
    assert result.returncode == 0, result.stderr


@pytest.mark.no_browser
def test_an_agent_can_have_a_rate_limit_of_its_own(cast, agent):
    cast.admin.submit(agent.row.get_absolute_url(), do="save", rate_limit="1")
    refused(eventually(lambda: (response := agent.get("/tasks")).is_error and response), 429, "rate_limited")
    other = cast.add_agent("other")
    assert all(other.get("/tasks").is_success for _ in range(10))


def test_a_log_line_has_no_secret_part_of_an_address():
    line = "GET /join/inv_1.sig /cdp/a.b.c '/accounts/password/reset/key/1-abc/' redis://user:pw@host /cb?code=X#y=Z"
    assert not [secret for secret in ("sig", "a.b.c", "abc", "pw", "X", "Z") if secret in scrubbed(line)]

"""Adding, changing and keeping stored credentials. test_sign_in.py uses them."""

from datetime import timedelta

import pyotp
import pytest
from django.utils import timezone

from handover.actions.signing_in.credentials import secrets_of
from handover.models import AuditEntry, Question
from handover.protocol import authenticators
from tests.support.cast import ok, refused
from tests.support.servers.server import handover
from tests.support.sites.sign_ins import KEY

pytestmark = pytest.mark.no_browser
PASSWORD, BANK = " c0rrect & hörse ", "https://bank.example"


def form(cast, **changes):
    given = {"name": "Bank", "origins": BANK, "username": "ada", "password": PASSWORD, "authenticator": KEY}
    return given | {"agents": cast.agent.row.pk} | changes


def send(person, path, **fields):
    return person.http.post(person.server.url + path, data=fields)


def add(cast, person=None, **changes):
    return send(person or cast.owner, f"/credentials?team={cast.team.pk}", do="add", **form(cast, **changes))


def code_of(credential):
    return authenticators.code_maker(secrets_of(credential)["authenticator"]).at(0)


@pytest.mark.both_databases
def test_its_secrets_go_in_and_never_come_out(cast):
    assert add(cast, origins="Bank.Example/login?next=1, HTTPS://id.example:443\r\n").status_code == 302
    credential = cast.team.credentials.get()
    listed = {"name": "Bank", "origins": [BANK, "https://id.example"], "username": "ada", "status": "ready"}
    assert ok(cast.agent.get("/credentials"))["results"] == [listed]
    assert ok(cast.add_agent("other").get("/credentials"))["results"] == []
    again = add(cast, name="bank ")
    assert "already has a credential called" in again.text
    pages = [
        again,
        cast.owner.page(f"/credentials?team={cast.team.pk}"),
        cast.admin.page(credential.get_absolute_url()),
    ]
    assert all("ada" in page.text and "c0rrect" not in page.text and KEY not in page.text for page in pages)
    assert cast.server.stores("c0rrect") == cast.server.stores(KEY) == []

    kept = form(cast, name="Savings", password="", authenticator="")
    assert send(cast.admin, credential.get_absolute_url(), do="save", **kept).status_code == 302
    credential.refresh_from_db()
    assert (credential.name, secrets_of(credential)["password"]) == ("Savings", PASSWORD)
    assert code_of(credential) == pyotp.TOTP(KEY).at(0)
    actions = AuditEntry.objects.filter(team=cast.team, action__startswith="credential").values_list("action")
    assert sorted(actions) == [("credential.added",), ("credential.changed",)]


def test_nobody_can_point_its_secrets_at_another_site(cast):
    add(cast)
    path = (credential := cast.team.credentials.get()).get_absolute_url()
    moved = form(cast, origins="https://mine.example", authenticator="")
    assert "give the password again" in send(cast.admin, path, do="save", **moved | {"password": ""}).text
    assert "key again" in send(cast.admin, path, do="save", **moved).text
    for person, status in [(cast.teammate, 403), (cast.viewer, 403), (cast.outsider, 404)]:
        assert person.submit(path, do="remove").status_code == status
    for person, why in [(cast.viewer, "or operator may do this"), (cast.outsider, "You are not on that team")]:
        refusal = add(cast, person, name="Another")
        assert refusal.status_code == 403 and why in refusal.text
    assert [each.origins for each in cast.team.credentials.all()] == [credential.origins]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"origins": "http://bank.example"}, "https"),
        ({"origins": "*.bank.example"}, "*.bank.example"),
        ({"origins": " ".join(f"a{n}.example" for n in range(99))}, "Name 1 to"),
        ({"authenticator": "123 456"}, "That is a one-time code"),
        ({"password": "a\tb"}, "no tab"),
        ({"agents": []}, "required"),
        ({"expires": "2020-01-31"}, "That day has passed"),
    ],
)
def test_bad_details_are_explained_and_nothing_is_stored(cast, change, said):
    assert said in add(cast, **change).text and not cast.team.credentials.exists()


def test_the_agent_gets_only_its_own_and_is_not_left_to_guess(cast):
    space = cast.open_space()
    cast.add_credential(BANK, name="theirs", password="x", agents=[cast.add_agent("other").row])
    refused(space.post("sign-in", credential="theirs"), 404, "not_found")
    mine = cast.add_credential(BANK, name="mine", password="x")
    type(mine).objects.filter(pk=mine.pk).update(expires_at=timezone.now() - timedelta(seconds=1))
    assert ok(cast.agent.get("/credentials"))["results"][0]["status"] == "expired"
    assert "It has expired" in Question.objects.get(pk=space.sign_in(credential="Mine")["id"]).obstacle
    assert not AuditEntry.objects.filter(team=cast.team, action="credential.used")


@pytest.mark.slow
def test_the_command_reads_the_secrets_as_people_save_them_and_a_new_key_keeps_them(cast, site):
    def command(name, stdin):
        options = ["--team", cast.team.name, "--origin", "bank.example", "--agent", "Agent", "--username", "ada"]
        return handover("addcredential", name, *options, stdin=stdin)

    in_groups = " ".join(KEY[i : i + 4] for i in range(0, len(KEY), 4)).lower()
    assert command("bank", f"\ufeff{PASSWORD}\r\n\r\n{in_groups}\r\n").stdout == f"Stored bank, for {BANK}.\n"
    failed = command("other", f"{PASSWORD}\nnot-a-key-0189")
    assert failed.returncode == 1 and "A key has at least" in failed.stderr and "0189" not in failed.stderr

    cast.admin.submit("/notifications", do="webhook", url=site.serve("") + "?s3cr3tpath", format="standard")
    before = bytes(cast.team.credentials.get().encrypted)
    assert handover("rotatekey").returncode == 0
    credential = cast.team.credentials.get()
    assert bytes(credential.encrypted) != before and secrets_of(credential)["password"] == PASSWORD
    assert code_of(credential) == pyotp.TOTP(KEY).at(0)
    assert cast.team.webhooks.get().url.endswith("s3cr3tpath") and cast.server.stores("s3cr3tpath") == []

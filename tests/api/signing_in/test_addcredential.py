"""What the command and the page do beyond a plain credential: replacing, further fields, and plain http."""

import pytest
from django.core.management import CommandError
from django.utils import timezone

from handover.actions.signing_in.credentials import secrets_of
from handover.models import AuditEntry
from tests.api.signing_in.test_credentials import BANK, PASSWORD, add, form, send
from tests.support.credentials import NEW, addcredential
from tests.support.sites.sign_ins import KEY

pytestmark = pytest.mark.no_browser
INTRANET = "http://wiki.example:8080"


def test_replace_adds_one_then_rotates_its_password_and_keeps_the_rest(cast):
    more = ["--field", "Company ID: = acme=1", "--field", "Branch=north", "--lend", "bank.example", "--replace"]
    assert addcredential(cast, *NEW, *more, stdin=f"old\n{KEY}\n") == f"Stored portal, for {BANK}.\n"
    cast.team.credentials.update(refused_at=timezone.now())
    before = secrets_of(cast.team.credentials.get())
    assert before["fields"] == {"Company ID": "acme=1", "Branch": "north"}

    assert addcredential(cast, "--replace", name=" PORTAL", stdin=PASSWORD) == f"Changed portal, for {BANK}.\n"
    after = cast.team.credentials.get()
    assert secrets_of(after) == before | {"password": PASSWORD} and after.status == "ready"
    assert (after.username, after.lent_sites, [*after.agents.all()]) == ("ada", ["bank.example"], [cast.agent.row])

    addcredential(cast, "--replace", "--field", "company id=other", "--origin", BANK, "id.example")
    assert secrets_of(cast.team.credentials.get())["fields"] == {"company id": "other", "Branch": "north"}
    addcredential(cast, "--replace", "--remove-field", "BRANCH")
    assert secrets_of(cast.team.credentials.get()) == before | {"password": PASSWORD, "fields": {"company id": "other"}}


def test_a_rotation_that_went_wrong_changes_nothing(cast):
    addcredential(cast, *NEW, stdin=PASSWORD)
    for options, stdin, said in [
        (NEW, "new", "Add --replace"),
        ([*NEW, "--replace"], "\n", "has no password"),
        (["--replace", "--field", "s3cret"], "new", "like Company ID=acme"),
        (["--replace", "--field", "PIN="], "new", "--remove-field"),
        (["--replace", "--field", "a=1", "--field", "A:=2"], "new", "given twice"),
        (["--replace", "--field", f"a={'x' * 1001}"], "new", "1,000 characters"),
        (["--replace", *(f"--field={n}=1" for n in range(11))], "new", "at most 10"),
        (["--replace", "--remove-field", "PIN"], "new", "no field called"),
    ]:
        with pytest.raises(CommandError, match=said) as refusal:
            addcredential(cast, *options, stdin=stdin)
        assert "s3cret" not in str(refusal.value)
    with pytest.raises(CommandError, match="needs --origin, --agent, --username"):
        addcredential(cast, "--replace", name="misspelt", stdin="new")
    assert secrets_of(cast.team.credentials.get()) == {"password": PASSWORD}
    addcredential(cast, "--replace", stdin=f"\n{KEY}\n")
    assert secrets_of(cast.team.credentials.get())["password"] == PASSWORD


def test_the_page_stores_further_fields_and_shows_only_their_labels(cast):
    given = "Company ID = acmecorp\r\n\r\nBranch=northside"
    refusal = add(cast, field=given, origins="*")
    assert add(cast, field=given).status_code == 302
    path = cast.team.credentials.get().get_absolute_url()
    assert all("Branch=" in page.text and "northside" not in page.text for page in (refusal, cast.owner.page(path)))
    assert cast.server.stores("acmecorp") == []
    moved = form(cast, origins="https://mine.example", field="Company ID=")
    assert "value again" in send(cast.owner, path, do="save", **moved).text
    assert send(cast.owner, path, do="save", **form(cast, password="", field="company id=")).status_code == 302
    assert secrets_of(cast.team.credentials.get())["fields"] == {"company id": "acmecorp"}


@pytest.mark.both_databases
def test_plain_http_needs_an_admins_word_for_that_origin(cast):
    page = f"/credentials?team={cast.team.pk}"
    assert "A team admin can allow" in add(cast, cast.admin, origins=INTRANET).text
    assert add(cast, cast.teammate, origins=INTRANET, allow_http="on").status_code == 403
    assert send(cast.teammate, page, do="allow-http", origins=INTRANET).status_code == 403
    assert send(cast.admin, page, do="allow-http", origins="HTTP://Wiki.Example:8080/login").status_code == 302
    assert "A team admin can allow" in add(cast, cast.teammate, origins="http://wiki.example").text
    assert add(cast, cast.teammate, origins=INTRANET).status_code == 302

    assert "credentials first: Bank" in send(cast.admin, page, do="withdraw-http", origin=INTRANET).text
    cast.team.credentials.all().delete()
    assert send(cast.teammate, page, do="withdraw-http", origin=INTRANET).status_code == 403
    assert send(cast.admin, page, do="withdraw-http", origin=INTRANET).status_code == 302
    with pytest.raises(CommandError, match="--allow-http"):
        addcredential(cast, *NEW, "--origin", INTRANET, stdin=PASSWORD)
    addcredential(cast, *NEW, "--origin", INTRANET, "--allow-http", stdin=PASSWORD)
    trail = AuditEntry.objects.filter(team=cast.team, action__startswith="origin.").order_by("pk")
    assert [(each.action, each.person, each.detail) for each in trail] == [
        ("origin.http_allowed", cast.admin.row, {"origin": INTRANET}),
        ("origin.http_withdrawn", cast.admin.row, {"origin": INTRANET}),
        ("origin.http_allowed", None, {"origin": INTRANET}),
    ]

"""After an incident, the admin site alone says who had control at a given minute."""

import csv
from datetime import UTC, datetime, timedelta

from playwright.sync_api import expect

from handover.models import AuditEntry, Space
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

START = datetime(2025, 3, 4, 9, 0, 30, tzinfo=UTC)


def test_who_had_control_at_a_given_minute(cast, site, desk_of):
    first, second, third = cast.owner, cast.teammate, cast.admin
    billing = cast.add_agent("billing", "force").open_space("payments")
    reports = cast.add_agent("reports").open_space("ledger")
    billing.visit(settings := site.page("<input id=iban autofocus>"))
    eventually(AuditEntry.objects.filter(space=billing.id, action="page.visited").exists)
    steps = [
        lambda: ok(first.claim(billing.hand_off(instruction="Check the account"))),
        lambda: ok(first.submit(f"/questions/{billing.control()['question']['id']}/reassign", to=second.name), 204),
        lambda: ok(second.press(billing, "take-control"), 204),
        lambda: ok(third.press(reports, "take-control"), 204),
        lambda: ok(billing.post("take-over")),
    ]

    # The incident is played quickly, and each step is then dated five minutes after the one before.
    def date(minutes):
        AuditEntry.objects.filter(team=cast.team, created_at__year__gt=2025).update(
            created_at=START + timedelta(minutes=minutes)
        )

    date(0)
    Space.objects.filter(team=cast.team).update(created_at=START)
    for number, step in enumerate(steps, 1):
        step()
        if number == 3:
            with Remote(second, billing) as hands:
                hands.type("DE00 1234")
        date(5 * number)

    page = desk_of(third).page
    page.goto(f"{cast.server.url}/admin/")
    page.get_by_role("link", name="Who had control").click()
    rows = page.get_by_role("region", name="Turns at the controls").locator("tbody tr")

    def at(minute):
        page.get_by_label("Minute").fill(f"2025-03-04T09:{minute}")
        with page.expect_navigation():
            page.get_by_role("button", name="Search").click()
        return sorted(" ".join(text.split()[:2]) for text in rows.all_inner_texts())

    assert at("02") == ["ledger reports", "payments billing"]
    assert at("07") == ["ledger reports", f"payments {first.name}"]
    assert at("12") == ["ledger reports", "payments Nobody:"]
    assert at("22") == [f"ledger {third.name}", f"payments {second.name}"]
    assert at("25") == [f"ledger {third.name}", "payments billing", f"payments {second.name}"]
    with page.expect_download() as download:
        page.get_by_role("button", name="Export CSV").click()
    exported = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert [
        (row["in_control"], row["from"][11:16], row["forced"]) for row in exported if row["space"] == "payments"
    ] == [
        (second.name, "09:15", "false"),
        ("billing", "09:25", "true"),
    ]

    page.get_by_role("link", name="payments").first.click()
    story = page.get_by_role("region", name="Entries")
    for words in (settings, "Check the account", f"{second.name} watched", f"by force from: {second.name}"):
        expect(story).to_contain_text(words, use_inner_text=True)
    expect(story).not_to_contain_text("DE00")

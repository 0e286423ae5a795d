"""Managing webhooks, and the ones that say that something has ended."""

import html
import json

import pytest
from django.utils import timezone

from tests.api.notices.test_notifications import add_webhook
from tests.support.cast import ok
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def after(person, response):
    """The page that a form leads to, with its message."""
    cookie = f"{person.headers['Cookie']}; messages={response.cookies['messages']}"
    return html.unescape(
        person.http.get(person.server.url + response.headers["location"], headers={"Cookie": cookie}).text
    )


def test_a_teams_json_webhook_hears_of_endings_unless_that_is_off(cast, agent, site):
    for format, page in [("slack", "/notifications"), ("standard", "/settings"), ("standard", "/notifications")]:
        add_webhook(cast.admin, hook := site.serve(""), format, page)
    task = agent.task(owner=cast.owner.name)
    answered = ok(cast.owner.reply(agent.ask(task, "text"), "March"))
    finished = ok(agent.post(f"/tasks/{task['id']}/finish", status="done", result="Sent"))

    def heard():
        return {(event := json.loads(each.body))["type"]: event["data"] for each in site.requests_to(hook)}

    eventually(lambda: {"question.closed", "task.finished"} <= heard().keys())
    assert heard()["question.closed"]["question"] == answered
    assert heard()["task.finished"] == {"task": finished, "agent": "agent", "result": "Sent"}
    endings = cast.team.deliveries.exclude(event="question.asked")
    cast.admin.submit(f"/webhooks/{cast.team.webhooks.get(format='standard').id}", do="no-endings")
    ok(agent.post(f"/tasks/{agent.task()['id']}/finish", status="failed"))
    assert endings.count() == 2


def test_webhooks_are_told_apart_without_their_secrets_and_added_once(cast):
    for url in ("hooks.example/services/T01/abcdefghijkl1234", "https://hooks.example/n8n?key=topsecret"):
        add_webhook(cast.admin, url)
    again = cast.admin.submit(
        "/notifications", do="webhook", url="HTTPS://Hooks.example:443/n8n/?key=topsecret", format="slack"
    )
    assert "here already" in again.text and cast.team.webhooks.count() == 2
    page = cast.admin.page("/notifications").text
    assert "hooks.example/services/T01/…1234" in page and "hooks.example/n8n?key=…et" in page
    assert "abcdefgh" not in page and "topsecret" not in page


@pytest.mark.parametrize("page", ["/notifications", "/settings"])
def test_a_failure_reaches_whoever_added_it_and_a_test_clears_it(cast, agent, site, mailbox, page):
    admin, statuses = cast.admin.with_email(notify_by_email=False), [500]
    add_webhook(admin, site.route(lambda request: request.respond("", statuses[0])), page=page)
    webhook = (cast.team if page == "/notifications" else admin.row).webhooks.get()
    assert "failed. It answered 500" in after(admin, admin.submit(f"/webhooks/{webhook.id}", do="test"))
    assert "is failing" in admin.page("/").text and "is failing" not in cast.owner.page("/").text
    agent.ask(agent.task())
    asked = cast.team.deliveries.filter(event="question.asked")
    for attempts in (1, 3, 4):
        eventually(asked.filter(attempts=attempts).exclude(error="").exists)
        asked.update(attempts=max(attempts, 2), error="", due_at=timezone.now() if attempts < 4 else None)
    assert "It answered 500" in mailbox.next_to(admin.email).get_content()
    becomes(cast.team.deliveries.filter(event="webhook.failed").count, 1)
    statuses[0] = 200
    assert "was received" in after(admin, admin.submit(f"/webhooks/{webhook.id}", do="test"))
    assert "is failing" not in admin.page("/").text


def test_email_me_needs_an_address_and_can_be_tested(cast, mailbox):
    owner = cast.owner
    assert "Give an address" in owner.submit("/settings", do="save", email=" ", notify_by_email="on").text
    assert "was sent" in after(owner.with_email(), owner.submit("/settings", do="test"))
    assert mailbox.to(owner.email)[0]["Subject"] == "A test from Handover"

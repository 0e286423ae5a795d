"""Email through a real SMTP server, and webhooks checked by the standardwebhooks library."""

import html
import json
import threading
from datetime import timedelta

import httpx
import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier
from standardwebhooks import WebhookVerificationError

from handover.actions.notices import deliveries
from handover.models import Delivery
from handover.models.notifications import TEST
from tests.support.cast import ok
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]

HOSTILE = "=cmd() <b>&amp; <!channel> <https://evil.example|x> =?utf-8?b?aGk=?=\r\nBcc: victim@example.com"


def add_webhook(person, url, format="standard", page="/notifications"):
    assert person.submit(page, do="webhook", url=url, format=format).status_code == 302


def outcome(cast):
    return cast.team.deliveries.filter(event="question.asked").values_list("status", "attempts", "error").get()


def test_one_email_whose_link_changes_nothing(cast, agent, mailbox):
    owner, teammate = cast.owner.with_email(), cast.teammate.with_email()
    space = agent.open_space(task=agent.task(title=HOSTILE, owner=owner.name)["id"])
    question = space.hand_off(instruction=HOSTILE)
    space.hand_off()
    message = mailbox.next_to(owner.email)
    assert message["Bcc"] is None and "<b>&amp;" in message["Subject"] and "aGk=" in message["Subject"]
    assert message.get_content_type() == "text/plain" and question["url"] in message.get_content()
    assert httpx.get(question["url"]).headers["location"].startswith("/accounts/login/?next=/conversations/")
    assert owner.page(question["url"].removeprefix(cast.server.url)).status_code == 200
    assert (space.get()["holder"], space.control()["question"]) == (None, question)
    assert cast.team.deliveries.count() == 1 and mailbox.to(teammate.email) == mailbox.to("victim@example.com") == []


def test_each_person_chooses_what_they_hear(cast, agent, site, mailbox):
    everything, only_own = cast.owner.with_email(), cast.teammate.with_email(notify_for_team=False)
    cast.viewer.with_email()
    cast.admin.submit("/settings", do="save", email=f" {cast.admin.name}@Example.com ", notify_for_team="on")
    add_webhook(cast.admin, hook := site.serve(""), page="/settings")
    space = agent.open_space()
    question = space.hand_off()
    mailbox.next_to(everything.email)
    eventually(lambda: site.requests_to(hook))
    assert cast.team.deliveries.count() == 2
    ok(cast.admin.submit(f"/questions/{question['id']}/reassign", to=only_own.name), 204)
    assert mailbox.next_to(only_own.email)["Subject"].startswith("Passed on")


def test_an_email_that_is_refused_is_tried_again(cast, space, mailbox, clock):
    mailbox.refusals[cast.owner.with_email().email] = 1
    space.hand_off()
    eventually(lambda: outcome(cast)[2])
    clock.advance(3)
    becomes(lambda: outcome(cast), ("sent", 2, ""))
    assert len(mailbox.to(cast.owner.email)) == 1


def test_many_emails_go_over_two_connections(cast, agent, mailbox):
    address = cast.owner.with_email().email
    for _ in range(12):
        cast.team.deliveries.create(channel=Delivery.Channel.EMAIL, event=TEST, to=address, data={"by": "ada"})
    becomes(lambda: len(mailbox.to(address)), 12)
    assert mailbox.most_at_once == 2


def test_a_webhook_is_signed_and_slack_gets_only_text(cast, agent, site):
    add_webhook(cast.admin, standard := site.serve(""))
    add_webhook(cast.admin, slack := site.serve("ok"), "slack")
    question = agent.open_space(task=agent.task(title=HOSTILE)["id"]).hand_off(instruction=HOSTILE)
    [request], secret = eventually(lambda: site.requests_to(standard)), cast.team.webhooks.get(format="standard").secret
    event = Verifier(secret).verify(request.body, request.headers)
    assert (event["type"], event["data"]["question"]) == ("question.asked", question)
    with pytest.raises(WebhookVerificationError):
        Verifier(cast.team.webhooks.get(format="slack").secret).verify(request.body, request.headers)
    assert secret in cast.admin.page("/notifications").text and cast.server.stores(secret[6:]) == []

    message = json.loads(eventually(lambda: site.requests_to(slack))[0].body)
    link = f"<{question['url']}|Open in Handover>"
    assert "<" not in message["text"].removesuffix(link) and "\n" not in message["text"]
    texts = [block["text"] for block in message["blocks"]]
    assert [text["text"] for text in texts if text["type"] != "plain_text"] == [link]
    assert html.unescape(texts[1]["text"]) == HOSTILE and "<" not in texts[1]["text"]


def test_a_receiver_that_is_down_gets_it_later_under_the_same_id(cast, space, site, clock):
    replies = [lambda request: request.connection.close(), lambda request: request.respond()]
    add_webhook(cast.admin, hook := site.route(lambda request: replies.pop(0)(request)))
    space.hand_off()
    eventually(lambda: outcome(cast)[2])
    clock.advance(3)
    becomes(lambda: outcome(cast), ("sent", 2, ""))
    first, second = site.requests_to(hook)
    assert (first.headers["webhook-id"], first.body) == (second.headers["webhook-id"], second.body)


def test_a_slow_receiver_delays_nothing(cast, space, site, clock):
    release = threading.Event()
    add_webhook(cast.admin, hook := site.route(lambda request: release.wait(60)))
    question = space.hand_off()
    eventually(lambda: site.requests_to(hook))
    ok(cast.owner.answer(question))
    space.snapshot()
    assert outcome(cast) == ("pending", 1, "")
    clock.advance(16)
    becomes(lambda: outcome(cast), ("dropped", 1, "No answer came within 15 seconds."))
    release.set()


@pytest.mark.parametrize("where", ["redirect", "private"])
def test_a_redirect_is_not_followed_and_the_network_rules_hold(cast, space, site, where):
    beyond = site.serve("", site.unlisted if where == "private" else None)
    add_webhook(cast.admin, beyond if where == "private" else site.serve("", status=307, Location=beyond))
    space.hand_off()
    error = eventually(lambda: outcome(cast)[2])
    assert {"redirect": "Redirects are not followed", "private": "private address"}[where] in error
    assert error in cast.admin.page("/notifications").text and site.requests_to(beyond) == []


def test_a_receiver_can_ask_for_time_or_for_no_more(cast, space, site):
    add_webhook(cast.admin, site.serve("", status=429, Retry_After="600"))
    add_webhook(cast.admin, site.serve("", status=410))
    space.hand_off()
    becomes(cast.team.deliveries.exclude(error="").count, 2)
    assert cast.team.webhooks.count() == 1
    assert cast.team.deliveries.get(status="pending").due_at > timezone.now() + timedelta(seconds=500)


def test_retries_slow_down_and_then_end(cast):
    far = timezone.now() + timedelta(days=1)  # Out of the server's reach.
    delivery = cast.team.deliveries.create(
        event="question.asked", channel="email", to="a@example.com", due_at=far, attempts=3
    )
    deliveries.record_attempt(delivery=delivery, outcome=deliveries.Outcome("No."))
    assert Delivery.objects.get(pk=delivery.pk).due_at > timezone.now() + timedelta(seconds=50)
    delivery.attempts = 7
    delivery.save()
    deliveries.record_attempt(delivery=delivery, outcome=deliveries.Outcome("No."))
    assert outcome(cast) == ("failed", 7, "No.")

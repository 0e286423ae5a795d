"""What a delivery says. An agent's words stay text in each format."""

import html
from typing import Any

from django.conf import settings
from django.core import signing
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from handover.models import Delivery, Invitation, Webhook
from handover.models.notifications import PUSH_WITHDRAWN, TEST

Json = dict[str, Any]

invitations = signing.Signer(salt="invitation", sep=".")
MENDED = "A stored credential has finished this sign-in. There is nothing left to do."
OPENINGS = {
    "question.asked": "{agent} needs {whom}",
    "question.reassigned": "Passed on: {agent} needs {whom}",
    "question.closed": "Signed in after all: {agent} no longer needs {whom}",
    "question.escalated": "Still unanswered: {agent} needs {whom}",
}


def invitation_link(invitation: Invitation) -> str:
    return f"{settings.PUBLIC_URL}/join/{invitations.sign(invitation.id)}"


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())


def headline(delivery: Delivery) -> str:
    data = delivery.data
    opening = OPENINGS[delivery.event].format(agent=data["agent"], whom=data["for"] or "a person")
    site = f" on {site}" if (site := data["question"]["site"]) else ""
    return one_line(f"{opening}{site}: {data['title']}")


def test_text(delivery: Delivery) -> str:
    return one_line(f"{delivery.data['by']} sent this test from Handover. Questions will come here in the same way.")


def email(delivery: Delivery) -> EmailMessage:
    body: str
    if invitation := delivery.invitation:
        subject = one_line(f"{invitation.invited_by} invites you to {delivery.team} on Handover")
        body = render_to_string("email/invitation.txt", {"invitation": invitation, "link": invitation_link(invitation)})
    elif link := delivery.guest_link:
        subject = one_line(f"{delivery.team} asks for your help")
        body = render_to_string(
            "email/guest.txt", {"link": link, "team": delivery.team, "url": settings.PUBLIC_URL + link.path}
        )
    elif delivery.event == TEST:
        subject, body = "A test from Handover", test_text(delivery)
    elif delivery.event == "webhook.failed":
        subject = one_line(f"Your webhook at {delivery.data['host']} is failing")
        body = f"{delivery.data['error']}\n\nSee it, or send a test: {settings.PUBLIC_URL}{delivery.data['path']}"
    elif delivery.event == "question.closed":
        subject, body = headline(delivery), f"{MENDED}\n\n{delivery.data['question']['url']}"
    else:
        subject = headline(delivery)
        body = render_to_string("email/question.txt", delivery.data | {"public_url": settings.PUBLIC_URL})
    # A mail program would decode "=?...?=" in a header, and show something else than was written.
    subject = subject.replace("=?", "= ?")
    # The same id on every attempt lets a mailbox drop a second copy.
    headers = {"Message-ID": f"<{delivery.id}@handover>", "Auto-Submitted": "auto-generated"}
    return EmailMessage(subject, body, to=[delivery.to], headers=headers)


def push_notice(delivery: Delivery) -> Json:
    """What `service-worker.js` shows. A push holds 4 KB, so the texts are cut."""
    data, question = delivery.data, delivery.data["question"]
    notice = {"tag": question["id"], "url": question["url"]}
    if delivery.event == PUSH_WITHDRAWN:
        return notice | {"title": f"{one_line(data['agent'])} no longer needs you", "withdrawn": True}
    title = OPENINGS[delivery.event].format(agent=data["agent"], whom="you" if data["for"] else "a person")
    site = f" on {question['site']}" if question["site"] else ""
    body = f"{question.get('obstacle', '')} {question['instruction'] or data['title']}"
    return notice | {"title": one_line(title + site), "body": one_line(body)[:200]}


def webhook_body(delivery: Delivery, format: str) -> Json:
    if format == Webhook.Format.STANDARD:
        return {"type": delivery.event, "timestamp": delivery.created_at.isoformat(), "data": delivery.data}
    if delivery.event == TEST:
        return {"text": html.escape(test_text(delivery), quote=False), "mrkdwn": False}
    question = delivery.data["question"]
    # Slack reads &, < and > as control characters in every text, and takes 3,000 characters in one.
    said = [MENDED] if delivery.event == "question.closed" else [question.get("obstacle", ""), question["instruction"]]
    heading, *details = (html.escape(text, quote=False)[:3000] for text in (headline(delivery), *said))
    plain = [{"type": "plain_text", "text": text, "emoji": False} for text in (heading, *details) if text]
    link = {"type": "mrkdwn", "text": f"<{question['url']}|Open in Handover>"}
    return {
        # For notifications, and for services that ignore blocks.
        "text": f"{heading} {link['text']}",
        "mrkdwn": False,
        "unfurl_links": False,
        "blocks": [{"type": "section", "text": text} for text in (*plain, link)],
    }

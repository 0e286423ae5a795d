"""Who is told of what. Deliveries are only written here; `notifying/` sends them."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.db.models import Q

from handover import rights, selectors, serializers
from handover.infra import events
from handover.models import Delivery, Invitation, LoginCheck, PushDevice, Question, User, Webhook
from handover.models.notifications import DELIVERIES, PUSH_WITHDRAWN

Route = dict[str, Any]  # the fields of a Delivery that say where it goes


def announce(event: str, question: Question, *, not_telling: int | None = None) -> None:
    """Tell the person who is asked, or else the team's workers; and the team's own webhooks."""
    people = people_to_tell(question, not_telling)
    webhooks = Webhook.objects.filter(Q(team=question.task.agent.team_id) | Q(person__in=people))
    addresses = [person.email for person in people if settings.SENDS_EMAIL and person.email and person.notify_by_email]
    routes: list[Route] = [{"channel": Delivery.Channel.EMAIL, "to": address} for address in addresses]
    routes += [{"channel": Delivery.Channel.WEBHOOK, "to": str(each), "webhook": each} for each in webhooks]
    queue(event, question, routes + move_pushes(question, people))


def announce_dead_login(check: LoginCheck) -> None:
    """For programs. People hear of its question instead, so a webhook in Slack's format does not get this too."""
    profile, question = check.profile, check.questions.filter(ended_at=None).first()
    data = {
        "profile": serializers.profile(profile),
        "agent": profile.agent.name,
        "url": check.url,
        "question": question and serializers.question(question),
    }
    about = {"team_id": profile.team_id, "event": "profile.needs_sign_in", "channel": Delivery.Channel.WEBHOOK}
    for webhook in Webhook.objects.filter(team=profile.team_id, format=Webhook.Format.STANDARD):
        Delivery.objects.create(**about, to=str(webhook), webhook=webhook, data=data)
    events.publish(DELIVERIES)


def push_again(question: Question, *, not_telling: int | None) -> None:
    """Its holder has left. Emails are still where they were, but the pushes were withdrawn when it was taken."""
    queue("question.asked", question, move_pushes(question, people_to_tell(question, not_telling)))


def people_to_tell(question: Question, not_telling: int | None) -> list[User]:
    addressee = rights.addressee(question.task, question)
    wanting = Q(pk=addressee) if addressee else Q(notify_for_team=True)
    workers = selectors.workers(question.task.agent.team_id)
    return [person for person in workers.filter(wanting) if person.pk != not_telling]


def move_pushes(question: Question, people: list[User]) -> list[Route]:
    """The routes to these people's devices. The notice is withdrawn from those whom the question is no longer for."""
    devices = list(PushDevice.objects.filter(person__in=people, person__notify_in_browser=True))
    if rights.addressee(question.task, question):
        withdraw_pushes(question, keeping=devices)
    if devices:
        set_pushed(question, True)
    return [push_route(device) for device in devices]


def withdraw_pushes(question: Question, keeping: Collection[PushDevice] = ()) -> None:
    """Take the question's notice off the devices that have it. If there are none, this makes no query."""
    if not question.pushed:
        return
    pushes = question.deliveries.exclude(device=None).select_related("device").order_by("created_at")
    latest = {push.device: push.event for push in pushes if push.device and push.device not in keeping}
    queue(PUSH_WITHDRAWN, question, [push_route(each) for each, event in latest.items() if event != PUSH_WITHDRAWN])
    set_pushed(question, False)


def set_pushed(question: Question, pushed: bool) -> None:
    question.pushed = pushed
    question.save(update_fields=["pushed"])


def push_route(device: PushDevice) -> Route:
    return {"channel": Delivery.Channel.PUSH, "to": f"{device.person}, at {device}", "device": device}


def queue(event: str, question: Question, routes: list[Route]) -> None:
    if not routes:
        return
    task, agent = question.task, question.task.agent
    data = {
        "question": serializers.question(question),
        "agent": agent.name,
        "title": task.title,
        "for": str(question.assignee or task.owner) if rights.addressee(task, question) else None,
    }
    Delivery.objects.bulk_create(
        Delivery(id=Delivery.new_id(), team_id=agent.team_id, event=event, question=question, data=data, **route)
        for route in routes
    )
    events.publish(DELIVERIES)


def send_invitation(invitation: Invitation) -> None:
    if settings.SENDS_EMAIL and invitation.email:
        route = {"channel": Delivery.Channel.EMAIL, "to": invitation.email}
        invitation.team.deliveries.create(event="invitation", invitation=invitation, **route)
        events.publish(DELIVERIES)

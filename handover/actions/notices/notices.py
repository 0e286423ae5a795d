"""Who is told of what. Deliveries are only written here; `notifying/` sends them."""

from collections.abc import Collection
from typing import Any

from django.conf import settings
from django.db.models import Q

from handover import rights, selectors, serializers
from handover.infra import events
from handover.models import (
    Delivery,
    GuestLink,
    Invitation,
    LoginCheck,
    Membership,
    PushDevice,
    Question,
    Task,
    User,
    Webhook,
)
from handover.models.notifications import DELIVERIES, PUSH_WITHDRAWN

Route = dict[str, Any]  # the fields of a Delivery that say where it goes, and the id of a `person` who reads it
# Raw SQL, because this runs between Done and the waiting agent, and the ORM is slow to build a query.
HEARING_ENDINGS = """SELECT webhook.* FROM handover_webhook webhook
    JOIN handover_agent agent ON agent.team_id = webhook.team_id WHERE agent.id = %s AND webhook.hears_endings"""


def announce(event: str, question: Question, *, not_telling: int | None = None) -> None:
    """Tell the person who is asked, or else the team's workers; and the team's own webhooks."""
    people = people_to_tell(question, not_telling)
    webhooks = Webhook.objects.filter(Q(team=question.task.agent.team_id) | Q(person__in=people))
    routes: list[Route] = [
        {"channel": Delivery.Channel.EMAIL, "to": person.email, "person": person.pk}
        for person in people
        if settings.SENDS_EMAIL and person.email and person.notify_by_email
    ]
    for each in webhooks:
        routes.append(webhook_route(each) | {"person": each.format == Webhook.Format.SLACK and each.person_id})
    queue(event, question, routes + move_pushes(question, people))


def webhook_route(webhook: Webhook) -> Route:
    return {"channel": Delivery.Channel.WEBHOOK, "to": str(webhook), "webhook": webhook}


def hearing_endings(agent_id: str) -> list[Route]:
    return [webhook_route(each) for each in Webhook.objects.raw(HEARING_ENDINGS, [agent_id])]


def announce_closed(question: Question) -> None:
    queue("question.closed", question, hearing_endings(question.task.agent_id))


def announce_mended(question: Question) -> None:
    """A credential has finished a sign-in that people were asked for. Emails and chats cannot be withdrawn."""
    to_people = Q(channel=Delivery.Channel.EMAIL) | Q(
        webhook__format=Webhook.Format.SLACK, webhook__hears_endings=False
    )
    told = question.deliveries.filter(to_people, event__startswith="question.", attempts__gt=0)
    routes = {(each.channel, each.to, each.webhook) for each in told.exclude(status=Delivery.Status.DROPPED)}
    queue(
        "question.closed", question, [{"channel": channel, "to": to, "webhook": hook} for channel, to, hook in routes]
    )


def announce_finished(task: Task, result: str) -> None:
    for route in hearing_endings(task.agent_id):
        data = {"task": serializers.task(task), "agent": task.agent.name, "result": result}
        Delivery.objects.create(team_id=task.agent.team_id, event="task.finished", data=data, **route)
        events.publish(DELIVERIES)


def announce_dead_login(check: LoginCheck) -> None:
    """For programs. People hear of its question instead, so a webhook in Slack's format does not get this too."""
    profile, question = check.profile, check.questions.filter(ended_at=None).first()
    data = {
        "profile": serializers.profile(profile),
        "agent": check.agent.name,
        "url": check.url,
        "question": question and serializers.question(question),
    }
    about = {"team_id": profile.team_id, "event": "profile.needs_sign_in"}
    for webhook in Webhook.objects.filter(team=profile.team_id, format=Webhook.Format.STANDARD):
        Delivery.objects.create(**about, **webhook_route(webhook), data=data)
    events.publish(DELIVERIES)


def push_again(question: Question, *, not_telling: int | None) -> None:
    """Its holder has left. Emails are still where they were, but the pushes were withdrawn when it was taken."""
    queue("question.asked", question, move_pushes(question, people_to_tell(question, not_telling)))


def people_to_tell(question: Question, not_telling: int | None) -> list[User]:
    addressee = rights.addressee(question.task, question)
    wanting = Q(pk=addressee) if addressee else Q(notify_for_team=True)
    wanting = Q(pk__in=question.approvers) if question.approvers else wanting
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
    return {
        "channel": Delivery.Channel.PUSH,
        "to": f"{device.person}, at {device}",
        "device": device,
        "person": device.person_id,
    }


def queue(event: str, question: Question, routes: list[Route]) -> None:
    if not routes:
        return
    task, agent = question.task, question.task.agent
    data = {
        "question": serializers.question(question),
        "agent": agent.name,
        "team": agent.team.name,
        "title": task.title,
        "for": str(question.assignee or task.owner) if rights.addressee(task, question) else None,
    }
    readers = [route.pop("person", None) or 0 for route in routes]
    on_other_teams = set(
        Membership.objects.filter(user__in=readers).exclude(team=agent.team).values_list("user", flat=True)
    )
    about = {"team_id": agent.team_id, "event": event, "question": question}
    Delivery.objects.bulk_create(
        Delivery(
            id=Delivery.new_id(),
            data=data | {"agent": agent.with_team} if reader in on_other_teams else data,
            **about,
            **route,
        )
        for reader, route in zip(readers, routes, strict=True)
    )
    events.publish(DELIVERIES)


def send_guest_link(link: GuestLink) -> None:
    if link.email:
        about = {"team_id": link.question.conversation.team_id, "question": link.question, "guest_link": link}
        Delivery.objects.create(event="guest.invited", channel=Delivery.Channel.EMAIL, to=link.email, **about)
        events.publish(DELIVERIES)


def tell_of_failing_webhook(webhook: Webhook, team_id: int, error: str) -> None:
    person = webhook.person or webhook.added_by
    if settings.SENDS_EMAIL and person and person.email and (webhook.person or selectors.role(person, team_id)):
        data = {"host": webhook.host, "error": error, "path": webhook.get_absolute_url()}
        route = {"channel": Delivery.Channel.EMAIL, "to": person.email}
        Delivery.objects.create(team_id=team_id, event="webhook.failed", data=data, **route)
        events.publish(DELIVERIES)


def send_invitation(invitation: Invitation) -> None:
    if settings.SENDS_EMAIL and invitation.email:
        route = {"channel": Delivery.Channel.EMAIL, "to": invitation.email}
        invitation.team.deliveries.create(event="invitation", invitation=invitation, **route)
        events.publish(DELIVERIES)

"""The pieces that look across conversations: the inbox, the board, the sidebar and the alerts."""

import heapq
import itertools
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery
from django.template.loader import render_to_string

from handover import rights, selectors
from handover.models import Agent, Conversation, Message, Question, Role, Space, Task, User
from handover.protocol.control import State
from handover.web.tasks import cards
from handover.web.tasks.parts import View, rendered

CONVERSATIONS, IN_SIDEBAR, LAST_PAGE = 25, 12, 400
QUESTIONS = SPACES = 200


def recent_conversations(user: User, most: int, search: str = "") -> list[Conversation]:
    """The newest of all this person's teams. Each team has its own query, which reads only the start of an index."""
    asking = Question.objects.filter(conversation=OuterRef("pk"), ended_at=None)
    latest = Task.objects.filter(conversation=OuterRef("pk"), depth=0).order_by("-created_at").values("status")
    found = Conversation.objects.annotate(asking=Exists(asking), status=Subquery(latest[:1])).select_related(
        "agent__team"
    )
    for word in selectors.plain_name(search).split()[:10]:
        said = Message.objects.filter(conversation=OuterRef("pk"), text__icontains=word)
        asked = Question.objects.filter(Q(instruction__icontains=word) | Q(site__icontains=word))
        tasks, spaces = Task.objects.filter(title__icontains=word), Space.objects.filter(name__icontains=word)
        anywhere = Q(Exists(said))
        for rows in (asked, tasks, spaces):
            anywhere |= Q(Exists(rows.filter(conversation=OuterRef("pk"))))
        found = found.filter(Q(title__icontains=word) | Q(agent__name__icontains=word) | anywhere)
    by_team = [found.filter(team=team).order_by("-updated_at")[:most] for team in selectors.roles(user)]
    return list(itertools.islice(heapq.merge(*by_team, key=lambda each: each.updated_at, reverse=True), most))


def sidebar(user: User, here: str = "") -> str:
    context = {"conversations": recent_conversations(user, IN_SIDEBAR), "here": here}
    return render_to_string("parts/recent.html", context | {"names_teams": selectors.is_on_several_teams(user)})


def open_spaces(roles: dict[int, Role]) -> QuerySet[Space]:
    return Space.objects.filter(state=State.OPEN, team__in=roles)


def pending_questions(roles: dict[int, Role]) -> list[Question]:
    related = ("conversation", "task__agent__team", "task__owner", "space__holder", "assignee", "credential_attempt")
    return list(
        selectors.pending_questions(list(roles))
        .filter(credential_attempt__unattended_until=None)
        .select_related(*related)[:QUESTIONS]
    )


def group_of(question: Question, user: User) -> str:
    if question.held_since:
        return "In progress"
    if rights.is_waiting_for(user, question.task, question):
        return "Waiting for you"
    is_named = question.approvers or rights.addressee(question.task, question)
    return "Waiting for a teammate" if is_named else "Waiting for the team"


def inbox(user: User, page: str = "", search: str = "") -> View:
    roles = selectors.roles(user)
    workers = {team: list(selectors.workers(team).order_by("username")) for team in roles}
    groups: dict[str, list[dict[str, Any]]] = {
        name: [] for name in ("Waiting for you", "Waiting for the team", "Waiting for a teammate", "In progress")
    }
    for question in pending_questions(roles):
        team_id, holder = question.conversation.team_id, question.holder
        may_direct = rights.may_manage(user, roles[team_id], question.task, question, holder.pk if holder else None)
        row = {
            "question": question,
            "space": question.space,
            "may_claim": (question.space or question.login_check_id)
            and not holder
            and rights.may_claim(user, roles[team_id], question.task, question),
            "may_give_code": question.awaits
            and rights.may_answer(user, roles[team_id], question.task, question, holder.pk if holder else None),
            "card": question.takes_a_reply and cards.card(user, roles[team_id], question),
            "is_for": cards.addressee_in_words(user, question),
            "may_direct": may_direct,
            "teammates": workers[team_id] if may_direct else [],
        }
        groups[group_of(question, user)].append(row)
    number = min(int(page), LAST_PAGE) if page.isdecimal() and len(page) < 9 and int(page) else 1
    found = recent_conversations(user, number * CONVERSATIONS + 1, search)[(number - 1) * CONVERSATIONS :]
    context = {
        "groups": {name: rows for name, rows in groups.items() if rows},
        "conversations": found[:CONVERSATIONS],
        "names_teams": len(roles) > 1,
        "search": search,
        "newer": number - 1,
        "older": len(found) > CONVERSATIONS and number < LAST_PAGE and number + 1,
    }
    return View(rendered(context, "waiting", "conversations"))


def board(user: User) -> View:
    spaces = open_spaces(roles := selectors.roles(user)).select_related("agent__team", "holder", "task")
    asked = Question.objects.filter(space=OuterRef("pk"), ended_at=None)
    signing_in = asked.filter(credential_attempt__unattended_until__isnull=False)
    spaces = spaces.annotate(obstacle=Subquery(asked.values("obstacle")), is_signing_in=Exists(signing_in))
    return View(rendered({"spaces": spaces.order_by("-created_at")[:SPACES], "names_teams": len(roles) > 1}, "board"))


def alerts(user: User, here: str) -> View:
    """What every page shows: the sidebar's conversations, and the questions that this person should look at."""
    roles = selectors.roles(user)
    wanted = ("Waiting for you", "Waiting for the team") if user.notify_for_team else ("Waiting for you",)

    def name_of(agent: Agent) -> str:
        return agent.with_team if len(roles) > 1 else agent.name

    waiting = [
        {
            # The tag changes when the question is passed on, so that the browser shows a new notification.
            "tag": f"{question.id} {question.assignee_id} {question.for_team}",
            "title": f"{name_of(question.task.agent)} needs {'you' if group == wanted[0] else 'a person'}",
            "body": f"{question.obstacle} {question.instruction or question.task.title}".strip()[:200],
            "url": question.get_absolute_url(),
        }
        for question in pending_questions(roles)
        if roles[question.conversation.team_id] in rights.WORKERS and (group := group_of(question, user)) in wanted
    ]
    return View({"recent": sidebar(user, here)}, {"waiting": waiting, "notifies": user.notify_in_browser})

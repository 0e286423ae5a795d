"""Approval rules, and the questions that they make of a host's paused requests."""

from collections.abc import Collection
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import audit, lock_question, lock_space
from handover.actions.questions import questions, replies
from handover.actions.questions.questions import Ask
from handover.actions.teams import teams
from handover.models import Agent, ApprovalRule, Question, Role, RuledRequest, Space, Team, User
from handover.protocol import limits, network_rules
from handover.protocol.addresses import without_query
from handover.protocol.approvals import EXAMPLE, PausedRequest, Rule
from handover.protocol.control import Ending
from handover.protocol.errors import Problem, invalid


@transaction.atomic
def add_rule(
    *, user: User | None, team: Team, text: str, agents: Collection[Agent] = (), approvers: Collection[User] = ()
) -> ApprovalRule:
    rights.require_admin(user, team.pk)
    try:
        text = str(Rule.parse(text))
        site = Rule.parse(text).site  # Encoding may have made it too long.
        if site and network_rules.ENDS_IN_A_NUMBER.search(site.name):
            raise ValueError(f"{site.text} is no site's address. {EXAMPLE}")
    except ValueError as error:
        raise invalid("text", str(error)) from None
    teams.tell_hosts_of_new_rules(team.pk)  # This locks the team.
    if team.approval_rules.count() >= limits.APPROVAL_RULES:
        raise invalid("text", f"A team may have {limits.APPROVAL_RULES} approval rules. Remove one first")
    for twin in team.approval_rules.filter(text=text):
        if set(twin.agents.all()) == set(agents):
            raise invalid("text", f"{text} is a rule for these agents already. To change it, remove it first")
    rule = team.approval_rules.create(text=text)
    rule.agents.set(agents)
    rule.approvers.set(approvers)
    audit("rule.added", user, team.pk, rule=text, agents=sorted(map(str, agents)), by=sorted(map(str, approvers)))
    return rule


@transaction.atomic
def remove_rule(*, user: User, rule: ApprovalRule) -> None:
    """A request that it has paused goes on waiting for its answer."""
    rights.require_admin(user, rule.team_id)
    teams.tell_hosts_of_new_rules(rule.team_id)
    audit("rule.removed", user, rule.team_id, rule=rule.text)
    rule.delete()


def ask_about(*, space: Space, request: PausedRequest) -> Question:
    with lock_space(space) as space:
        if known := space.questions_about.filter(pk=request.question).first():
            return known
        if not space.is_open:
            raise Problem("space_closed", "Its space has ended.")
        recent = space.questions_about.filter(created_at__gt=timezone.now() - limits.UNAPPROVED_WINDOW)
        answers = recent.filter(ruled_request__isnull=False).values_list("answer", flat=True)
        if sum(not (answer and answer["value"]) for answer in answers) >= limits.UNAPPROVED_REQUESTS:
            raise Problem("rate_limited", "This page has asked for too many that were not approved.")
        method, url = request.shown["method"][:20], request.shown["url"]
        approvers = approvers_under(selectors.approval_rules(space.agent).filter(text__in=request.rules), space.team_id)
        # The address stands in a code span, so that Markdown makes no link of it.
        instruction = f"May it send `{method} {without_query(url)[:500].replace('`', '%60')}`?"
        return replies.ask(
            task=space.task,
            asked=Ask(
                Question.Kind.APPROVAL,
                instruction,
                assignee=approvers[0] if len(approvers) == 1 else None,
                request=RuledRequest(shown=request.shown, approvers=[each.pk for each in approvers]),
            ),
            space=space,
            picture=request.picture,
            id=request.question,
            site=(urlsplit(url).hostname or "")[:255],
            for_team=len(approvers) > 1,
        )


def approvers_under(rules: QuerySet[ApprovalRule], team_id: int) -> list[User]:
    """Those whom every rule that names anybody allows. If that leaves nobody who can answer, the team's admins."""
    if not (lists := [named for rule in rules if (named := set(rule.approvers.all()))]):
        return []
    allowed = set(selectors.workers(team_id)).intersection(*lists)
    admins = User.objects.filter(memberships__team=team_id, memberships__role=Role.ADMIN, is_active=True)
    return sorted(allowed or admins, key=str) or sorted(lists[0], key=str)


def note_dropped(*, found: QuerySet[Question]) -> None:
    """`found` finds one question, or none. Its request is gone, and was not sent."""
    if question := found.first():
        with lock_question(question) as question:
            if question.pending:
                questions.end_and_tell(question, Ending.WITHDRAWN, None)
            elif question.is_approved:
                audit("request.not_sent", None, question)

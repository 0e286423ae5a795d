"""Checks of saved logins: when they are due, what they found, and the question that a dead login becomes."""

import random
from collections.abc import Collection
from datetime import UTC, datetime, timedelta

from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions.base import Actor, audit, lock_conversations
from handover.actions.notices import notices
from handover.actions.questions import obstacles, questions
from handover.actions.questions.questions import Ask
from handover.actions.tasks import tasks
from handover.models import Agent, Credential, LoginCheck, Profile, Question, Task, User
from handover.protocol import limits
from handover.protocol.addresses import origin
from handover.protocol.control import Ending
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.logins.entries import Login, is_credential, kind_of, site_of

Result = LoginCheck.Result
# A check comes up to this share of its interval early, so that checks which were set up together drift apart.
JITTER = 0.1
# A claimed check is due again after this long. No check takes as long, so that means its process died.
CLAIM = timedelta(minutes=5)
RETRY = timedelta(minutes=10)  # after a check that could not tell
ASK_AGAIN = timedelta(days=1)  # if nobody has mended a dead login
# If a site's login cookie has a fixed end, a person is asked this long before it.
NOTICE = timedelta(hours=12)


@transaction.atomic
def set_check(*, agent: Agent, profile: Profile, url: str, sign: Json, every: float | None) -> LoginCheck:
    """With no `every`, a schedule that the origin's check has stays as it is. With 0, it ends."""
    profile = Profile.objects.select_for_update(no_key=True).defer("encrypted").get(pk=profile.pk)
    if profile.checks.exclude(origin=origin(url)).count() >= limits.LOGIN_CHECKS:
        raise invalid("url", f"A profile may have checks for {limits.LOGIN_CHECKS} origins")
    check = profile.checks.filter(origin=origin(url)).first() or LoginCheck(profile=profile, origin=origin(url))
    check.url, check.sign, check.agent = url, sign, agent
    if every is not None:
        check.every = timedelta(seconds=every) or None
    check.due_at = timezone.now() + CLAIM if check.every else None
    check.save()
    audit("profile.check_set", agent, agent, quiet=True, profile=profile.name, site=str(check), every=every)
    return check


def take_due(*, now: datetime) -> LoginCheck | None:
    """Claim the check that has waited longest. Of several processes, one wins it."""
    if not selectors.is_any_due(LoginCheck, now):
        return None
    due = LoginCheck.objects.filter(due_at__lte=now).order_by("due_at")
    for check in due.select_related("profile__agent", "agent").defer("profile__encrypted")[:5]:
        if LoginCheck.objects.filter(pk=check.pk, due_at=check.due_at).update(due_at=now + CLAIM):
            return check
    return None


def end_of_login(login: Login, site: str) -> datetime | None:
    """When the last of a site's login cookies expires, if they all do."""
    ends = [
        value.get("expires") if kind_of(key) == "cookie" else None
        for key, value in login.entries.items()
        if site_of(key) == site and is_credential(key, value)
    ]
    return datetime.fromtimestamp(max(filter(None, ends)), UTC) if ends and all(ends) else None


@transaction.atomic
def record_result(
    *,
    check: LoginCheck,
    began: datetime,
    signed_in: bool | None,
    why: str,
    before: Login,
    after: Login,
    last_origin: str = "",
) -> Question | None:
    """`before` and `after` are the profile's login without and with whatever the check renewed, and `last_origin` is
    the origin that it was sent to. Returns the new question if a stored credential is to be tried for it.
    """
    lock_conversations(check.questions.filter(ended_at=None).values_list("conversation", flat=True))
    list(Profile.objects.select_for_update(no_key=True).filter(pk=check.profile_id).values("pk"))
    if (found := LoginCheck.objects.filter(pk=check.pk).first()) is None:
        return None
    check, now = found, timezone.now()
    if check.profile.versions.filter(saved_at__gt=began).exclude(cause__in=["run", "check"]).exists():
        LoginCheck.objects.filter(pk=check.pk).update(due_at=now)  # It looked at the login before this one.
        return None
    was_dead = check.result == Result.DEAD
    check.checked_at, check.failure = now, why[:300]
    check.due_at = now + check.every * (1 - JITTER * random.random()) if check.every else None
    if signed_in is None:
        check.due_at = check.due_at and min(check.due_at, now + RETRY)
    else:
        check.result = Result.ALIVE if signed_in else Result.DEAD
        follow_expiry(check, before, after, now)
        check.alive_at = now if signed_in and not check.ends_at else check.alive_at
    check.save()
    audit(
        "profile.checked",
        None,
        check.agent,
        quiet=True,
        profile=check.profile.name,
        site=str(check),
        signed_in=signed_in,
    )
    is_asked = check.questions.filter(ended_at=None).exists()
    may_ask_again = not check.asked_at or now - check.asked_at > ASK_AGAIN
    asked = None
    if signed_in and not check.ends_at:
        withdraw_question(check, None)
    elif signed_in is not None and not is_asked and (may_ask_again or not (signed_in or was_dead)):
        asked = ask_for_sign_in(check, [last_origin, check.origin])
    if asked and asked.is_unattended:
        return asked
    if signed_in is False and not was_dead:
        notices.announce_dead_login(check)
    return None


def credential_for(check: LoginCheck, origins: list[str]) -> tuple[Credential | None, str]:
    """The credential to try, or else why a person is needed.

    One that did not mend the login last time is left out until it has been mended itself. Otherwise a check with a
    wrong sign would sign in over and over.
    """
    if (credential := only_ready_credential(check.agent, origins)) is None:
        found = [each for place in origins for each in selectors.credentials_for_origin(check.agent, place)]
        if any(each.status == Credential.Status.READY for each in found):
            return None, obstacles.SEVERAL
        return None, obstacles.why_unusable(found[0]) if found else obstacles.NO_CREDENTIAL
    last_use = check.questions.filter(credential_attempt__credential=credential).order_by("created_at").last()
    is_fresh = not last_use or (check.alive_at and check.alive_at > last_use.created_at)
    if is_fresh or (last_use and last_use.credential_attempt.is_mended):
        return credential, ""
    return None, obstacles.obstacle_text(credential, "Its last sign-in did not mend the login.")


def only_ready_credential(agent: Agent, origins: list[str]) -> Credential | None:
    for place in origins:
        ready = [each for each in selectors.credentials_for_origin(agent, place) if each.status == "ready"]
        if len(ready) == 1:
            return ready[0]
    return None


def follow_expiry(check: LoginCheck, before: Login, after: Login, now: datetime) -> None:
    """A login cookie whose expiry the check did not move has a fixed end. Note that end once it is near."""
    ends_at = end_of_login(after, check.site)
    is_fixed = check.result == Result.ALIVE and ends_at == end_of_login(before, check.site)
    check.ends_at = None
    if ends_at and is_fixed and check.due_at and check.every:
        if ends_at - now > NOTICE:
            check.due_at = min(check.due_at, ends_at - NOTICE)
        elif ends_at - timedelta(days=1) > last_sign_in(check):  # A login that short is not worth asking for early.
            check.ends_at, check.due_at = ends_at, min(check.due_at, max(ends_at, now + RETRY))


def last_sign_in(check: LoginCheck) -> datetime:
    by_people = check.profile.versions.filter(cause__in=["sign_in", "import"]).order_by("number")
    return by_people.values_list("saved_at", flat=True).last() or check.created_at


def ask_for_sign_in(check: LoginCheck, origins: list[str], volunteer: User | None = None) -> Question:
    """Ask whoever signed in last, or else the team. The question has a task of its own, and as yet no space.

    A stored credential for one of `origins` is tried first.
    """
    profile, origins = check.profile, list(dict.fromkeys(filter(None, origins)))
    credential, obstacle = credential_for(check, origins)
    signers = profile.versions.exclude(person=None).order_by("-number").values_list("person", flat=True)
    workers = selectors.workers(profile.team_id).in_bulk([*signers, *profile.signed_in_by.values_list("pk", flat=True)])
    person = volunteer or next((workers[id] for id in [*signers, *workers] if id in workers), None)
    state = "is about to expire" if check.ends_at else "is not signed in"
    instruction = (
        f"The saved login “{profile}” {state} at {check}. Please sign in, so that {check.agent} does not get stuck."
    )
    task = tasks.create_task(
        agent=check.agent, title=f"Sign in to {check}"[: limits.TITLE], owner=person, made_for_a_space=True
    )
    # With a credential it has a browser from the start, which must not be kept from agents for days.
    timeout = limits.DEFAULT_DEADLINE if credential else limits.LONGEST_DEADLINE
    sealed = bool(credential) or check.agent.sealing_policy == Agent.SealingPolicy.ALWAYS
    ask = Ask(
        Question.Kind.SIGN_IN,
        instruction,
        Question.Reason.AUTH,
        timeout=timeout,
        sealed=sealed,
        credential=credential,
        obstacle=obstacle,
        origins=tuple(origins),
        not_telling=volunteer.pk if volunteer else None,
    )
    question = questions.create(task, ask, login_check=check, asked_by_check=True, site=str(check).partition(":")[0])
    LoginCheck.objects.filter(pk=check.pk).update(asked_at=timezone.now())
    audit("question.asked", None, question, profile=profile.name)
    return question


@transaction.atomic
def volunteer(*, user: User, profile: Profile, check_id: str) -> Question:
    """The question of a check, for somebody who wants to sign in now. If its last one has ended, this asks anew."""
    rights.require_role(user, profile.team_id, *rights.WORKERS)
    list(Profile.objects.select_for_update(no_key=True).filter(pk=profile.pk).values("pk"))
    check = selectors.get_or_404(profile.checks.all(), check_id)
    last = check.questions.order_by("created_at").last()
    if last and last.pending:
        return last
    if check.result != Result.DEAD:
        raise Problem("question_closed", "This login no longer needs a sign-in.")
    return ask_for_sign_in(check, [*(last.attempt.origins if last and last.attempt else []), check.origin], user)


def withdraw_question(check: LoginCheck, actor: Actor) -> None:
    """The login needs nobody after all. Somebody who is already signing in is left to finish."""
    for question in check.questions.filter(ended_at=None, space=None).select_related("task"):
        questions.end_and_tell(question, Ending.WITHDRAWN, actor)
        tasks.end_tree(question.task, Task.Status.DONE, actor)


def remove_check(check: LoginCheck, actor: Actor) -> None:
    withdraw_question(check, actor)
    audit("profile.check_removed", actor, check.profile.team_id, profile=check.profile.name, site=str(check))
    check.delete()


def remove_orphaned_checks(team_id: int, actor: Actor) -> None:
    """An agent's check on another's profile, and the question that it led to, end once it no longer gets that profile.

    The caller has locked `conversations_of_checks`.
    """

    def has_lost(agent: Agent, profile: Profile) -> bool:
        if agent == profile.agent:
            return False
        return bool(agent.revoked_at) or selectors.agent_profile(agent, profile.name) != profile

    checks = LoginCheck.objects.filter(profile__team=team_id).select_related("profile__agent", "agent")
    for check in checks.defer("profile__encrypted"):
        if has_lost(check.agent, check.profile):
            remove_check(check, actor)
        elif any(has_lost(each.task.agent, check.profile) for each in check.questions.filter(ended_at=None)):
            withdraw_question(check, actor)


def conversations_of_checks(team_id: int) -> list[str]:
    asking = Question.objects.filter(login_check__profile__team=team_id, ended_at=None)
    return list(asking.values_list("conversation", flat=True))


def note_sign_in(profile: Profile, sites: Collection[str]) -> None:
    """What earlier checks found of these sites no longer holds, so they run again."""
    for check in profile.checks.all():
        if check.site in sites:
            LoginCheck.objects.filter(pk=check.pk).update(result="", ends_at=None, due_at=timezone.now())
            withdraw_question(check, None)


def check_soon(profile: Profile, sites: Collection[str], *, since: datetime) -> None:
    """A run has signed out of these sites, which may have ended the saved session too."""
    stale = profile.checks.filter(checked_at__lt=max(since, timezone.now() - RETRY))
    stale.filter(pk__in=[check.pk for check in stale if check.site in sites]).update(due_at=timezone.now())

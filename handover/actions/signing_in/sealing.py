"""What people choose in a sealed sign-in, and what its host reports of it."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_space
from handover.actions.signing_in import mending, remembering
from handover.actions.spaces import holding
from handover.infra import encryption
from handover.models import Credential, Question, Space, TrustedOrigin, User
from handover.protocol import limits
from handover.protocol.control import Event
from handover.protocol.errors import Problem
from handover.protocol.host import Lease
from handover.protocol.sealing import Carried, Lent

NOT_CARRIED_OVER = "You signed in, but this site’s login does not work in the agent’s browser."


def seal(*, user: User, space: Space) -> None:
    """Go on in a sealed browser, with this person at its controls."""
    with lock_space(space) as space:
        question = take_controls(user, space)
        if not space.hold.seal_epoch:
            if not rights.may_seal(space, question):
                raise Problem(
                    "forbidden", "Only a sign-in can be sealed, and only if an admin allows it for the agent."
                )
            transitions.apply(space, Event.SEAL, user, question)


def seal_for_holder(*, found: QuerySet[Space], lease: Lease) -> None:
    """The holder was stopped before a secret, and has chosen the seal. `found` finds one space, or none."""
    if space := found.first():
        with lock_space(space) as space:
            if space.holder and space.holder_id == lease.holder and space.hold.is_exposed:
                seal(user=space.holder, space=space)


def unseal(*, user: User, space: Space) -> None:
    """Destroy the sealed browser, and go on in the agent's own page."""
    with lock_space(space) as space:
        question = take_controls(user, space)
        if space.hold.seal_epoch:
            if not rights.may_unseal(selectors.role(user, space.team_id), space):
                raise Problem("forbidden", "This agent's sign-ins are always sealed. Only an admin may lift that.")
            transitions.apply(space, Event.UNSEAL, user, question)


def take_controls(user: User, space: Space) -> Question | None:
    """Returns the pending question. A space that is the person's own has none."""
    if space.agent_drives or not space.is_open:
        raise Problem("question_closed", "No question is pending in this space.")
    holding.make_holder(user, space, question := space.pending_question())
    return question


def choose_remembering(*, user: User, space: Space, remember: bool) -> None:
    with lock_space(space) as space:
        question = take_controls(user, space)
        if space.hold.seal_epoch and space.hold.remembers != remember:
            transitions.amend_hold(space, remembers=remember)
            audit("credential.wanted" if remember else "credential.not_wanted", user, question or space)


@transaction.atomic
def trust_origin(*, space: Space, holder_id: int | None, origin: str) -> None:
    person = User.objects.filter(pk=holder_id or 0).first()
    if (person and person.is_guest) or space.agent.is_demo:
        return  # A guest does not speak for the team, and the practice portal's address does not last.
    about = {"team_id": space.team_id, "origin": origin[:300]}
    if TrustedOrigin.objects.get_or_create(**about, defaults={"person": person})[1]:
        audit("origin.trusted", person, space, quiet=True, origin=origin)


@transaction.atomic
def distrust_origin(*, user: User, trusted: TrustedOrigin) -> None:
    if not rights.may_distrust(user, selectors.role(user, trusted.team_id), trusted):
        raise Problem("forbidden", "Only a team's admin, or the operator who trusted it, may do this.")
    audit("origin.distrusted", user, trusted.team_id, origin=trusted.origin)
    trusted.delete()


@transaction.atomic
def record_lending(*, space: Space, holder_id: int | None, lent: Lent) -> None:
    person = User.objects.filter(pk=holder_id or 0).first()
    if lent.ticked:
        audit("login.lent", person, space, sites=", ".join(lent.ticked))
    if lent.withheld:
        audit("login.withheld", person, space, sites=", ".join(lent.withheld[: limits.SITES_NAMED]))


def record_carrying(*, found: QuerySet[Space], lease: Lease, carried: Carried) -> None:
    """`found` finds one space, or none. If the sign ended the hand-off, its question has ended already."""
    if (space := found.first()) is None:
        return
    with lock_space(space) as space:
        if lease.hold.seal_epoch != (space.hold.seal_epoch or space.hold.carried_seal_epoch):
            return
        person = User.objects.filter(pk=lease.holder or 0).first()
        was_asked_for = space.hold.abandoned_epoch < lease.hold.seal_epoch  # A person's own space ends without a Done.
        question = space.questions.order_by("created_at").last() if was_asked_for else None
        action = "seal.carried" if carried.arrived else "seal.not_carried"
        is_news = carried.arrived or not (question and question.carry_failed)  # Each further Done tries again.
        if is_news:
            audit(action, person, question or space, origins=carried.origins, left_out=", and ".join(carried.left_out))
        if question:
            Question.objects.filter(pk=question.pk).update(carry_failed=not carried.arrived)
        if question and carried.arrived and not carried.login["is_unfinished"]:
            share_login(question, carried)
        if is_news and lease.hold.remembers and person:
            remembering.remember(person, space, carried)


def share_login(question: Question, carried: Carried) -> None:
    """Pass a credential's login on to the sign-ins that have waited for it."""
    if (attempt := question.attempt) and attempt.holds_credential:
        encrypted = encryption.encrypt_json(carried.login)
        if len(encrypted) <= limits.SHARED_LOGIN_BYTES:
            Credential.objects.filter(attempts=attempt).update(shared_login=encrypted, shared_at=timezone.now())
            mending.note_shared_login(attempt)

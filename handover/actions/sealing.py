"""What people choose in a sealed sign-in, and what its host reports of it."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover import rights, selectors
from handover.actions import credentials, holding, spaces, transitions
from handover.actions.base import audit, lock_space
from handover.infra import encryption
from handover.models import Credential, Question, Role, Space, TrustedOrigin, User
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.host import Lease
from handover.protocol.sealing import Carried, Typing

NOT_CARRIED_OVER = "You signed in, but this site’s login does not work in the agent’s browser."


def seal(*, user: User, space: Space) -> None:
    """Turn an ordinary hand-off into a sealed one, with this person at its controls."""
    with lock_space(space) as space:
        question = take_question(user, space)
        if not space.sealed_at:
            if not rights.may_seal(space, question):
                raise Problem(
                    "forbidden", "Only a sign-in can be sealed, and only if an admin allows it for the agent."
                )
            sign = spaces.sign_when_sealed(space.done_when)
            change_seal(user, space, question, sealed_at=space.epoch + 1, done_when=sign)


def unseal(*, user: User, space: Space) -> None:
    """Destroy the sealed browser, and go on in the agent's own page."""
    with lock_space(space) as space:
        question = take_question(user, space)
        if space.sealed_at:
            if not rights.may_unseal(selectors.role(user, space.team_id), space):
                raise Problem("forbidden", "This agent's sign-ins are always sealed. Only an admin may lift that.")
            change_seal(user, space, question, sealed_at=0, done_when=space.done_when)


def take_question(user: User, space: Space) -> Question:
    if (question := space.pending_question()) is None:
        raise Problem("question_closed", "No question is pending in this space.")
    holding.make_holder(user, space, question)
    return question


def change_seal(user: User, space: Space, question: Question, **fields: object) -> None:
    transitions.update(space, **fields, secret_typing=True, remembers=False, done_at=None)
    question.sealed, question.carry_failed, question.has_turn = bool(space.sealed_at), False, False
    question.save(update_fields=["sealed", "carry_failed", "has_turn"])
    audit("space.sealed" if question.sealed else "space.unsealed", user, question)


def choose_remembering(*, user: User, space: Space, remember: bool) -> None:
    with lock_space(space) as space:
        question = take_question(user, space)
        if space.sealed_at and space.remembers != remember:
            transitions.update(space, remembers=remember, done_at=None)
            audit("credential.wanted" if remember else "credential.not_wanted", user, question)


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
    if trusted.person_id != user.pk:
        rights.require_role(user, trusted.team_id, Role.ADMIN)
    audit("origin.distrusted", user, trusted.team_id, origin=trusted.origin)
    trusted.delete()


def record_carrying(*, found: QuerySet[Space], lease: Lease, carried: Carried) -> None:
    """`found` finds one space, or none. If the sign ended the hand-off, its question has ended already."""
    if (space := found.first()) is None:
        return
    with lock_space(space) as space:
        is_latest = lease.sealed_at == (space.sealed_at or space.carried_seal)
        if not is_latest or (question := space.questions.filter(sealed=True).order_by("created_at").last()) is None:
            return
        person = User.objects.filter(pk=lease.holder or 0).first()
        Question.objects.filter(pk=question.pk).update(carry_failed=not carried.arrived)
        action = "seal.carried" if carried.arrived else "seal.not_carried"
        audit(action, person, question, origins=carried.origins, left_out=", and ".join(carried.left_out))
        if carried.arrived and question.has_turn and not carried.login["is_unfinished"]:
            share_login(question, carried)
        if carried.arrived and lease.remembers and person:
            remember(person, space, carried)


def share_login(question: Question, carried: Carried) -> None:
    if len(sealed := encryption.seal(carried.login)) <= limits.SHARED_LOGIN_BYTES:
        Credential.objects.filter(pk=question.credential_id or "").update(shared_login=sealed, shared_at=timezone.now())


def remember(person: User, space: Space, carried: Carried) -> None:
    try:
        if not carried.typed:
            raise Problem("invalid", "No password was typed, or the site was still asking for one.")
        with transaction.atomic():
            credential = credentials.remember(user=person, agent=space.agent, typed=Typing(**carried.typed))
    except Problem as problem:
        audit("credential.not_remembered", person, space, why=problem.cause)
    else:
        audit("credential.remembered", person, space, credential=credential.name)

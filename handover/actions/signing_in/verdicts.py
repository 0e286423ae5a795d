"""What a sign-in's verdict does to its credential, and a person's word that an unconfirmed one has worked."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from handover import selectors
from handover.actions.base import audit, lock_question, lock_space
from handover.actions.signing_in import mending
from handover.actions.signing_in.credentials import require_may_change
from handover.models import Credential, Question, Space, User
from handover.protocol.errors import Problem
from handover.protocol.host import Json, Lease
from handover.protocol.sealing import Outcome

INTERRUPTED = "Its sign-in was interrupted after the site had got it."
NO_DOUBT: Json = {"unconfirmed_at": None, "unconfirmed_by": None, "why_stopped": "", "last_look": {}}
MOST_LOOKS = 5  # A site may have several pages to which a sign-in leads. The latest are kept.


def left_unconfirmed(question: Question) -> Credential | None:
    """Its credential, if it was this question's attempt that had no verdict."""
    credential = question.credential
    is_in_doubt = credential and credential.unconfirmed_by_id == question.pk and not question.is_unattended
    return credential if is_in_doubt else None


def note_secret_going(*, found: QuerySet[Space], lease: Lease) -> None:
    """The credential is unconfirmed from the moment at which this attempt stops, unless a verdict comes first."""
    doubt = NO_DOUBT | {"unconfirmed_at": timezone.now(), "why_stopped": INTERRUPTED}
    if space := found.first():
        with lock_space(space) as space:
            question = space.pending_question() if space.hold.seal_epoch == lease.hold.seal_epoch else None
            attempt = question.attempt if question and (question.is_unattended or question.awaits) else None
            if attempt and attempt.password_changed_at:
                unchanged = Credential.objects.filter(attempts=attempt, changed_at=attempt.password_changed_at)
                if unchanged.update(**doubt | {"unconfirmed_by": attempt}):
                    return
    raise Problem("question_closed", "It was interrupted.")


def note_verdict(*, question: Question, outcome: Outcome, why: str) -> None:
    """A credential that has been mended in the meantime is no longer this attempt's to judge."""
    if outcome == Outcome.INTERRUPTED:
        return
    with lock_question(question) as question:
        doubted = Credential.objects.filter(unconfirmed_by=question.pk)
        if outcome not in (Outcome.REFUSED, Outcome.UNCONFIRMED):
            doubted.update(**NO_DOUBT)
            return
        refusal = NO_DOUBT | {"refused_at": timezone.now()} if outcome == Outcome.REFUSED else {}
        if doubted.update(**refusal | {"why_stopped": why}):
            audit(f"credential.{outcome}", None, question, credential=str(question.credential))


def note_look(*, found: QuerySet[Space], is_signed_in: bool, look: Json) -> None:
    """A person has pressed Done in the sealed browser that left a credential unconfirmed."""
    if (space := found.first()) is None:
        return
    with lock_space(space) as space:
        question = space.questions.order_by("created_at").last()
        if question and (credential := left_unconfirmed(question)):
            Credential.objects.filter(pk=credential.pk).update(last_look=look)
            if is_signed_in:
                confirm(credential, None, question, look={})


def confirm_at_question(*, user: User, question: Question) -> None:
    """Whoever has seen the page, and has handed it back, says that it is signed in."""
    with lock_question(question) as question:
        if question.status != Question.Status.DONE or question.answered_by_id != user.pk:
            raise Problem("forbidden", "Only whoever answered this question may say that its sign-in worked.")
        if credential := left_unconfirmed(question):
            confirm(credential, user, question, look=credential.last_look)


@transaction.atomic
def confirm_credential(*, user: User, credential: Credential) -> None:
    """This person has no page before them, so nothing is kept of what the sign-in looked like."""
    require_may_change(user, credential)
    credential = selectors.credentials(user).select_for_update(no_key=True, of=["self"]).get(pk=credential.pk)
    if credential.status == Credential.Status.UNCONFIRMED:
        confirm(credential, user, credential.team_id, look={})


def confirm(credential: Credential, user: User | None, about: Question | int, *, look: Json) -> None:
    looks = [each for each in [*credential.confirmed_looks, look] if each][-MOST_LOOKS:]
    Credential.objects.filter(pk=credential.pk).update(**NO_DOUBT, confirmed_looks=looks)
    mending.note_mending(credential, sparing=about if isinstance(about, Question) else None)
    audit("credential.confirmed", user, about, credential=credential.name)

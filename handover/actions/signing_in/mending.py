"""Marks the sign-ins that a mended credential could now finish. `resuming.py` tries them again.

The mark is in the database, so it makes no difference whether a web process or a command has done the mending.
"""

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from handover.models import Credential, CredentialAttempt, LoginCheck, Question


def note_mending(credential: Credential, *, sparing: Question | None = None) -> None:
    """The credential is new, has been changed, or is known to work after all. `sparing` is about to end by itself.

    The marks wait for the commit, because a credential's lock comes after those of conversations and their attempts.
    """

    def mark() -> None:
        is_waiting = Q(question__ended_at=None) | Q(question__login_check__result=LoginCheck.Result.DEAD)
        theirs = CredentialAttempt.objects.filter(is_waiting, question__task__agent__credentials=credential.pk)
        ids = [each.pk for each in theirs if each.is_for(credential) and (not sparing or each.pk != sparing.pk)]
        CredentialAttempt.objects.filter(pk__in=ids).update(is_mended=True)
        asking = LoginCheck.objects.filter(questions__in=ids, questions__ended_at=None)
        unasked = LoginCheck.objects.filter(questions__in=ids).exclude(pk__in=asking)
        unasked.update(asked_at=None, due_at=timezone.now())

    transaction.on_commit(mark)


def note_shared_login(attempt: CredentialAttempt) -> None:
    """This attempt has made a login that the credential's other sign-ins, which have asked people, can be given."""
    others = CredentialAttempt.objects.filter(
        credential__attempts=attempt, question__ended_at=None, unattended_until=None
    )
    transaction.on_commit(lambda: others.exclude(pk=attempt.pk).update(is_mended=True))

"""What the database knows of a password in a vault: where it is, and whether it is the one that was last tried."""

from datetime import timedelta

from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import salted_hmac

from handover import selectors
from handover.actions.signing_in import credentials
from handover.actions.signing_in.credential_details import details_of
from handover.models import AuditEntry, Credential, LoginCheck, Question
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.vaults import Vault

MENDED = "credential.changed_in_vault"


def vault_of(credential: Credential) -> Vault:
    """The setting may have changed since the credential was pointed at it."""
    if vault := selectors.vaults_for(credential.team.name).get(credential.vault):
        return vault
    raise Problem("forbidden", f"This team no longer has the vault “{credential.vault}”, so no password was tried.")


def fingerprint(credential: Credential, password: str) -> str:
    """Sixteen bits show a change, and are too few to find the password by, even with the server's key."""
    return salted_hmac(f"vault {credential.pk}", password, algorithm="sha256").hexdigest()[:4]


def note_tried(*, credential: Credential, password: str) -> None:
    if (new := fingerprint(credential, password)) != credential.vault_fingerprint:
        Credential.objects.filter(pk=credential.pk, changed_at=credential.changed_at).update(vault_fingerprint=new)


def awaits_a_new_password(credential: Credential) -> bool:
    """Mendings are counted, or a command that prints something new each time would get the account locked."""
    if not credential.vault or credential.status not in (Credential.Status.REFUSED, Credential.Status.UNCONFIRMED):
        return False
    lately = AuditEntry.objects.filter(team=credential.team_id, created_at__gt=timezone.now() - timedelta(days=1))
    return lately.filter(action=MENDED, detail__credential=credential.name).count() < limits.VAULT_MENDINGS


def holding_up_sign_ins() -> list[Credential]:
    asking = Question.objects.filter(kind=Question.Kind.SIGN_IN, ended_at=None).values("task__agent")
    signed_out = LoginCheck.objects.filter(result=LoginCheck.Result.DEAD).values("agent")
    needed = Credential.objects.exclude(vault="").filter(Q(agents__in=asking) | Q(agents__in=signed_out))
    return list(filter(awaits_a_new_password, needed.defer("shared_login").distinct()))


@transaction.atomic
def mend_if_changed(*, credential: Credential, password: str) -> None:
    """`password` is what the vault has printed just now."""
    unchanged = Credential.objects.filter(pk=credential.pk, changed_at=credential.changed_at)
    found = unchanged.select_for_update(no_key=True).first()
    if found and awaits_a_new_password(found) and fingerprint(found, password) != found.vault_fingerprint:
        credentials.save(found, details_of(found), None, MENDED)

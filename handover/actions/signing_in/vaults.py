"""Pointing a credential at an entry of a vault. `infra/vaults.py` runs the vault's command."""

from handover import rights, selectors
from handover.actions.signing_in.credential_details import check_line
from handover.models import Credential, Team, User
from handover.protocol import limits
from handover.protocol.errors import invalid


def point(credential: Credential, entry: str, user: User | None) -> None:
    """`entry` is NAME:REFERENCE, or empty for a password that is stored."""
    if entry and user:
        rights.require_role(user, credential.team_id, *rights.VAULT_KEEPERS)
    if entry != credential.vault_entry:
        credential.vault, credential.vault_reference = checked_entry(credential.team, entry) if entry else ("", "")
        credential.vault_fingerprint = ""


def checked_entry(team: Team, entry: str) -> tuple[str, str]:
    vaults = selectors.vaults_for(team.name)
    name, _, reference = entry.partition(":")
    if not vaults:
        raise invalid("vault", f"HANDOVER_VAULTS names no vault for {team}")
    if (vault := vaults.get(name.strip().lower())) is None:
        raise invalid("vault", f"Write it as NAME:REFERENCE, with one of the team's vaults: {', '.join(vaults)}")
    if not (reference := reference.strip()):
        raise invalid("vault", f"Say which entry of {vault.name} has the password")
    check_line("vault", reference, limits.VAULT_REFERENCE)
    if vault.would_misread(reference):
        raise invalid("vault", f"A reference may begin with a dash only if the command of {vault.name} ends with --")
    return vault.name, reference

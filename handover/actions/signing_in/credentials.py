"""Stored credentials: adding, changing and removing them. `credential_use.py` signs in with them."""

from collections.abc import Collection

from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_conversations
from handover.actions.signing_in import code_sources, mending, plain_http, vaults
from handover.actions.signing_in.credential_details import (
    Details,
    check_line,
    checked_fields,
    checked_origins,
    checked_sites,
)
from handover.actions.teams import teams
from handover.infra import encryption
from handover.models import Agent, Credential, Question, Team, User
from handover.protocol import authenticators, limits
from handover.protocol.control import Event
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json


def secrets_of(credential: Credential) -> Json:
    return encryption.decrypt_json(credential.encrypted, credential.name, what="The credential")


@transaction.atomic
def add_credential(*, user: User | None, team: Team, details: Details) -> Credential:
    if user:
        rights.require_role(user, team.pk, *rights.WORKERS)
    if team.credentials.count() >= limits.CREDENTIALS:
        raise invalid("name", f"A team may have {limits.CREDENTIALS:,} credentials. Remove one first")
    return save(Credential(team=team, added_by=user), details, user, "credential.added")


@transaction.atomic
def change_credential(*, user: User | None, credential: Credential, details: Details) -> None:
    """With no user it is the server's operator, who has the key to all the secrets anyway."""
    stop_uses(credential, sparing=details.agents)
    credential = Credential.objects.select_for_update(no_key=True).get(pk=credential.pk)
    if user:
        require_may_change(user, credential)
        require_secrets_anew(credential, details)
    save(credential, details, user, "credential.changed")


def require_secrets_anew(credential: Credential, details: Details) -> None:
    """Otherwise anybody who may change it could have its secrets typed into a site of their own."""
    gives_password = details.password or details.vault or not credential.has_password
    if adds_a_site := bool(set(checked_origins(details.origins)) - set(credential.origins)):
        if not gives_password:
            raise invalid("password", "To add a site, give the password again")
        if credential.has_authenticator and not details.authenticator:
            raise invalid("authenticator", "To add a site, give the authenticator's key again")
        if not all(details.fields.values()):
            raise invalid("field", "To add a site, give each field's value again")
    lent = set(checked_sites(details.lent_sites))
    lends_more = lent != set(credential.lent_sites) and not set() < lent < set(credential.lent_sites)
    if lends_more and not gives_password:
        raise invalid("password", "To lend another site, give the password again")
    code_sources.require_secrets_anew(credential, details.codes, reaches_further=adds_a_site or lends_more)


@transaction.atomic
def remove_credential(*, user: User, credential: Credential) -> None:
    require_may_change(user, credential)
    stop_uses(credential, sparing=())
    audit("credential.removed", user, credential.team_id, credential=credential.name)
    credential.delete()


def require_may_change(user: User, credential: Credential) -> None:
    if not rights.may_change_credential(user, selectors.role(user, credential.team_id), credential):
        who = "Only a team's admin" if credential.vault else "Only a team's admin, or whoever added it,"
        raise Problem("forbidden", f"{who} may change this credential.")


def stop_uses(credential: Credential, *, sparing: Collection[Agent]) -> None:
    """Each sealed browser that it is being typed in, or was left in, gives way to a new one."""
    holding = Question.objects.filter(
        credential_attempt__credential=credential, credential_attempt__holds_credential=True
    )
    using = holding.filter(ended_at=None).exclude(task__agent__in=sparing)
    lock_conversations(using.values_list("conversation", flat=True))
    for question in using.select_related("space__task"):
        if question.space:
            transitions.apply(question.space, Event.SEAL, None, question)


def save(credential: Credential, details: Details, user: User | None, action: str) -> Credential:
    credential.name, credential.origins = teams.checked_name(details.name, "name"), checked_origins(details.origins)
    credential.lent_sites = checked_sites(details.lent_sites)
    if details.allow_http:
        plain_http.allow(user=user, team=credential.team, origins=credential.origins)
    plain_http.require_allowed(credential.team, credential.origins)
    if named(credential.team, credential.name) not in (None, credential.pk):
        raise invalid("name", f"{credential.team} already has a credential called {credential.name}")
    check_line("username", details.username, limits.USERNAME)
    if not details.agents or any(agent.team_id != credential.team_id for agent in details.agents):
        raise invalid("agents", "Choose at least one of the team's agents")
    if details.expires_at != credential.expires_at and details.expires_at and details.expires_at <= timezone.now():
        raise invalid("expires", "That day has passed")
    vaults.point(credential, details.vault, user)
    store_secrets(credential, details)
    if (
        details.password
        or details.authenticator
        or details.vault
        or not credential.has_password
        or any(details.fields.values())
        or details.username.strip() != credential.username
    ):
        credential.forget_verdict()
    credential.expires_at = details.expires_at
    credential.username, credential.shared_login, credential.shared_at = details.username.strip(), b"", None
    credential.save()
    credential.agents.set(details.agents)
    about_codes = code_sources.save(credential, details.codes)
    mending.note_mending(credential)
    agents = sorted(map(str, details.agents))
    audit(
        action,
        user,
        credential.team_id,
        credential=credential.name,
        origins=credential.origins,
        agents=agents,
        lends=credential.lent_sites,
        **about_codes,
        vault=credential.vault_entry,
    )
    return credential


def store_secrets(credential: Credential, details: Details) -> None:
    check_line("password", details.password, limits.PASSWORD)
    if details.password and details.vault:
        raise invalid("password", "Give a password or a vault, not both")
    # If all of them are given anew, the old secrets are not read, so a credential whose key is lost can be mended.
    replaces_all = (
        (details.password or details.vault or not credential.has_password)
        and (details.authenticator or not credential.has_authenticator)
        and all(details.fields.values())
    )
    secrets = secrets_of(credential) if credential.encrypted and not replaces_all else {}
    password = details.password or secrets.get("password", "")
    credential.has_password = bool(password or details.vault)
    if not credential.has_password and not (details.username.strip() and code_sources.checked_senders(details.codes)):
        raise invalid("password", "Give the password. If the site has none, give the user name and who sends its codes")
    secrets["password"] = "" if details.vault else password
    secrets["fields"] = checked_fields(details.fields, secrets.get("fields", {}))
    if details.authenticator:
        try:
            secrets["authenticator"] = authenticators.read_key(details.authenticator)
        except ValueError as error:
            raise invalid("authenticator", str(error)) from None
    credential.encrypted = encryption.encrypt_json({name: secret for name, secret in secrets.items() if secret})
    credential.has_authenticator, credential.field_labels = "authenticator" in secrets, list(secrets["fields"])


def named(team: Team, name: str) -> str | None:
    ids = {selectors.folded(each): id for id, each in team.credentials.values_list("pk", "name")}
    return ids.get(selectors.folded(name))

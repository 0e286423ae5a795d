"""Stored credentials: adding, changing and removing them. `credential_use.py` signs in with them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from urllib.parse import urlsplit

from django.db import transaction
from django.utils import timezone

from handover import rights, selectors
from handover.actions import transitions
from handover.actions.base import audit, lock_conversations
from handover.actions.teams import teams
from handover.infra import encryption
from handover.models import Agent, Credential, Question, Team, User
from handover.protocol import authenticators, limits
from handover.protocol.addresses import endpoint, secure_origin, site_of_host, web_url
from handover.protocol.control import Event
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.sealing import Typing


@dataclass
class Details:
    """What a person gives. In a change, an empty password or authenticator key keeps the one that is there."""

    name: str
    origins: list[str]
    username: str
    agents: Collection[Agent]
    password: str = field(default="", repr=False)
    authenticator: str = field(default="", repr=False)
    expires_at: datetime | None = None
    lent_sites: list[str] = field(default_factory=list)


def secrets_of(credential: Credential) -> Json:
    return encryption.decrypt_json(credential.encrypted, credential.name, what="The credential")


@transaction.atomic
def add_credential(*, user: User | None, team: Team, details: Details) -> Credential:
    if user:
        rights.require_role(user, team.pk, *rights.WORKERS)
    if team.credentials.count() >= limits.CREDENTIALS:
        raise invalid("name", f"A team may have {limits.CREDENTIALS:,} credentials. Remove one first")
    if not details.password:
        raise invalid("password", "Give the password")
    return save(Credential(team=team, added_by=user), details, user, "credential.added")


@transaction.atomic
def change_credential(*, user: User, credential: Credential, details: Details) -> None:
    require_may_change(user, credential)
    stop_uses(credential, sparing=details.agents)
    credential = Credential.objects.select_for_update(no_key=True).get(pk=credential.pk)
    # Otherwise anybody who may change it could have its secrets typed into a site of their own.
    if set(checked_origins(details.origins)) - set(credential.origins):
        if not details.password:
            raise invalid("password", "To add a site, give the password again")
        if credential.has_authenticator and not details.authenticator:
            raise invalid("authenticator", "To add a site, give the authenticator's key again")
    lent = set(checked_sites(details.lent_sites))
    if lent != set(credential.lent_sites) and not set() < lent < set(credential.lent_sites) and not details.password:
        raise invalid("password", "To lend another site, give the password again")
    save(credential, details, user, "credential.changed")


@transaction.atomic
def remove_credential(*, user: User, credential: Credential) -> None:
    require_may_change(user, credential)
    stop_uses(credential, sparing=())
    audit("credential.removed", user, credential.team_id, credential=credential.name)
    credential.delete()


def require_may_change(user: User, credential: Credential) -> None:
    if not rights.may_change_credential(user, selectors.role(user, credential.team_id), credential):
        raise Problem("forbidden", "Only a team's admin, or whoever added it, may change a credential.")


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
    if named(credential.team, credential.name) not in (None, credential.pk):
        raise invalid("name", f"{credential.team} already has a credential called {credential.name}")
    for name, text, most in (
        ("username", details.username, limits.USERNAME),
        ("password", details.password, limits.PASSWORD),
    ):
        if len(text) > most or any(character < " " for character in text):
            raise invalid(name, f"It may have {most:,} characters, and no tab or line break")
    if not details.agents or any(agent.team_id != credential.team_id for agent in details.agents):
        raise invalid("agents", "Choose at least one of the team's agents")
    if details.expires_at != credential.expires_at and details.expires_at and details.expires_at <= timezone.now():
        raise invalid("expires", "That day has passed")
    # If all of them are given anew, the old secrets are not read, so a credential whose key is lost can be mended.
    replaces_all = details.password and (details.authenticator or not credential.has_authenticator)
    secrets = secrets_of(credential) if credential.encrypted and not replaces_all else {}
    if details.authenticator:
        try:
            secrets["authenticator"] = authenticators.read_key(details.authenticator)
        except ValueError as error:
            raise invalid("authenticator", str(error)) from None
    if details.password or details.username.strip() != credential.username:
        credential.changed_at, credential.refused_at = timezone.now(), None
    credential.encrypted = encryption.encrypt_json(
        secrets | ({"password": details.password} if details.password else {})
    )
    credential.has_authenticator, credential.expires_at = "authenticator" in secrets, details.expires_at
    credential.username, credential.shared_login, credential.shared_at = details.username.strip(), b"", None
    credential.save()
    credential.agents.set(details.agents)
    agents = sorted(map(str, details.agents))
    audit(
        action,
        user,
        credential.team_id,
        credential=credential.name,
        origins=credential.origins,
        agents=agents,
        lends=credential.lent_sites,
    )
    return credential


def named(team: Team, name: str) -> str | None:
    ids = {selectors.folded(each): id for id, each in team.credentials.values_list("pk", "name")}
    return ids.get(selectors.folded(name))


def words_in(texts: list[str]) -> list[str]:
    return " ".join(texts).replace(",", " ").replace(";", " ").split()


def checked_sites(texts: list[str]) -> list[str]:
    """Each is given as a host or an address, and stands for its whole registrable domain."""
    try:
        sites = sorted({site_of_host(endpoint(web_url(word.removeprefix("*.")))[0]) for word in words_in(texts)})
    except Problem:
        raise invalid("lent_sites", "Write each site like example.com") from None
    if len(sites) > limits.CREDENTIAL_ORIGINS:
        raise invalid("lent_sites", f"Name at most {limits.CREDENTIAL_ORIGINS} sites")
    return sites


def checked_origins(texts: list[str]) -> list[str]:
    try:
        origins = list(dict.fromkeys(map(secure_origin, words_in(texts))))
    except ValueError as error:
        raise invalid("origins", str(error)) from None
    if not 0 < len(origins) <= limits.CREDENTIAL_ORIGINS:
        raise invalid("origins", f"Name 1 to {limits.CREDENTIAL_ORIGINS} sites")
    return origins


def remember(*, user: User, agent: Agent, typed: Typing) -> Credential:
    """Store what a person has just signed in with. If the agent has a credential for that account, this mends it."""
    role, origins = selectors.role(user, agent.team_id), checked_origins(typed.origins)
    for known in agent.credentials.select_for_update(no_key=True, of=["self"]):
        is_the_same = known.username.casefold() == typed.username.casefold() and set(origins) <= set(known.origins)
        if is_the_same and (known.refused_at or rights.may_change_credential(user, role, known)):
            agents = list(known.agents.all())
            details = Details(known.name, known.origins, known.username, agents, typed.password, "", known.expires_at)
            details.lent_sites = known.lent_sites and known.lent_sites + typed.lent_sites
            return save(known, details, user, "credential.changed")
    host = (urlsplit(origins[0]).hostname or "")[: limits.NAME - 10]
    names = (host if number == 1 else f"{host} {number}" for number in range(1, limits.CREDENTIALS + 2))
    name = next(each for each in names if not named(agent.team, each))
    details = Details(name, origins, typed.username, [agent], typed.password, lent_sites=typed.lent_sites)
    return add_credential(user=user, team=agent.team, details=details)

"""“Remember this password”: storing what a person has just signed in with, or telling them why it is not stored."""

from django.db import transaction

from handover import rights, selectors
from handover.actions.base import audit
from handover.actions.signing_in import credentials
from handover.actions.signing_in.credential_details import Details, checked_origins, details_of, label_key, plain_label
from handover.models import Agent, Credential, Space, User
from handover.protocol import limits
from handover.protocol.errors import Problem
from handover.protocol.sealing import Carried, Remembered


def remember(person: User, space: Space, carried: Carried) -> None:
    try:
        if not carried.arrived:
            raise Problem("invalid", "Its login did not work in the agent’s browser.")
        if not carried.remembered:
            raise Problem("invalid", carried.why_not_remembered)
        with transaction.atomic():
            credential = store(person, space.agent, carried.remembered)
    except Problem as problem:
        audit("credential.not_remembered", person, space, why=problem.cause)
    else:
        audit("credential.remembered", person, space, credential=credential.name)


def store(user: User, agent: Agent, sent: Remembered) -> Credential:
    """If the agent has a credential for that account, this mends it."""
    origins = checked_origins(sent.origins)
    fields = {plain_label(label): value.strip() for label, value in sent.fields.items() if value.strip()}
    for known in agent.credentials.select_for_update(no_key=True, of=["self"]):
        if known.username.casefold() == sent.username.casefold() and set(origins) <= set(known.origins):
            return mend(user, known, sent, fields)
    if not sent.password:
        raise Problem("invalid", "It came from a stored credential, which has another user name.")
    site = sent.site[: limits.NAME - 10]
    names = (site if number == 1 else f"{site} {number}" for number in range(1, limits.CREDENTIALS + 2))
    name = next(each for each in names if not credentials.named(agent.team, each))
    details = Details(name, origins, sent.username, [agent], sent.password, lent_sites=sent.lent_sites, fields=fields)
    return credentials.add_credential(user=user, team=agent.team, details=details)


def mend(user: User, known: Credential, sent: Remembered, fields: dict[str, str]) -> Credential:
    if not sent.password and not fields:
        raise Problem("invalid", f"“{known}” has it already.")
    if known.vault:
        raise Problem("invalid", f"“{known}” gets its password from the vault “{known.vault}”. Change it there.")
    is_stopped = known.refused_at or known.unconfirmed_at
    if not is_stopped and not rights.may_change_credential(user, selectors.role(user, known.team_id), known):
        raise Problem("forbidden", f"“{known}” is for this account. Only an admin, or whoever added it, may change it.")
    details = details_of(known)
    sent_labels = set(map(label_key, fields))
    details.fields = {label: "" for label in details.fields if label_key(label) not in sent_labels} | fields
    details.password = sent.password
    if sent.password and known.lent_sites:
        details.lent_sites = known.lent_sites + sent.lent_sites
    return credentials.save(known, details, user, "credential.changed")

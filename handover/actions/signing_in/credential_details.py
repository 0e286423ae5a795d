"""What a person gives for a credential, and the checks of each part that need no database."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime

from handover import selectors
from handover.models import Agent, Credential
from handover.protocol import limits
from handover.protocol.addresses import endpoint, site_of_host, spelt_origin, web_url
from handover.protocol.errors import Problem, invalid


@dataclass
class CodeDetails:
    """In a change, an empty `mailbox_password` keeps the one that is there."""

    senders: list[str] = field(default_factory=list)
    mailbox: str = ""
    mailbox_username: str = ""
    mailbox_password: str = field(default="", repr=False)
    replaces_address: bool = False


@dataclass
class Details:
    """In a change, an empty password, authenticator's key or field's value keeps the one that is there."""

    name: str
    origins: list[str]
    username: str
    agents: Collection[Agent]
    password: str = field(default="", repr=False)
    authenticator: str = field(default="", repr=False)
    expires_at: datetime | None = None
    lent_sites: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict, repr=False)  # further values, by the labels of their fields
    vault: str = ""  # NAME:REFERENCE, instead of a password
    allow_http: bool = False  # An admin says that those of `origins` that are on plain http may be.
    codes: CodeDetails = field(default_factory=CodeDetails)


def details_of(credential: Credential) -> Details:
    """The details that change nothing."""
    source = credential.codes
    return Details(
        credential.name,
        credential.origins,
        credential.username,
        list(credential.agents.all()),
        expires_at=credential.expires_at,
        lent_sites=credential.lent_sites,
        fields=dict.fromkeys(credential.field_labels, ""),
        vault=credential.vault_entry,
        codes=CodeDetails(source.senders, source.mailbox, source.mailbox_username) if source else CodeDetails(),
    )


def check_line(name: str, text: str, most: int) -> None:
    if len(text) > most or any(character < " " for character in text):
        raise invalid(name, f"It may have {most:,} characters, and no tab or line break")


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
    """`plain_http.py` decides about those that are not https."""
    try:
        origins = list(dict.fromkeys(map(spelt_origin, words_in(texts))))
    except ValueError as error:
        raise invalid("origins", str(error)) from None
    if not 0 < len(origins) <= limits.CREDENTIAL_ORIGINS:
        raise invalid("origins", f"Name 1 to {limits.CREDENTIAL_ORIGINS} sites")
    return origins


def plain_label(text: str) -> str:
    """People copy a label from the page with the colon or the star that follows it."""
    return " ".join(text.split()).rstrip(" :：*")


def label_key(text: str) -> str:
    return selectors.folded(plain_label(text))


def read_fields(lines: Iterable[str]) -> dict[str, str]:
    """From LABEL=VALUE lines. A line that is refused is not quoted, because it may be a value."""
    fields: dict[str, str] = {}
    for line in filter(str.strip, lines):
        label, equals, value = line.partition("=")
        if not equals or not (label := plain_label(label)):
            raise invalid("field", "Write each field as its label, = and its value, like Company ID=acme")
        if label_key(label) in map(label_key, fields):
            raise invalid("field", f"“{label[: limits.NAME]}” is given twice")
        fields[label] = value.strip()
        if len(fields) > limits.CREDENTIAL_FIELDS:
            break
    return fields


def checked_fields(given: dict[str, str], stored: dict[str, str]) -> dict[str, str]:
    if len(given) > limits.CREDENTIAL_FIELDS:
        raise invalid("field", f"Give at most {limits.CREDENTIAL_FIELDS} fields")
    kept = {label_key(label): value for label, value in stored.items()}
    fields = {label: value or kept.get(label_key(label), "") for label, value in given.items()}
    for label, value in fields.items():
        if len(label) > limits.NAME or not label.isprintable():
            raise invalid("field", f"A label may have {limits.NAME} printable characters")
        if not value:
            raise invalid("field", f"Give the value of “{label}”")
        check_line("field", value, limits.PASSWORD)
    return fields

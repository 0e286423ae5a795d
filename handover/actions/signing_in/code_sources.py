"""Where a credential's codes and links come from: its senders, its code address and its mailbox."""

import secrets

from handover.actions.signing_in.credential_details import CodeDetails, check_line
from handover.infra import encryption
from handover.models import CodeSource, Credential
from handover.protocol import limits
from handover.protocol.errors import Problem, invalid
from handover.protocol.host import Json
from handover.protocol.messages.mailboxes import Mailbox
from handover.protocol.messages.senders import senders_in

TOKEN_BYTES = 24


def secrets_of(source: CodeSource) -> Json:
    return encryption.decrypt_json(source.encrypted, source.credential.name, what="The credential")


def path_of(source: CodeSource) -> str:
    """Of its code address."""
    return f"/codes/{source.pk}.{secrets_of(source)['token']}"


def mailbox_of(source: CodeSource) -> Mailbox | None:
    if not source.mailbox:
        return None
    return Mailbox.at(source.mailbox, source.mailbox_username, secrets_of(source)["mailbox_password"])


def find(address: str) -> CodeSource:
    """By the last part of its code address."""
    id, _, token = address.partition(".")
    source = CodeSource.objects.select_related("credential").filter(pk=id).first() if id.isprintable() else None
    if not source or not secrets.compare_digest(token.encode(), secrets_of(source)["token"].encode()):
        raise Problem("not_found", "This is no credential’s code address. It may have been replaced.")
    return source


def checked_senders(details: CodeDetails) -> list[str]:
    try:
        senders = senders_in(details.senders)
    except ValueError as error:
        raise invalid("code_senders", str(error)) from None
    if len(senders) > limits.CODE_SENDERS:
        raise invalid("code_senders", f"Name at most {limits.CODE_SENDERS} senders")
    return senders


def checked_mailbox(details: CodeDetails) -> Mailbox | None:
    if not details.mailbox.strip():
        if details.mailbox_password:
            raise invalid("mailbox", "Give the mail server too")
        return None
    username, password = details.mailbox_username.strip(), details.mailbox_password
    if not username:
        raise invalid("mailbox_username", "Give the mailbox’s user name")
    check_line("mailbox", details.mailbox.strip(), limits.MAILBOX)
    check_line("mailbox_username", username, limits.USERNAME)
    check_line("mailbox_password", password, limits.PASSWORD)
    try:
        return Mailbox.at(details.mailbox, username, password)
    except ValueError as error:
        raise invalid("mailbox", str(error)) from None


def require_secrets_anew(credential: Credential, details: CodeDetails, *, reaches_further: bool) -> None:
    """Otherwise whoever may change it could have any code in its mailbox typed into a site of their own."""
    if not (source := credential.codes) or not (senders := checked_senders(details)):
        return
    needs_its_password = details.mailbox.strip() and not details.mailbox_password
    if needs_its_password and (reaches_further or set(senders) - set(source.senders)):
        raise invalid("mailbox_password", "To add a site or a sender, give the mailbox’s password again")
    if reaches_further and not credential.has_password and not details.replaces_address:
        raise invalid("replaces_address", "To add a site to a credential with no password, replace its code address")


def save(credential: Credential, details: CodeDetails) -> Json:
    """Returns what the audit trail says of it."""
    senders, mailbox, old = checked_senders(details), checked_mailbox(details), credential.codes
    if not senders:
        if mailbox:
            raise invalid("code_senders", "Name who sends the codes. No other message in the mailbox is read")
        if old:
            old.delete()
            credential.refresh_from_db()
        return {}
    # If all of them are given anew, the old secrets are not read, so one whose key is lost can be mended.
    replaces_all = details.replaces_address and (not mailbox or mailbox.password)
    kept = secrets_of(old) if old and not replaces_all else {}
    stored = {"token": kept["token"] if old and not details.replaces_address else secrets.token_urlsafe(TOKEN_BYTES)}
    if mailbox:
        if not mailbox.password and not (old and is_the_same_account(old, mailbox)):
            raise invalid("mailbox_password", "Give the mailbox’s password")
        stored["mailbox_password"] = mailbox.password or kept["mailbox_password"]
    source = old or CodeSource(credential=credential)
    source.senders, source.encrypted = senders, encryption.encrypt_json(stored)
    source.mailbox, source.mailbox_username = (mailbox.address, mailbox.username) if mailbox else ("", "")
    source.save(update_fields=["senders", "encrypted", "mailbox", "mailbox_username"] if old else None)
    return {
        "code_senders": senders,
        "mailbox": source.mailbox,
        "new_code_address": stored["token"] != kept.get("token"),
    }


def is_the_same_account(source: CodeSource, mailbox: Mailbox) -> bool:
    """The stored password is never sent to another server."""
    known = Mailbox.at(source.mailbox) if source.mailbox else None
    return bool(known and (known.server, source.mailbox_username) == (mailbox.server, mailbox.username))

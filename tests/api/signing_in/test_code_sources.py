"""Saying where a credential's codes come from. test_codes.py signs in with them."""

import re

import pytest
from django.core.management import CommandError

from egosite.logs import scrubbed
from handover.actions.signing_in import code_sources
from handover.models import CodeSource
from tests.support.credentials import NEW, addcredential

pytestmark = pytest.mark.no_browser
MAILBOX = {"mailbox": "imap.example.com", "mailbox_username": "ada", "mailbox_password": "mailbox-qzx-secret"}


def source_of(cast):
    return CodeSource.objects.get(credential__team=cast.team)


def test_the_command_prints_only_the_code_address_which_lasts_until_it_is_replaced(cast, tmp_path):
    address = addcredential(
        cast, *NEW, "--code-sender", "+1 (415) 555-0132", "--code-sender", "Bank.example", stdin="a"
    )
    assert re.fullmatch(r"http\S+/codes/\S{40,}\n", address)
    assert source_of(cast).senders == ["+14155550132", "bank.example"]
    assert scrubbed(f"POST {address}").endswith("/codes/[hidden]\n") and not cast.server.stores(address.strip()[-30:])
    (file := tmp_path / "password").write_text("mailbox-qzx-secret\r\n")
    addcredential(cast, "--replace", "--mailbox", "imap.example.com", "--mailbox-password-file", str(file))
    assert addcredential(cast, "--replace", "--code-sender", "bank.example", stdin="b") == address
    assert addcredential(cast, "--replace", "--new-code-address") != address
    mailbox = code_sources.mailbox_of(source_of(cast))
    assert (mailbox.username, mailbox.password) == ("ada", "mailbox-qzx-secret")
    assert not cast.server.stores("mailbox-qzx-secret")
    with pytest.raises(CommandError, match="Give the mailbox’s password"):
        addcredential(cast, "--replace", "--mailbox", "imap.other.example")


def test_on_the_page_no_change_sends_a_stored_mailbox_further(cast):
    form = {"name": "portal", "origins": "bank.example", "username": "ada", "agents": cast.agent.row.pk}

    def errors(path, do, **changes):
        response = cast.owner.submit(path, do=do, **form | changes)
        assert "mailbox-qzx-secret" not in response.text
        return re.findall(r'class="error" id="\w+?_(\w+)_error"', response.text)

    assert errors("/credentials", "add") == ["password"]
    assert errors("/credentials", "add", password="a", **MAILBOX) == ["code_senders"]
    assert errors("/credentials", "add", code_senders="what?") == ["code_senders"]
    assert errors("/credentials", "add", code_senders="bank.example", **MAILBOX) == []
    path, address = source_of(cast).credential.get_absolute_url(), code_sources.path_of(source_of(cast))
    assert not source_of(cast).credential.has_password and address.partition("/codes/")[2] in cast.owner.page(path).text
    form |= MAILBOX | {"code_senders": "bank.example", "mailbox_password": ""}
    assert errors(path, "save", mailbox="imap.example.com/Codes") == []
    for change in ({"mailbox": "other.example"}, {"code_senders": "shop.example"}, {"origins": "other.example"}):
        assert errors(path, "save", **change) == ["mailbox_password"]
    assert errors(path, "save", origins="other.example", **MAILBOX) == ["replaces_address"]
    assert code_sources.path_of(source_of(cast)) == address
    assert errors(path, "save", origins="other.example", replaces_address="on", **MAILBOX) == []
    assert code_sources.path_of(source_of(cast)) != address
    assert errors(path, "save", password="a", code_senders="", mailbox="") == []
    assert not CodeSource.objects.filter(credential__team=cast.team).exists()

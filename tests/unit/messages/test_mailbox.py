"""Reading a real Dovecot's mailbox."""

import asyncio
import dataclasses
import ipaddress
import logging
import ssl
from pathlib import Path

import pytest

from handover.host.egress import mail
from handover.host.egress.dialer import Dialer
from handover.host.egress.rules import Rules
from handover.protocol.errors import Problem
from handover.protocol.host import Config, Policy
from handover.protocol.messages.mailboxes import Mailbox
from tests.support.servers.dovecot import Dovecot

LISTED, OTHER = (b"From: %s\r\n\r\nYour code is 482913\r\n" % each for each in (b"a@example.com", b"b@other.example"))


@pytest.fixture(scope="module")
def dovecot():
    with Dovecot() as dovecot:
        yield dovecot


async def on_loopback(host):
    return [ipaddress.ip_address("127.0.0.1")]


def opened(dovecot, address, user="ada", *, allow=None, policy=None, trusting=None, **changes):
    allow = (f"127.0.0.1:{dovecot.port}", f"127.0.0.1:{dovecot.tls_port}") if allow is None else allow
    dialer = Dialer(Rules(Config(Path(), allow_private=allow), policy or Policy()), resolver=on_loopback)
    mailbox = dataclasses.replace(Mailbox.at(address, user, dovecot.password), **changes)
    return mail.opened(mailbox, dialer, trusting or dovecot.trusting)


def run(work):
    """In a thread, since Playwright may have a loop running in this one."""
    return mail.THREADS.submit(asyncio.run, work).result()


@pytest.mark.parametrize("security", ["none", "starttls", "tls"])
def test_only_new_mail_from_a_listed_sender_is_fetched_and_none_is_marked(dovecot, security, caplog):
    secure = {"starttls": f"imap://mail.test:{dovecot.port}", "tls": f"imaps://mail.test:{dovecot.tls_port}"}
    caplog.set_level(logging.DEBUG)

    async def read():
        dovecot.deliver(security, LISTED)
        async with opened(dovecot, secure.get(security, dovecot.address), security) as mailbox:
            assert await mailbox.new_messages(["example.com"]) == []
            dovecot.deliver(security, OTHER)
            dovecot.deliver(security, LISTED)
            assert await mailbox.new_messages(["example.com"]) == [None, LISTED]
            assert await mailbox.new_messages(["example.com"]) == []

    run(read())
    assert dovecot.unseen(security) == 3 and "482913" not in caplog.text and dovecot.password not in caplog.text


def test_each_failure_is_named(dovecot):
    async def failure(address, **options):
        with pytest.raises(Problem) as raised:
            async with opened(dovecot, address, **options):
                pass
        return raised.value.cause

    async def fail():
        plain, tls = f"imap://mail.test:{dovecot.port}", f"imaps://mail.test:{dovecot.tls_port}"
        assert "private address" in await failure(plain, allow=())
        assert "team denies" in await failure(plain, policy=Policy(deny=("mail.test",)))
        for address in (plain, tls):
            assert "not trusted" in await failure(address, trusting=ssl.create_default_context())
            assert "not trusted" in await failure(address, host="another.test")
        assert "with TLS" in await failure(tls, port=dovecot.port)
        assert "no folder called Codes" in await failure(f"{plain}/Codes")
        for password in ('wrong "one"', "fälsch"):
            assert "refused the user name or the password" in await failure(plain, password=password)

    run(fail())

"""Which link is opened, whose messages are read, and where a mailbox is."""

import pytest

from handover.protocol.messages.links import leads_to, links_in
from handover.protocol.messages.mailboxes import Mailbox
from handover.protocol.messages.message import from_email, from_text
from handover.protocol.messages.senders import is_listed, senders_in

SITE = "https://app.example.com"
LINK, OTHER = f"{SITE}/l/Zk81xQ7pLm20aa?a=1&b=2", f"{SITE}/l/Pq55vB3nTs91cc"


def a(label, url=LINK):
    return f'<a href="{url.replace("&", "&amp;")}">{label}</a>'


def read(text):
    return links_in(from_text("", text), [SITE])


def test_the_link_that_signs_in_is_found_among_others():
    for text in (
        f"Sign in: {LINK}",
        f"To sign in, open <{LINK}>.",
        f"Follow this link to log in ({LINK}).\n\nIf this wasn't you, tell us: {OTHER}",
        f"If you did not ask for this, ignore it. To sign in, open:\n\n{LINK}\n\nUnsubscribe: {OTHER}",
        f"<p>{a('Sign in')}</p><p>Or paste this: {a(LINK)}</p>{a('Unsubscribe', OTHER)}",
        f"<p>To sign in, {a('click here')}.</p><p>If you didn’t try to sign in, {a('click here', OTHER)}.</p>",
        f"{a('This wasn’t me', OTHER)} {a('<img alt=Anmelden>')}",
        f"{a('Log in', SITE + '/login')} {a('Confirm')} {a('Log in', 'https://other.example/l/Zk81xQ7pLm20aa')}",
        f"{a('Se connecter')} {a('Se désabonner', OTHER)}",
        f"{a('ログイン')} {a('配信停止', OTHER)}",
        f"{a('Your invoice', OTHER)} {a('Войти')}",
    ):
        assert read(text) == [LINK], text


def test_no_other_link_is_opened():
    for text in (
        f"Sign in to read it. {a('Unsubscribe')}",
        f"Somebody tried to sign in. {a('This wasn’t me')}",
        f"Can't sign in? Reset your password: {LINK}",
        f"Sign in: {SITE}/password/reset/Zk81xQ7pLm20aa",
        f"Sign in: {SITE}/unsubscribe?token=Zk81xQ7pLm20aa",
        f"New sign-in. If this wasn't you, sign in here: {LINK}",
        f"Your invoice: {LINK}",
        a("Passwort zurücksetzen"),
        a(LINK, "https://other.example/login/Zk81xQ7pLm20aa").replace(LINK, "Sign in"),
    ):
        assert read(text) == [], text


def test_two_links_are_both_given():
    assert read(a("Sign in") + a("Sign in", OTHER)) == [LINK, OTHER]


def test_a_link_leads_only_to_exactly_one_of_the_origins():
    assert all(leads_to(url, [SITE]) for url in (SITE, "HTTPS://App.Example.com:443/a"))
    for url in (
        "http://app.example.com/",
        f"{SITE}:8443/",
        f"{SITE}.other.example/",
        f"{SITE}@other.example/",
        "https://other.example\\@app.example.com/",
        "https://sub.app.example.com/",
        f"https://other.example/?to={SITE}",
        f"blob:{SITE}/1",
        "javascript:alert(1)",
        "https://[",
    ):
        assert not leads_to(url, [SITE]), url


@pytest.mark.parametrize(
    ("typed", "theirs", "others"),
    [
        ("No-Reply@Example.com ", ["no-reply@example.com", "Acme <NO-REPLY@example.com>"], ["x@example.com"]),
        ('"Acme, Inc" <a@example.com>', ["a@example.com"], ['"a@example.com" <b@other.example>', "Acme", "Inc"]),
        ("example.com", ["a@example.com", "a@mail.example.com"], ["a@notexample.com", "a@example.com.other.example"]),
        ("@example.com; *@b.example *.c.example", ["a@example.com", "a@b.example", "a@x.c.example"], ["a@d.example"]),
        ("+1 (415) 555-0132", ["+14155550132", "14155550132", "tel:415.555.0132"], ["+14155550133", "+44155550132"]),
        ("0171 2345678, 0044 (0)20 7946 0000", ["+491712345678", "+442079460000"], ["+4917123456789", "45678"]),
        ("22395", ["22395", "+22395"], ["+14155522395", "122395"]),
        ("My Bank", ["MY BANK"], ["My Bank <a@other.example>", "Bank", ""]),
        ("com", [], ["a@example.com"]),
    ],
)
def test_senders_as_people_type_them(typed, theirs, others):
    listed = senders_in([typed])
    assert [each for each in theirs + others if is_listed(each, listed)] == theirs
    assert senders_in([", ".join(listed)]) == listed


@pytest.mark.parametrize("typed", ["*", "a@", "12", "what?"])
def test_what_is_no_sender_is_named(typed):
    with pytest.raises(ValueError, match="is not an email address"):
        senders_in([typed])


def test_a_mail_that_names_two_senders_or_failed_dmarc_has_none():
    assert from_email(b"From: =?utf-8?q?Acm=C3=A9?= <A@example.com>\n\n").sender == "a@example.com"
    assert from_email(b"From: a@example.com, b@other.example\n\n").sender == ""
    assert from_email(b"Authentication-Results: mx; dmarc=fail\nFrom: a@example.com\n\n").sender == ""


@pytest.mark.parametrize(
    ("typed", "address", "security"),
    [
        (" IMAP.Example.com ", "imaps://imap.example.com:993/INBOX", "tls"),
        ("imap.example.com:143", "imap://imap.example.com:143/INBOX", "starttls"),
        ("imap://imap.example.com:993/[Gmail]/All Mail", "imaps://imap.example.com:993/[Gmail]/All Mail", "tls"),
        ("imap://localhost.example.com", "imap://localhost.example.com:143/INBOX", "starttls"),
        ("imap://[::1]:1143/Codes", "imap://[::1]:1143/Codes", "none"),
    ],
)
def test_a_mailbox_has_tls_except_on_loopback(typed, address, security):
    assert (Mailbox.at(typed).address, Mailbox.at(typed).security) == (address, security)
    assert Mailbox.at(address) == Mailbox.at(typed)


@pytest.mark.parametrize("typed", ["imaps://ada:hunter2@example.com", "pop3://example.com", "example.com:hunter2", "/"])
def test_what_is_no_mailbox_is_refused_unquoted(typed):
    with pytest.raises(ValueError, match="Write it like") as raised:
        Mailbox.at(typed)
    assert "hunter2" not in str(raised.value)

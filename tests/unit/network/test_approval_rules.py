"""Reading approval rules, matching requests, and describing one."""

import base64
import fnmatch
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handover.host.approvals.describing import describe
from handover.host.approvals.patterns import patterns_for
from handover.protocol.approvals import Rule

RULE = "POST bank.example/transfer*"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("POST https://bank.example/transfer*", RULE),
        (' "post   HTTPS://Bank.Example.:443/Transfer*" ', RULE),
        ("POST: *://*.bank.example/%74ransfer*#top", RULE),
        ("put, post bank.example", "POST,PUT bank.example/*"),
        ("POST or PUT https://bank.example*", "POST,PUT bank.example/*"),
        ("https://bänk.example/überweisung/", "ANY xn--bnk-qla.example/%C3%BCberweisung"),
        ("* localhost:8123/a?Do=Pay&id", "ANY localhost:8123/a?do=pay&id=*"),
        ("DELETE *", "DELETE */*"),
        ("GET http://[::1]:*/a", "GET [::1]/a"),
    ],
)
def test_a_rule_is_read_as_people_write_it(typed, meant):
    assert str(Rule.parse(typed)) == meant == str(Rule.parse(meant))


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("", "Give a method"),
        ("POST", "address is missing"),
        ("bank.example POST", "address is missing"),
        ("POTS bank.example", "'POTS' is not a method"),
        ("POST bank.example/a b", "%20"),
        ("POST /transfer", "not a host"),
        ("POST bank.*/a", "whole host"),
        ("POST bank.example:99999", "port"),
        ("GET wss://bank.example", "only http"),
    ],
)
def test_a_bad_rule_is_explained(typed, said):
    with pytest.raises(ValueError, match=said):
        Rule.parse(typed)


def is_stopped(rule, url):
    """Whether Chromium would stop this, given that its globs are case-sensitive."""
    return any(fnmatch.fnmatchcase(url, each["urlPattern"]) for each in patterns_for([rule], of_every_type=True))


@pytest.mark.parametrize(
    "url",
    [
        "https://bank.example/transfer",
        "http://www.bank.example.:8443/TRANSFER/new?x=1",
        "https://user@bank.example:443/%74ransfer",
        "https://bank.example/%2574ransfer",
        "https://bank.example//transfer",
        "https://bank.example/a/..;/transfer",
        "https://bank.example/a%2F..%5Ctransfer",
        "https://bank.example/;jsessionid=1/transfer",
    ],
)
def test_each_spelling_of_an_address_matches(url):
    assert Rule.parse(RULE).matches("post", url) and is_stopped(RULE, url)
    assert not Rule.parse(RULE).matches("GET", url)


def test_what_does_not_match():
    for url in (
        "https://notbank.example/transfer",
        "https://bank.example/a/transfer",
        "https://a.example/?bank.example/transfer",
    ):
        assert not Rule.parse(RULE).matches("POST", url)
    exact = Rule.parse("bank.example:8443/api?do=pay*")
    assert exact.matches("PUT", "https://bank.example:8443/API/?a=1&Do=payment")
    for method, rest in [
        ("PUT", "/api?do=pay"),
        ("PUT", ":8443/api/a?do=pay"),
        ("PUT", ":8443/api"),
        ("OPTIONS", ":8443/api?do=pay"),
    ]:
        assert not exact.matches(method, f"https://bank.example{rest}")
    assert not is_stopped(RULE, "https://bank.example/static/logo.png")


@given(
    st.lists(
        st.sampled_from(["pay", "PAY", "p", "aY", "%70", "%2570", "/", "..", ".", ";", ";x", "%2f", "a", "-"]),
        max_size=6,
    )
)
def test_chromium_stops_whatever_a_rule_matches(pieces):
    url = f"https://bank.example/{''.join(pieces)}"
    for rule in ("bank.example/pay", "bank.example/*/pay*", "*/a-*"):
        assert is_stopped(rule, url) or not Rule.parse(rule).matches("POST", url)


def shown(body, kind="", url="https://bank.example/pay", **more):
    request = {"method": "POST", "url": url, "headers": {"content-Type": kind}, "hasPostData": True}
    entries = {"postDataEntries": [{"bytes": base64.b64encode(body.encode()).decode()}]}
    return describe(request | entries | more, lambda text: text.replace("typed", "[hidden]"))


def test_fields_are_shown_with_their_secrets_masked():
    assert shown("to=M%C3%BCller+AG&to=b&cardNumber=4242&user%5Bpassword%5D=x&note=typed&pin=")["fields"] == [
        *(["to", "Müller AG"], ["to", "b"], ["cardNumber", "[hidden]"], ["user[password]", "[hidden]"]),
        *(["note", "[hidden]"], ["pin", ""]),
    ]
    body = '{"sum": 1.10, "sum": 1e9, "token": {"to": "a\\u202eb"}, "card": {"number": 1}, "rows": [true, {}]}'
    assert shown(body, "text/plain")["fields"] == [
        *(["sum", "1.10"], ["sum", "1e9"], ["token.to", "a\\u202eb"], ["card.number", "[hidden]"]),
        *(["rows.0", "true"], ["rows.1", "{}"]),
    ]
    part = '--b\r\nContent-Disposition: form-data; name="{}\r\n\r\n{}\r\n'
    form = part.format('to"', "Müller") + part.format('scan"; filename="a.pdf"', "%PDF") + "--b--\r\n"
    assert shown(form, "multipart/form-data; boundary=b")["fields"] == [["to", "Müller"], ["scan", "The file a.pdf"]]
    assert shown("<pay sum='1'/>")["fields"] == [["", "<pay sum='1'/>"]]
    assert (
        shown("", url="https://u:p@bank.example/a?sum=1&api_key=k")["url"]
        == "https://bank.example/a?sum=1&api_key=[hidden]"
    )


def test_secrets_are_masked_in_other_languages_and_other_codes_are_shown():
    secret = [
        "Kartennummer",
        "kunde[passwort]",
        "codigo_de_verificacion",
        "numéroDeCarte",
        "пароль",
        "验证码",
        "smsTan",
    ]
    ordinary = ["codigo_postal", "code", "kod_pocztowy", "vervaldatum", "creditCardHolder", "商品コード"]
    fields = shown("&".join(f"{name}=1" for name in secret + ordinary))["fields"]
    assert fields == [[name, "[hidden]"] for name in secret] + [[name, "1"] for name in ordinary]


def test_whatever_is_not_shown_is_said():
    assert shown("a=1")["unseen"] == ""
    for body in ("a=1&" * 201, json.dumps({"a": "x" * 30_000}), "[" * 50_000):
        assert "only their start" in shown(body)["unseen"]
    assert "file or a stream" in shown("", postDataEntries=[{}])["unseen"]

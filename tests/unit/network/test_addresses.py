"""The address rules, with a pure classifier and a fake resolver. Nothing here dials anything."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from ipaddress import ip_address
from pathlib import Path

import pytest

from handover.host.egress.dialer import Dialer
from handover.host.egress.rules import Rules, is_public
from handover.protocol.addresses import Pattern, site_of_host, web_url, without_query
from handover.protocol.errors import Problem
from handover.protocol.host import Config, Policy
from handover.protocol.network_rules import spelt_out

PUBLIC = "93.184.216.34"


def permitted(host, port=443, *, resolves_to=(PUBLIC,), private=(), policy=None, asked=None):
    async def resolver(name):
        if asked is not None:
            asked.append(name)
        return [ip_address(address) for address in resolves_to]

    config = Config(Path(), allow_private=private, own_ports={8000}, public_url="https://handover.example")
    dialer = Dialer(Rules(config, policy or Policy()), resolver=resolver)
    with ThreadPoolExecutor() as pool:  # Playwright may have an event loop running in this thread.
        return [str(address) for address in pool.submit(asyncio.run, dialer.permitted(host, port)).result()]


def rule_against(*args, **kwargs):
    with pytest.raises(Problem) as refusal:
        permitted(*args, **kwargs)
    assert refusal.value.code == "address_blocked"
    return refusal.value.extra["rule"]


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.169.254", "100.64.0.1"),
        *("168.63.129.16", "192.0.0.192", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1", "fd00:ec2::254"),
        *("::ffff:127.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "::7f00:1", "fec0::1", "ff02::1"),
    ],
)
def test_an_address_that_leads_inside_is_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", [PUBLIC, "2606:4700::1111", f"::ffff:{PUBLIC}", "64:ff9b::808:808"])
def test_an_address_on_the_internet_is_public(address):
    assert is_public(ip_address(address))


def test_only_the_public_addresses_of_a_name_may_be_dialled():
    assert permitted("mixed.example", resolves_to=["10.0.0.1", PUBLIC]) == [PUBLIC]
    assert rule_against("inside.example", resolves_to=["10.0.0.1"]) == "private address"


def test_the_servers_setting_opens_a_private_host_network_or_port():
    inside = {"resolves_to": ["10.0.0.1"]}
    assert permitted("wiki.corp", private=("corp",), **inside) == ["10.0.0.1"]
    assert permitted("wiki.corp", private=("10.0.0.0/8",), **inside) == ["10.0.0.1"]
    assert permitted("wiki.corp", 81, private=("wiki.corp:81",), **inside) == ["10.0.0.1"]
    assert rule_against("wiki.corp", 82, private=("wiki.corp:81",), **inside) == "private address"


def test_a_teams_allowed_hosts_do_not_open_a_private_address():
    assert rule_against("wiki.corp", resolves_to=["10.0.0.1"], policy=Policy(allow=("wiki.corp",))) == "private address"


def test_nothing_opens_handovers_own_address():
    assert rule_against("127.0.0.1", 8000, private=("127.0.0.1",)) == "own address"
    assert rule_against("handover.example") == "own address"
    assert permitted("elsewhere.example", 8000) == [PUBLIC]


def test_a_denied_host_covers_its_subdomains_and_is_never_looked_up():
    policy, asked = Policy(allow=("example.com",), deny=("ads.example.com",)), []
    assert rule_against("x.ads.example.com", policy=policy, asked=asked) == "deny ads.example.com"
    assert rule_against("notexample.com", policy=policy, asked=asked) == "allowed hosts"
    assert asked == []
    assert permitted("www.example.com", policy=policy) == [PUBLIC]


def test_a_denied_network_covers_the_names_that_resolve_into_it():
    assert rule_against("any.example", policy=Policy(deny=("93.184.0.0/16",))) == "deny 93.184.0.0/16"


@pytest.mark.parametrize(
    "text", [" Example.COM ", "*.example.com", "https://example.com/", "example.com.", ".example.com"]
)
def test_a_rule_may_be_written_in_any_usual_way(text):
    assert Pattern.parse(*spelt_out(text)).matches("www.example.com", 443)


def test_a_rule_may_name_an_international_host_or_an_ipv6_port():
    assert Pattern.parse("bücher.example").matches("xn--bcher-kva.example", 443)
    assert Pattern.parse("[::1]:81").matches("::1", 81)
    assert not Pattern.parse("[::1]:81").matches("::1", 82)


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("  example.com/a?b ", "https://example.com/a?b"),
        ("example.com:8443", "https://example.com:8443"),
        ("localhost:3000/x", "http://localhost:3000/x"),
        ("//example.com", "https://example.com"),
        ("HTTP://bücher.example/ü", "HTTP://bücher.example/ü"),
    ],
)
def test_an_address_may_lack_its_scheme(text, url):
    assert web_url(text) == url


@pytest.mark.parametrize(
    ("text", "code"),
    [
        *((text, "address_blocked") for text in ("file:///etc/passwd", "chrome://settings", " JavaScript:alert(1)")),
        *((text, "address_blocked") for text in ("view-source:http://a.example", "data:text/html,x", "blob:x")),
        *((text, "invalid") for text in ("", "two words", "http://", "http://[", "http://a:99999", "fi\tle:///etc")),
    ],
)
def test_anything_but_a_web_address_is_refused(text, code):
    with pytest.raises(Problem) as refusal:
        web_url(text)
    assert refusal.value.code == code


def test_a_recorded_address_has_no_credentials():
    assert without_query("https://u:p@a.example:1/cb;jsessionid=S?code=X#token=Y") == "https://a.example:1/cb"


@pytest.mark.parametrize(
    ("host", "site"),
    [
        (".Accounts.Example.com", "example.com"),
        ("portal.example.co.uk", "example.co.uk"),
        ("login.web.de", "web.de"),
        ("www.acme.github.io", "acme.github.io"),
        ("id.portal.localhost", "portal.localhost"),
        ("localhost", "localhost"),
        ("127.0.0.1", "127.0.0.1"),
        ("[::1]", "::1"),
    ],
)
def test_a_site_is_a_registrable_domain(host, site):
    assert site_of_host(host) == site

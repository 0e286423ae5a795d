"""A network rule does what was meant, or is refused with the right spelling."""

import ipaddress

import pytest

from handover.protocol.addresses import Pattern
from handover.protocol.network_rules import spelt_out, words_of


@pytest.mark.parametrize(
    ("typed", "saved"),
    [
        *((text, "example.com") for text in ("Example.COM.", "*.example.com", "https://example.com/", "example.com/*")),
        ("*://*.example.com/*", "example.com"),
        ("http://localhost:8132", "localhost:8132"),
        ("localhost:*", "localhost"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("127.0.0.*", "127.0.0.0/24"),
        ("10.*.*.*:8080", "10.0.0.0/8:8080"),
        ("10.1.2.3/16", "10.1.0.0/16"),
        ("10.1.0.0/255.255.0.0", "10.1.0.0/16"),
        ("127.0.0.1-127.0.0.9", "127.0.0.1 127.0.0.2/31 127.0.0.4/30 127.0.0.8/31"),
        ("10.0.0.8–15", "10.0.0.8/29"),
        ("::1", "::1"),
        ("[fd00::]/8:443", "[fd00::]/8:443"),
        ("1password.com", "1password.com"),
    ],
)
def test_what_has_one_reading_is_saved_as_that(typed, saved):
    assert (rules := spelt_out(typed)) == saved.split()
    assert [spelt_out(rule) for rule in rules] == [[rule] for rule in rules]


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("http://localhost:8132/public/*", "write localhost:8132. To guard one path, add an approval rule"),
        ("http://localhost:8132/admin", "write localhost:8132."),
        ("example.com/admin", "write example.com."),
        ("example.com?admin=1", "write example.com."),
        ("*host", "Write host, which includes its subdomains"),
        ("example.*", "Name each host"),
        ("127.0.0", "write 127.0.0.0/24"),
        ("192.168.", "write 192.168.0.0/16"),
        ("localhost:81322", "from 1 to 65535. For any port, write localhost"),
        ("localhost:0", "from 1 to 65535"),
        ("localhost:8000-8010", "needs one port"),
        ("*", "leave Allowed hosts empty"),
        ("https://*/*", "leave Allowed hosts empty"),
        *((text, "four numbers") for text in ("256.1.1.1", "010.0.0.1", "2130706433", "1.2.3.4.5")),
        ("10.0.0.9-10.0.0.1", "lower address first"),
        ("10.0.0.0/33", "is not a host"),
        ("ada@example.com", "is not a host"),
    ],
)
def test_what_would_mislead_is_refused_with_the_right_spelling(typed, advice):
    with pytest.raises(ValueError, match=advice):
        spelt_out(typed)


def test_a_range_covers_exactly_its_addresses():
    patterns = [Pattern.parse(rule) for rule in spelt_out(*words_of(" 10.0.0.1 - 10.0.0.9\r\n"))]
    hosts = map(str, ipaddress.ip_network("10.0.0.0/28"))
    covered = [host for host in hosts if any(pattern.matches(host, 80) for pattern in patterns)]
    assert covered == [f"10.0.0.{number}" for number in range(1, 10)]

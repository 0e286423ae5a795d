"""A network rule as an admin types it: what it means, or how to write what they meant.

Every rule passes `spelt_out` before it is used, which lets through only what does what it seems to say.
"""

import ipaddress
import re

from handover.protocol.addresses import Network, Pattern, literal

EXAMPLE = "Write it like example.com, example.com:8443 or 10.1.0.0/16"
EVERY_HOST = "For every public host, leave Allowed hosts empty. To block all but a few, list those under Allowed hosts"
# Browsers read a host whose last part is a number as an IPv4 address, so no site has such a name.
ENDS_IN_A_NUMBER = re.compile(r"(^|\.)(\d+|0x[0-9a-f]*)\.?$", re.IGNORECASE)
START_OF_AN_ADDRESS = re.compile(r"((?:\d{1,3}\.){0,2}\d{1,3})(\.?\*)*\.?")
RANGE = re.compile(r"((?:\d+\.){3})(\d+)[-–]((?:\d+\.){3})?(\d+)")
WITH_PORT = re.compile(r"(\[.*\](?:/\d+)?|[^:]*):([^:]*)")
MOST_IN_A_RANGE = 16


def words_of(text: str) -> list[str]:
    """The rules in a text box, which people separate by lines, spaces, commas or semicolons."""
    joined = re.sub(r"(?<=\d)[ \t]*([-–])[ \t]*(?=\d)", r"\1", text)
    return list(filter(None, (word.strip("\"'“”`\ufeff") for word in re.split(r"[\s,;]+", joined))))


def spelt_out(text: str) -> list[str]:
    """The rules that say the same as this one. Raises ValueError, with the right spelling, if it would mislead."""
    try:
        place, path = split_path(re.sub(r"^(https?|wss?|\*)://", "", text.strip(), flags=re.IGNORECASE))
        host, port = split_port(place)
        rules = [with_port(each, port) for each in read_host(host)]
        if path not in ("", "*", "**"):
            advice = f"For all of it, write {' '.join(rules)}. To guard one path, add an approval rule"
            raise ValueError(f"has a path, but a network rule sees only the host. {advice}")
    except ValueError as error:
        raise ValueError(f"“{text[:100]}” {error}") from None
    return rules


def meaning(text: str, *, covers_names: bool) -> str:
    """What a rule matches. Only a denied address also `covers_names` that lead to it."""
    pattern = Pattern.parse(text)
    port = f"on port {pattern.port}" if pattern.port else "on any port"
    if (network := pattern.network) is None:
        return f"Every page of {pattern.name} and its subdomains, {port}"
    span = f"Addresses from {network[0]} to {network[-1]}" if network.num_addresses > 1 else f"The address {network[0]}"
    return f"{span}, {'and any name that leads there' if covers_names else 'when written as numbers'}, {port}"


def split_path(text: str) -> tuple[str, str]:
    """After an address, a slash and a number are a network's size."""
    place, _, path = text.partition("/")
    if literal(place.strip("[]")) and re.fullmatch(r"[\d.]+(:.*)?", path):
        return text, ""
    if query := re.search(r"[?#]", place):
        return place[: query.start()], text[query.start() :]
    return place, path


def split_port(place: str) -> tuple[str, str]:
    if not (match := WITH_PORT.fullmatch(place)):
        return place, ""
    host, port = match.groups()
    if port in ("", "*"):
        return host, ""
    if not (port.isascii() and port.isdecimal() and 0 < int(port) < 65_536):
        raise ValueError(f"needs one port from 1 to 65535. For any port, write {host[:100]}")
    return host, str(int(port))


def with_port(host: str, port: str) -> str:
    if not port:
        return host
    address, slash, size = host.partition("/")
    return f"[{address}]{slash}{size}:{port}" if ":" in host else f"{host}:{port}"


def read_host(host: str) -> list[str]:
    if host and not host.strip("*."):
        raise ValueError(f"is not needed. {EVERY_HOST}")
    if span := RANGE.fullmatch(host):
        return networks_between(span[1] + span[2], (span[3] or span[1]) + span[4])
    if (start := START_OF_AN_ADDRESS.fullmatch(host)) and (network := network_starting(start[1])):
        if not host.endswith(".*"):
            raise ValueError(f"is only the start of an address. For all that begin so, write {network}")
        return [str(network)]
    name = host.removeprefix("*.").removeprefix(".")
    if "*" in name:
        if (rest := name.lstrip("*")) and "*" not in rest:
            raise ValueError(f"has a * inside a name. Write {rest}, which includes its subdomains, or each whole name")
        raise ValueError("has a * that does not stand for subdomains. Name each host, such as example.com")
    try:
        pattern = Pattern.parse(name)
    except ValueError:
        raise ValueError(f"is not a host, an address or a network. {EXAMPLE}") from None
    if ENDS_IN_A_NUMBER.search(pattern.name):
        raise ValueError("is not an address. One has four numbers from 0 to 255, with no leading zeros: 10.1.2.3")
    return [shown(pattern.network) if pattern.network else pattern.name]


def network_starting(numbers: str) -> Network | None:
    parts = numbers.split(".")
    address = literal(".".join([*parts, "0", "0", "0"][:4]))
    return ipaddress.ip_network(f"{address}/{8 * len(parts)}") if address else None


def networks_between(first: str, last: str) -> list[str]:
    try:
        networks = list(ipaddress.summarize_address_range(ipaddress.IPv4Address(first), ipaddress.IPv4Address(last)))
    except ValueError:
        raise ValueError("is not a range. Give the lower address first, or a network such as 10.1.0.0/16") from None
    if len(networks) > MOST_IN_A_RANGE:
        raise ValueError(f"would take {len(networks)} rules. Write it as a network, such as 10.1.0.0/16")
    return list(map(shown, networks))


def shown(network: Network) -> str:
    return str(network if network.num_addresses > 1 else network[0])

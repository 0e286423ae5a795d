"""Reading web addresses and host patterns as people and models write them."""

import fnmatch
import functools
import ipaddress
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import idna
from publicsuffixlist import PublicSuffixList

from handover.protocol.errors import Problem, invalid

Address = ipaddress.IPv4Address | ipaddress.IPv6Address
Network = ipaddress.IPv4Network | ipaddress.IPv6Network

MAX_URL_LENGTH = 16_384
# "localhost:8000" looks like a scheme and a path, but is a host and a port.
SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d+(?:[/?#]|$))", re.IGNORECASE)
HOST_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def literal(host: str) -> Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def plain_host(host: str) -> str:
    """A host in the one spelling that rules are compared with. Raises ValueError for a non-host."""
    host = host.strip("[]").rstrip(".").lower()
    if address := literal(host):
        return str(address)
    host = idna_name(host)
    if len(host) > 253 or not HOST_NAME.fullmatch(host):
        raise ValueError("not a host name")
    return host


def idna_name(host: str) -> str:
    return host if host.isascii() else idna.encode(host, uts46=True).decode()


def endpoint(url: str) -> tuple[str, int]:
    """The host and port of an http or https URL. Raises ValueError if it has none."""
    parts = urlsplit(url)
    return plain_host(parts.hostname or ""), parts.port or (443 if parts.scheme == "https" else 80)


def web_url(text: str) -> str:
    """An http or https URL. Without a scheme it is https, or http for localhost and bare addresses."""
    url = text.strip()
    if len(url) > MAX_URL_LENGTH:
        raise invalid("url", f"Longer than {MAX_URL_LENGTH} characters")
    if re.search(r"[\x00-\x1f]", url):  # Browsers drop these, so the address would not be the one that we checked.
        raise invalid("url", "It has a tab, a line break or another control character")
    scheme = SCHEME.match(url)
    if scheme and scheme[1].lower() not in ("http", "https"):
        raise Problem("address_blocked", f"Only http and https pages open, not {scheme[1].lower()[:30]}: addresses.")
    try:
        if not scheme:
            url = url.removeprefix("//")
            host, _ = endpoint(f"//{url}")
            url = f"{'http' if host == 'localhost' or literal(host) else 'https'}://{url}"
        endpoint(url)
    except ValueError:
        raise invalid("url", "Not a web address. Write it like https://example.com/page") from None
    return url


def origin(url: str) -> str:
    """The scheme, host and port, or nothing for a page that has none."""
    parts = urlsplit(url.removeprefix("blob:"))
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}" if parts.scheme in ("http", "https") else ""


def host_of(url: str) -> str:
    return (urlsplit(url).hostname or "")[:255]


@functools.cache
def public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def site_of_host(host: str) -> str:
    """The registrable domain of a host or of a cookie's domain. An address, or a name like localhost, is its own."""
    host = host.strip("[].").lower()
    return host if not host or literal(host) else public_suffixes().privatesuffix(host) or host


def site_of_url(url: str) -> str:
    """It is empty for a page that is not on the web."""
    return site_of_host(host_of(origin(url)))


def without_query(url: str) -> str:
    """A URL without the parts that carry credentials: user, path parameters, query and fragment."""
    return origin(url) + urlsplit(url).path.partition(";")[0]


def recordable(text: str) -> str:
    """What may be written down of an address that somebody asked for. Of one that is not on the web, its scheme."""
    try:
        return without_query(web_url(text))
    except Problem:
        return f"{scheme[1].lower()[:30]}:" if (scheme := SCHEME.match(text.strip())) else ""


@dataclass(frozen=True)
class Pattern:
    """A host name with its subdomains, an address or a network; on one port or on any."""

    text: str
    name: str = ""
    network: Network | None = None
    port: int | None = None

    @classmethod
    def parse(cls, text: str) -> "Pattern":
        """`network_rules.spelt_out` turns what people type into what this takes."""
        host, port = text, None
        if match := re.fullmatch(r"(\[.*\](?:/\d+)?|[^:]*):(\d{1,5})", host):
            host, port = match[1], int(match[2])
        try:
            network = ipaddress.ip_network(host.replace("[", "").replace("]", ""), strict=False)
        except ValueError:
            try:
                return cls(text, name=plain_host(host), port=port)
            except ValueError:
                raise ValueError(f"{text!r} is not a host, an address or a network") from None
        return cls(text, network=network, port=port)

    def matches(self, host: str, port: int, address: Address | None = None) -> bool:
        if self.port not in (None, port):
            return False
        if self.network is None:
            return host == self.name or host.endswith(f".{self.name}")
        address = address or literal(host)
        return address is not None and address in self.network


def matches(url: str, pattern: str) -> bool:
    """A pattern with a * is a glob for the whole address. Any other has only to be somewhere in it."""
    pattern = pattern.strip()
    return fits(url, pattern) if "*" in pattern else pattern in url


def fits(text: str, glob: str) -> bool:
    """Only * is special. In an address, ? and [ stand for themselves."""
    return fnmatch.fnmatchcase(text, re.sub(r"[?\[]", r"[\g<0>]", glob))


def spelt_origin(text: str) -> str:
    """The origin of an address, spelt as a browser spells it. Raises ValueError if it has none."""
    try:
        url = web_url(text)
        (host, port), scheme = endpoint(url), urlsplit(url).scheme
    except Problem:
        hint = "Name each one, without *" if "*" in text else "Write it like https://example.com"
        raise ValueError(f"{text[:100]!r} is not a site's address. {hint}") from None
    shown_port = "" if port == {"http": 80, "https": 443}[scheme] else f":{port}"
    return f"{scheme}://{f'[{host}]' if ':' in host else host}{shown_port}"


def is_secure(url: str) -> bool:
    """Whether what is sent there is encrypted, or stays on the machine."""
    host = host_of(url)
    is_loopback = host == "localhost" or host.endswith(".localhost") or ((ip := literal(host)) and ip.is_loopback)
    return urlsplit(url).scheme == "https" or bool(is_loopback)


def secure_origin(text: str) -> str:
    """Like `spelt_origin`, but raises ValueError unless it is https, or loopback."""
    if not is_secure(found := spelt_origin(text)):
        raise ValueError(f"{text[:100]!r} is not https")
    return found

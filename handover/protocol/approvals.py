"""Approval rules: reading one as an admin writes it, and finding whether a request falls under it.

Wherever a server might read an address as the rule's, it matches. A needless question costs less than a missed one.
"""

import functools
import posixpath
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlsplit

from handover.protocol import limits
from handover.protocol.addresses import SCHEME, Pattern, endpoint, fits

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
EXAMPLE = "Write it like POST https://bank.example/transfer*"
DECODINGS = 3  # A proxy and the server behind it may each decode an address.


@dataclass(frozen=True)
class Rule:
    methods: tuple[str, ...]  # With none, it is for any.
    site: Pattern | None  # With none, it is for every site.
    path: str  # a glob, decoded and in lower case
    query: tuple[tuple[str, str], ...]  # the parameters that must be there, each with a glob for its value

    @staticmethod
    @functools.lru_cache(maxsize=1000)
    def parse(text: str) -> "Rule":
        """Raises ValueError, with words for the person who wrote it."""
        if not (words := text.strip().strip("\"'“”`").split()) or len(text) > limits.APPROVAL_RULE:
            raise ValueError(f"Give a method and an address, in at most {limits.APPROVAL_RULE} characters. {EXAMPLE}")
        *named, address = words
        if address.upper() in METHODS:
            raise ValueError(f"The address is missing, or does not come last. {EXAMPLE}")
        return Rule(read_methods(" ".join(named)), *read_address(address))

    def __str__(self) -> str:
        query = "&".join(f"{quote(name)}={quote(value, safe='*')}" for name, value in self.query)
        address = (self.site.text if self.site else "*") + quote(self.path, safe="/*") + (f"?{query}" if query else "")
        return f"{','.join(self.methods) or 'ANY'} {address}"

    @property
    def meaning(self) -> str:
        site, start = self.site, self.path.removesuffix("*")
        host = f"{site.text}{' or a subdomain' if site.name else ''}" if site else "any site"
        how = "matches" if "*" in start else "is" if start == self.path else "begins with"
        path = "" if self.path == "/*" else f", if the path {how} {self.path if '*' in start else start}"
        query = "".join(f", with {name}={value}" for name, value in self.query)
        return f"{' or '.join(self.methods) or 'Any request'} to {host}{path}{query}"

    def matches(self, method: str, url: str) -> bool:
        method, parts = method.upper(), urlsplit(url)
        # A browser asks with OPTIONS before some requests. Those then have a question of their own.
        if method not in self.methods if self.methods else method == "OPTIONS":
            return False
        try:
            if self.site and not self.site.matches(*endpoint(url)):
                return False
        except ValueError:
            return False  # The egress proxy refuses an address that has no proper host.
        given = parse_qsl(parts.query, keep_blank_values=True)
        return any(fits(path, self.path) for path in readings(parts.path)) and all(
            any(name == each.casefold() and fits(value.casefold(), glob) for each, value in given)
            for name, glob in self.query
        )


def read_methods(text: str) -> tuple[str, ...]:
    methods = set(re.findall(r"[^\s,;|/:]+", text.upper())) - {"OR", "AND"}
    if methods & {"ANY", "ALL", "*"}:
        return ()
    if unknown := sorted(methods - set(METHODS)):
        raise ValueError(f"{unknown[0][:40]!r} is not a method. Give one rule, with %20 for a space. {EXAMPLE}")
    return tuple(each for each in METHODS if each in methods)


def read_address(address: str) -> tuple[Pattern | None, str, tuple[tuple[str, str], ...]]:
    address = re.sub(r"^(https?|http\*|\*)://", "", address.partition("#")[0], flags=re.IGNORECASE)
    if scheme := SCHEME.match(address.replace(":*", "", 1)):
        raise ValueError(f"Rules see only http and https requests, not {scheme[1][:20]}. {EXAMPLE}")
    address, _, query = address.partition("?")
    host, _, path = address.partition("/")
    if not path and host.endswith("*") and len(host) > 1:
        host = host.removesuffix("*").removesuffix(":")
        if host.endswith("."):
            raise ValueError(f"Name the whole host. A * may stand only for its subdomains. {EXAMPLE}")
    parameters = tuple((name.casefold(), value.casefold() or "*") for name, value in parse_qsl(query, True))
    return read_site(host), tidied(unquote(f"/{path or '*'}").casefold()), parameters


def read_site(host: str) -> Pattern | None:
    if host == "*":
        return None
    host = re.sub(r"^\*\.|:(80|443|\*)$", "", host)
    if "*" in host:
        raise ValueError(f"Name the whole host. A * may stand only for its subdomains. {EXAMPLE}")
    try:
        name, port = endpoint(f"//{host}")
    except ValueError:
        raise ValueError(f"{host[:100]!r} is not a host, or its port is not one. {EXAMPLE}") from None
    return Pattern.parse((f"[{name}]" if ":" in name else name) + (f":{port}" if port != 80 else ""))


def tidied(path: str) -> str:
    """Without what many servers ignore: path parameters, dot segments, and repeated or trailing slashes."""
    path = re.sub(r";[^/]*", "", path.replace("\\", "/"))
    return posixpath.normpath(re.sub(r"/+", "/", f"/{path}"))


def readings(path: str) -> set[str]:
    found = {path}
    for _ in range(DECODINGS):
        found.add(path := unquote(path))
    return {each.casefold() for path in found for each in (path, tidied(path), f"{tidied(path)}/")}


def matching(rules: Iterable[str], method: str, url: str) -> list[str]:
    return [text for text in rules if Rule.parse(text).matches(method, url)]


@dataclass(frozen=True)
class PausedRequest:
    question: str  # The host chooses the id, so that a report which is sent again asks only once.
    rules: list[str]
    # Its `method` and `url`, the `fields` of its body as pairs, and `unseen`: in words, what could not be shown.
    shown: dict[str, Any]
    picture: bytes = b""

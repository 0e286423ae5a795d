"""A saved login is a set of entries, each of which is kept or replaced on its own.

An entry's key is a JSON list: its kind, the cookie domain or origin that it belongs to, and then its names.

    cookie      name, path, partition   the cookie, as the DevTools protocol sets it
    local       name                    the text in localStorage
    session     name                    the text in sessionStorage
    databases                           {"part": digest}: Chromium's own IndexedDB files for the origin
    record      database, store, key    {"digest", "data"}: a recent change to one record, or a database's schema
    playwright                          IndexedDB as an imported storage state has it
    passkey     credential id           the credential of a virtual authenticator
    http        realm                   {"username", "password"}
    workspace                           {"part": digest}: a desktop's files

A part is too large to pass around with each change, so it is stored apart, under its SHA-256.
"""

import functools
import json
import re
from dataclasses import dataclass, field, replace
from typing import Any, Self
from urllib.parse import urlsplit

from handover.protocol.addresses import site_of_host

Json = dict[str, Any]

# Sites do not say which of their entries hold a login, so it is guessed from their names.
CREDENTIAL = re.compile(
    r"sess|sid|token|auth|jwt|log(ged)?.?in|user|remember|account|identity|(?<![a-z])[ar]t(?![a-z])", re.I
)
PASSING = re.compile(r"[cx]srf|nonce|flash|verifier|redirect|^_+(ga|gid|gat|gcl|fbp|hj|cf|utm)|^cf_|oauth.?state", re.I)
# A site may sign out by overwriting a cookie with one of these.
BLANKS = ("", '""', "deleted", "null")
COOKIE_FIELDS = ("name", "value", "domain", "path", "expires", "httpOnly", "secure", "sameSite", "partitionKey")


def key_of(kind: str, place: str, *names: str) -> str:
    return json.dumps([kind, place, *names])


def kind_of(key: str) -> str:
    return key[2 : key.index('"', 2)]


@functools.lru_cache(maxsize=20_000)
def host_of(key: str) -> str:
    place: str = json.loads(key)[1]
    return (urlsplit(place).hostname or "") if "://" in place else place.lstrip(".")


def site_of(key: str) -> str:
    return site_of_host(host_of(key))


def cookie_entry(cookie: Json) -> tuple[str, Json]:
    kept = {name: cookie[name] for name in COOKIE_FIELDS if cookie.get(name) is not None}
    if kept.get("expires", 0) <= 0:
        kept.pop("expires", None)
    if isinstance(site := kept.get("partitionKey"), str):  # as Playwright writes it
        kept["partitionKey"] = {
            "topLevelSite": site,
            "hasCrossSiteAncestor": cookie.get("_crHasCrossSiteAncestor", True),
        }
    partition = kept.get("partitionKey", {}).get("topLevelSite", "")
    if is_framed_in_own_site(kept):
        partition += " framed"
    return key_of("cookie", kept["domain"], kept["name"], kept["path"], partition), kept


def is_framed_in_own_site(cookie: Json) -> bool:
    """A site's pages have one partition of cookies, and another when they are in a stranger's frame on that site."""
    partition = cookie.get("partitionKey", {})
    top = urlsplit(partition.get("topLevelSite", "")).hostname or ""
    return bool(partition.get("hasCrossSiteAncestor")) and site_of_host(top) == site_of_host(cookie["domain"])


def content_of(key: str, value: Any) -> Any:
    """What an entry says, without a cookie's expiry. It is None for one that has been removed or blanked."""
    if value is not None and (field := {"cookie": "value", "record": "digest"}.get(kind_of(key))):
        value = value[field]
    return None if value in BLANKS and kind_of(key) == "cookie" else value


def is_passing(key: str) -> bool:
    """Whether it belongs to one visit or to a site's statistics, and not to a login."""
    return any(PASSING.search(name) for name in json.loads(key)[2:3])


def is_credential(key: str, value: Any) -> bool:
    kind, _, *names = json.loads(key)
    if kind in ("passkey", "http"):
        return True
    is_guarded = kind == "cookie" and bool(value and value.get("httpOnly"))
    named = " ".join(names[:1] if kind == "cookie" else names)
    return not is_passing(key) and (is_guarded or bool(CREDENTIAL.search(named)))


@dataclass
class Login:
    entries: Json = field(default_factory=dict)
    # When each entry last changed, by the clock of the host that saw it. A removed entry keeps its time for a while.
    changed_at: dict[str, float] = field(default_factory=dict)
    # For each site, its latest sign-in: `at` and `saved_at`, and the space that it was made `in`.
    sign_ins: dict[str, Json] = field(default_factory=dict)
    # When a person last removed each of these sites.
    removals: dict[str, float] = field(default_factory=dict)

    @classmethod
    def from_storage_state(cls, state: Json) -> Self:
        """From the form in which Playwright exports a login."""
        entries: Json = dict(map(cookie_entry, state.get("cookies", [])))
        for each in state.get("origins", []):
            for kind, items in (("local", "localStorage"), ("session", "sessionStorage")):
                entries |= {key_of(kind, each["origin"], item["name"]): item["value"] for item in each.get(items, [])}
            if each.get("indexedDB"):
                entries[key_of("playwright", each["origin"])] = each["indexedDB"]
        return cls(entries)

    def of_kind(self, kind: str) -> list[tuple[list[str], Any]]:
        """Each entry of this kind, with its place and names."""
        return [(json.loads(key)[1:], value) for key, value in self.entries.items() if kind_of(key) == kind]

    def by_origin(self, kind: str) -> dict[str, Json]:
        """The entries of a kind that has one name, such as localStorage's, for each place."""
        found: dict[str, Json] = {}
        for (place, name), value in self.of_kind(kind):
            found.setdefault(place, {})[name] = value
        return found

    def without(self, site: str) -> Self:
        return replace(
            self,
            entries={key: value for key, value in self.entries.items() if site_of(key) != site},
            changed_at={key: at for key, at in self.changed_at.items() if site_of(key) != site},
            sign_ins={each: sign_in for each, sign_in in self.sign_ins.items() if each != site},
        )

    @property
    def hosts(self) -> list[str]:
        return sorted(set(map(host_of, self.entries)) - {""})

    @property
    def parts(self) -> list[str]:
        return sorted({value["part"] for value in self.entries.values() if isinstance(value, dict) and "part" in value})

"""Reads an exported login: Playwright's storage state, cookies.txt, or an extension's JSON."""

import json
import math
import re
from datetime import datetime
from typing import Any

from handover.lib.documents.decoding import decode
from handover.protocol import limits
from handover.protocol.addresses import host_of, origin, plain_host, site_of_host
from handover.protocol.errors import Problem
from handover.protocol.logins.entries import Json, Login

FORMATS = "Give Playwright's storage state, a cookies.txt, or a cookie extension's JSON."
MAX_COOKIES, COOKIE_CHARACTERS = 10_000, 4096
SAME_SITE = {"no_restriction": "None", "none": "None", "lax": "Lax", "strict": "Strict"}
# What each field is called, in lower case: by Playwright and Puppeteer, by extensions that use the browser's own
# names, by Selenium, and by Cookie Quick Manager.
FIELD_NAMES = {
    "name": ("name", "name raw"),
    "value": ("value", "content raw"),
    "domain": ("domain", "host raw"),
    "path": ("path", "path raw"),
    "expires": ("expires", "expirationdate", "expiry", "expires raw"),
    "secure": ("secure", "send for raw"),
    "httpOnly": ("httponly", "http only raw"),
    "hostOnly": ("hostonly", "this domain only raw"),
    "sameSite": ("samesite", "samesite raw"),
    "partitionKey": ("partitionkey",),
}
HTTP_ONLY = "#httponly_"


def refusal(line: int, fault: object) -> Problem:
    return Problem("invalid", f"Line {line}: {fault}. Nothing was imported.")


def read_login_file(content: bytes, now: float) -> Login:
    if len(content) > limits.LOGIN_FILE_BYTES:
        raise Problem("too_large", f"A login's file may have {limits.LOGIN_FILE_BYTES >> 20} MiB.")
    text = decode(content).text
    state = read_json(text) if text.lstrip().startswith(("[", "{")) else {"cookies": read_cookies_txt(text)}
    if len(state["cookies"]) > MAX_COOKIES:
        raise Problem("too_large", f"A file may have {MAX_COOKIES:,} cookies.")
    live = [cookie for cookie in state["cookies"] if not 0 < cookie["expires"] < now]
    if not (login := Login.from_storage_state(state | {"cookies": live})).entries:
        raise Problem(
            "invalid",
            "Every cookie in this file has expired." if state["cookies"] else f"This file has no login. {FORMATS}",
        )
    return login


def read_cookies_txt(text: str) -> list[Json]:
    cookies: list[Json] = []
    lines = [(number, line.strip(" ")) for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1) if line.strip()]
    for number, line in lines:
        if is_http_only := line.lower().startswith(HTTP_ONLY):
            line = line[len(HTTP_ONLY) :]
        # An editor or a chat may have turned the tabs into spaces.
        fields = line.split("\t", 6) if "\t" in line else line.split(None, 6)
        is_title = number == lines[0][0] and len(lines) > 1 and not {"true", "false"} & set(line.lower().split())
        if line.startswith("#") or is_title:
            continue
        if len(fields) < 6 or {fields[1].strip().lower(), fields[3].strip().lower()} - {"true", "false"}:
            raise refusal(
                number, "a cookie has a domain, TRUE or FALSE, a path, TRUE or FALSE, an expiry, a name and a value"
            )
        domain, subdomains, path, secure, expires, name, value = (*map(str.strip, fields), "")[:7]
        raw = {"domain": domain, "path": path, "secure": secure, "expires": expires, "name": name, "value": value}
        try:
            cookies.append(cookie_from(raw | {"hostOnly": not is_true(subdomains), "httpOnly": is_http_only}))
        except ValueError as error:
            raise refusal(number, error) from None
    return cookies


def read_json(text: str) -> Json:
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise refusal(error.lineno, f"this is not JSON ({error.msg})") from None
    except (RecursionError, ValueError):
        raise refusal(1, "this JSON is nested too deeply, or has a number that is too long") from None
    state = data if isinstance(data, dict) else {"cookies": data}
    read: Json = {}
    for name, read_one in (("cookies", cookie_from), ("origins", origin_from)):
        if not isinstance(items := state.get(name, []), list):
            raise refusal(line_of(text, name, None), f"{name} has to be a list")
        read[name] = []
        for index, item in enumerate(items):
            try:
                read[name].append(read_one(item))
            except ValueError as error:
                raise refusal(line_of(text, name if state is data else "", index), error) from None
    return read


def line_of(text: str, name: str, index: int | None) -> int:
    """The line on which an item of the JSON list with this name begins. With no name, the list is the whole file."""
    found = re.search(rf'"{name}"\s*:\s*' if name else r"\s*", text)
    at, gap = found.end() if found else 0, re.compile(r"\s*[\[,]\s*")
    for step in range(0 if index is None else index + 1):
        if before := gap.match(text, at):
            at = before.end() if step == index else json.JSONDecoder().raw_decode(text, before.end())[1]
    return text.count("\n", 0, at) + 1


def is_true(value: object) -> bool:
    return str(value).strip().lower() in ("true", "1")


def cookie_from(raw: Any) -> Json:
    if not isinstance(raw, dict):
        raise ValueError("this is not a cookie")
    given = {name.lower(): value for name, value in raw.items() if value is not None}
    cookie = {field: given[name] for field, names in FIELD_NAMES.items() for name in names if name in given}
    for field in ("name", "value", "domain"):
        if not isinstance(cookie.get(field), str):
            raise ValueError(f"this cookie has no {field}")
    name, value = cookie["name"], cookie["value"]
    if not (name + value).replace("\t", "").isprintable() or ";" in name + value or "=" in name:
        raise ValueError("this cookie has a character that browsers refuse")
    if len(name + value) > COOKIE_CHARACTERS:
        raise ValueError(f"browsers refuse a cookie of more than {COOKIE_CHARACTERS:,} characters")
    domain = cookie["domain"].strip().rpartition("://")[2].rstrip("/")
    if not re.fullmatch(r"[\w.-]+|\[[\da-f:]+\]", host := re.sub(r":\d+$", "", domain).lstrip(".").lower()):
        raise ValueError("this cookie's domain is not a host name")
    # A leading dot is how a browser marks a cookie that subdomains get too.
    has_subdomains = not is_true(cookie["hostOnly"]) if "hostOnly" in cookie else domain.startswith(".")
    secure = is_true(cookie.get("secure")) or name.startswith(("__Secure-", "__Host-"))
    same_site = SAME_SITE.get(str(cookie.get("sameSite")).lower() if "sameSite" in cookie else "")
    return {
        "name": name,
        "value": value,
        "domain": ("." if has_subdomains and not name.startswith("__Host-") else "")
        + (host if "[" in host else plain_host(host)),
        "path": path if (path := str(cookie.get("path"))).startswith("/") else "/",
        "expires": 0 if is_true(given.get("session")) else seconds_of(cookie.get("expires", 0)),
        "secure": secure,
        "httpOnly": is_true(cookie.get("httpOnly")),
        # Firefox writes "no restriction" for a cookie that never said. Chromium refuses that unless it is secure.
        "sameSite": None if same_site == "None" and not secure else same_site,
        "partitionKey": partition_from(cookie.get("partitionKey"), given.get("_crhascrosssiteancestor"), host),
    }


def partition_from(key: Any, is_cross_site: Any, host: str) -> Json | None:
    """Playwright writes the top-level site as a text, with `is_cross_site` beside it. The others write one object."""
    if isinstance(key, dict):
        key, is_cross_site = key.get("topLevelSite") or key.get("sourceOrigin"), key.get("hasCrossSiteAncestor")
    if not key:
        return None
    top = host_of(str(key))
    if is_cross_site is None:  # Firefox does not say. A site's own cookie was then set outside any other site's frame.
        is_cross_site = site_of_host(top) != site_of_host(host)
    return {"topLevelSite": str(key), "hasCrossSiteAncestor": is_true(is_cross_site)}


def seconds_of(expiry: Any) -> float:
    """An expiry as a Unix time, or 0 for a session cookie."""
    if str(expiry).strip().lower() in ("", "session"):
        return 0
    try:
        seconds = float(str(expiry).replace(",", "."))
    except ValueError:
        try:
            seconds = datetime.fromisoformat(str(expiry)).timestamp()
        except ValueError:
            seconds = math.nan
    if not math.isfinite(seconds):
        raise ValueError("this cookie's expiry is neither a Unix time nor an ISO date")
    # Some tools count milliseconds. In seconds, such a number would be past the year 10000.
    return max(0, seconds / 1000 if seconds > 3e11 else seconds)


def origin_from(raw: Any) -> Json:
    if not isinstance(raw, dict) or not isinstance(raw.get("origin"), str) or not (place := origin(raw["origin"])):
        raise ValueError("this is not an http or https origin with its storage")
    for name in ("localStorage", "sessionStorage", "indexedDB"):
        fields = ("name",) if name == "indexedDB" else ("name", "value")
        items = raw.get(name, [])
        if not isinstance(items, list) or not all(
            isinstance(item, dict) and isinstance(item.get(field), str) for item in items for field in fields
        ):
            raise ValueError(f"each item of this origin's {name} needs a {' and a '.join(fields)}")
    return raw | {"origin": place}

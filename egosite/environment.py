"""Reading settings from the environment. A bad value stops start-up with its name and the fix."""

import importlib.util
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url
from cryptography import x509
from django.core.exceptions import ImproperlyConfigured

from handover.protocol.addresses import endpoint, plain_host
from handover.protocol.network_rules import spelt_out
from handover.protocol.vaults import Vault, parse_vaults

MAIL_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": 465}


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and 0 < int(value) < 10**9):
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be a whole number above zero.")
    return int(value)


def size(name: str, *, least_mib: int) -> int | None:
    """In bytes. Its unit counts in 1,024s however it is spelt, as systemd's and Docker's do."""
    if not (value := text(name)):
        return None
    # A comma before three digits separates thousands, and any other is a decimal point.
    digits = re.sub(r",(?=\d{3}(?!\d))", "", value).replace(",", ".")
    if not (found := re.fullmatch(r"(\d{1,7}(?:\.\d{1,9})?)\s*([mg])i?b?", digits.lower())):
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be a size with its unit, such as 800MiB or 4GiB.")
    if (mib := float(found[1]) * (1024 if found[2] == "g" else 1)) < least_mib:
        raise ImproperlyConfigured(f"{name} is {value!r}. A browser needs at least {least_mib}MiB.")
    return int(mib) << 20


def choice(name: str, *choices: str) -> str:
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be one of {', '.join(choices)}.")
    return value


def switch(name: str, default: bool) -> bool:
    words = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(("off", "false", "no", "0"), False)
    if (value := text(name, str(default)).lower()) not in words:
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be on or off.")
    return words[value]


def optional_switch(name: str) -> bool | None:
    return switch(name, False) if text(name) else None


def origin(name: str, *schemes: str, example: str) -> str:
    return checked_origin(text(name), name, schemes, example)


def proxies(name: str) -> dict[str, str]:
    """Addresses by their lower-case names, from name=address pairs."""
    example = "berlin=http://user:password@proxy.example.com:3128"
    pairs = [each.partition("=") for each in re.split(r"[\s,;]+", re.sub(r"\s*=\s*", "=", text(name))) if each]
    if not all(re.fullmatch(r"[\w.-]{1,100}", label) and url for label, _, url in pairs):
        raise ImproperlyConfigured(f"{name} takes a name and an address for each proxy, such as {example}.")
    return {label.lower(): checked_origin(url, f"{label} in {name}", ("http",), example) for label, _, url in pairs}


def checked_origin(value: str, name: str, schemes: tuple[str, ...], example: str) -> str:
    value = value.rstrip("/")
    try:
        if not value or (urlsplit(value).scheme in schemes and not urlsplit(value).path and endpoint(value)):
            return value
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must be a scheme and a host with no path, such as {example}.")


def optional_number(name: str) -> int | None:
    return number(name, 1) if text(name) else None


def mail_server(name: str) -> dict[str, Any]:
    """Django's EMAIL_* settings, from an address."""
    example = "smtp+tls://user:password@mail.example.com:587"
    if not (url := origin(name, *MAIL_PORTS, example=example)):
        return {}
    parts = urlsplit(url)
    return {
        "EMAIL_HOST": parts.hostname,
        "EMAIL_PORT": parts.port or MAIL_PORTS[parts.scheme],
        "EMAIL_HOST_USER": unquote(parts.username or ""),
        "EMAIL_HOST_PASSWORD": unquote(parts.password or ""),
        "EMAIL_USE_TLS": parts.scheme == "smtp+tls",
        "EMAIL_USE_SSL": parts.scheme == "smtps",
    }


def identity_provider(prefix: str) -> dict[str, Any] | None:
    """An OpenID Connect provider, as django-allauth describes one."""
    if not (issuer := text(f"{prefix}_ISSUER")):
        return None
    if not issuer.startswith(("https://", "http://")) or not text(f"{prefix}_CLIENT_ID"):
        raise ImproperlyConfigured(f"{prefix}_ISSUER must be an https address, and needs {prefix}_CLIENT_ID.")
    verified = domains(f"{prefix}_VERIFIED_DOMAINS")
    return {
        "provider_id": "sso",
        "name": text(f"{prefix}_NAME", "single sign-on"),
        "client_id": text(f"{prefix}_CLIENT_ID"),
        "secret": text(f"{prefix}_CLIENT_SECRET"),
        "settings": {"server_url": issuer.rstrip("/"), "oauth_pkce_enabled": True, "verified_email": verified},
    }


def domains(name: str) -> list[str]:
    try:
        return [plain_host(each.strip("\"'").removeprefix("@")) for each in re.split(r"[\s,;]+", text(name)) if each]
    except ValueError:
        raise ImproperlyConfigured(f"{name} must list whole domains, such as example.com,example.org.") from None


def secret(name: str) -> str:
    if 0 < len(value := text(name)) < 32 or not value.isascii():
        raise ImproperlyConfigured(f"{name} must have at least 32 ASCII characters. `openssl rand -hex 32` makes one.")
    return value


def hosts(name: str) -> list[str]:
    urls = [url.rstrip("/") for url in items(name)]
    if not all(re.fullmatch(r"wss?://[^/@]{1,190}", url) for url in urls):
        raise ImproperlyConfigured(f"{name} must list addresses such as ws://10.0.0.5:8100, separated by commas.")
    return urls


def database(name: str) -> dict[str, Any] | None:
    if not (url := text(name)):
        return None
    try:
        if not url.startswith(("postgres://", "postgresql://")):
            raise ValueError
        found: dict[str, Any] = dict(dj_database_url.parse(url, conn_health_checks=True))
    except ValueError:
        raise ImproperlyConfigured(f"{name} must look like postgresql://user:password@host/database.") from None
    # Six connections are the database threads'. The rest are for pages, each of which has a thread for a moment.
    pool = {"min_size": 2, "max_size": 16, "timeout": 5, "reconnect_timeout": 2}
    return found | {"OPTIONS": {"connect_timeout": 5, "pool": pool} | found.get("OPTIONS", {})}


def redis(name: str) -> str:
    if (url := text(name)) and not url.startswith(("redis://", "rediss://", "unix://")):
        raise ImproperlyConfigured(f"{name} must look like redis://host:6379/0.")
    return url


def storage(name: str, default: Path) -> dict[str, Any]:
    """A folder; or an S3 bucket, whose endpoint and keys come from the usual AWS_* variables."""
    if not (place := text(name, str(default))).startswith("s3://"):
        return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": place}}
    if not importlib.util.find_spec("storages"):
        raise ImproperlyConfigured(f"{name} names a bucket, which needs handover-server's [s3] extra.")
    bucket, _, prefix = place.removeprefix("s3://").partition("/")
    options = {"bucket_name": bucket, "location": prefix.strip("/"), "max_memory_size": 1 << 20}
    return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}


def programs(name: str) -> dict[str, str]:
    """Commands by their labels, from Label=command pairs between semicolons or lines."""
    pairs = [each.partition("=") for each in re.split(r"[;\n]", text(name)) if each.strip()]
    if len(pairs) > 8 or not all(label.strip() and command.strip() for label, _, command in pairs):
        raise ImproperlyConfigured(f"{name} takes up to 8 programs. Write it like Editor=mousepad;Calculator=xcalc.")
    return {label.strip(): command.strip() for label, _, command in pairs}


def vaults(name: str) -> dict[str, Vault]:
    try:
        return parse_vaults(text(name))
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}") from None


def patterns(name: str) -> tuple[str, ...]:
    try:
        return tuple(rule for item in items(name) for rule in spelt_out(item))
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}.") from None


def certificates(name: str) -> str:
    try:
        if path := text(name):
            x509.load_pem_x509_certificates(Path(path).read_bytes())
    except (OSError, ValueError):
        raise ImproperlyConfigured(f"{name} must be the path of a file of PEM certificates.") from None
    return path


def data_folder(name: str, checkout: Path) -> Path:
    default = checkout / "data" if (checkout / "manage.py").exists() else Path("~/.local/share/handover")
    folder = Path(text(name) or default).expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"The data folder {folder} cannot be made: {error.strerror}. Set {name}.") from None
    return folder

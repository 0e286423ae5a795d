"""Reading settings from the environment. A bad value stops start-up with its name and the fix."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from cryptography import x509
from django.core.exceptions import ImproperlyConfigured

from handover.host.egress.addresses import Pattern, endpoint


def text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def items(name: str) -> list[str]:
    return text(name).replace(",", " ").split()


def number(name: str, default: int) -> int:
    value = text(name, str(default))
    if not (value.isascii() and value.isdigit() and 0 < int(value) < 10**9):
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be a whole number above zero.")
    return int(value)


def choice(name: str, *choices: str) -> str:
    value = text(name, choices[0]).lower()
    if value not in choices:
        raise ImproperlyConfigured(f"{name} is {value!r}. It must be one of {', '.join(choices)}.")
    return value


def origin(name: str, *schemes: str, example: str) -> str:
    value = text(name).rstrip("/")
    try:
        if not value or (urlsplit(value).scheme in schemes and not urlsplit(value).path and endpoint(value)):
            return value
    except ValueError:
        pass
    raise ImproperlyConfigured(f"{name} must be a scheme and a host with no path, such as {example}.")


def patterns(name: str) -> tuple[str, ...]:
    try:
        return tuple(Pattern.parse(item).text for item in items(name))
    except ValueError as error:
        raise ImproperlyConfigured(f"{name}: {error}. Write it like localhost:8123,10.1.0.0/16.") from None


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

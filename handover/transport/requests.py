"""What any request or socket says about where it comes from, and what the server has put in its scope."""

from importlib import import_module
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import auth
from django.http import HttpRequest, parse_cookie
from django.http.request import split_domain_port, validate_host

from handover.models import User
from handover.protocol.errors import Problem
from handover.spaces.hosts import Hosts


def hosts_of(connection: Any) -> Hosts:
    """The hosts to hand to a use case. `connection` is a request or a consumer: anything that has an ASGI `scope`."""
    return connection.scope["hosts"]


def check_origin(origin: str, host: str) -> None:
    """Refuse another site's page, which would be sending a person's cookie. Only browsers send an Origin."""
    origin, host = origin.lower(), host.lower()
    if not origin or origin == settings.PUBLIC_URL.lower():
        return
    try:
        same = urlsplit(origin).netloc == host
    except ValueError:
        same = False
    if not same or not validate_host(split_domain_port(host)[0], settings.ALLOWED_HOSTS):
        raise Problem("forbidden", "This page's address is not the server's. Check HANDOVER_PUBLIC_URL.")


def signed_in_user(cookie_header: str) -> User:
    request = HttpRequest()
    key = parse_cookie(cookie_header).get(settings.SESSION_COOKIE_NAME)
    request.session = import_module(settings.SESSION_ENGINE).SessionStore(key)
    user = auth.get_user(request)
    if not isinstance(user, User):
        raise Problem("unauthenticated", "You are not signed in.")
    return user

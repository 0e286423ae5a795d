from typing import cast

from django.http import HttpRequest

from handover.models import User


def person(request: HttpRequest) -> User:
    """Who is signed in. Every page needs a login unless it says otherwise."""
    return cast(User, request.user)

"""Makes a form act once, however often a double click or a poor connection sends it.

Two posts are the same submission if they come from one person, with the same fields, from one rendering of the page.
Django masks the CSRF token anew for each rendering, so that token tells renderings apart. A script that posts several
times from one page adds a field called `once` instead. A post with neither is handled as it comes.

The second copy gets the first one's response. That may show a new token, so it is stored under a key that only the
submission itself gives.
"""

import base64
import functools
import hashlib
import json
import time
from collections.abc import Callable
from typing import Any

from cryptography.fernet import Fernet
from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CSRF_TOKEN_LENGTH
from django.urls import URLPattern, URLResolver
from django.utils import timezone
from django.utils.crypto import salted_hmac

from handover.models import Submission
from handover.protocol import limits
from handover.protocol.errors import Problem

View = Callable[..., HttpResponse]

PATIENCE_SECONDS, POLL_SECONDS = 60, 0.05


def acting_once(patterns: list[URLPattern | URLResolver]) -> list[URLPattern | URLResolver]:
    """This wraps each view, since a middleware is cancelled when the browser drops its first request for the second."""
    for pattern in patterns:
        if isinstance(pattern, URLPattern):
            pattern.callback = once(pattern.callback)
    return patterns


def once(view: View) -> View:
    @functools.wraps(view)
    def run(request: HttpRequest, **route: Any) -> HttpResponse:
        if (secret := secret_of(request)) is None:
            return view(request, **route)
        key, cipher = hashlib.sha256(secret).hexdigest(), Fernet(base64.urlsafe_b64encode(secret))
        if earlier := claim_or_wait(key):
            return HttpResponse(**json.loads(cipher.decrypt(earlier)))
        try:
            response = view(request, **route)
        except Exception:
            Submission.objects.filter(pk=key).delete()  # It was refused, so it may be tried again.
            raise
        kept = {"content": response.text, "status": response.status_code, "headers": dict(response.headers)}
        Submission.objects.filter(pk=key).update(response=cipher.encrypt(json.dumps(kept).encode()))
        return response

    return run


def secret_of(request: HttpRequest) -> bytes | None:
    """What two copies of one submission have in common, or None if this request is not one."""
    if request.method != "POST" or not request.user.is_authenticated:
        return None
    if "once" not in request.POST and len(request.POST.get("csrfmiddlewaretoken", "")) != CSRF_TOKEN_LENGTH:
        return None
    files = [(file.name, file.size) for _, own in request.FILES.lists() for file in own]
    submission = json.dumps([request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files])
    return salted_hmac("submission", submission, algorithm="sha256").digest()


def claim_or_wait(key: str) -> bytes | None:
    """None if this copy is the one that acts. Otherwise the stored response, once the first copy has one."""
    Submission.objects.filter(pk=key, created_at__lt=timezone.now() - limits.REPEATED_FORM).delete()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        submission, is_first = Submission.objects.get_or_create(pk=key)
        if is_first or submission.response:
            return bytes(submission.response) if submission.response else None
        time.sleep(POLL_SECONDS)
    raise Problem("outcome_unknown", "This was already sent, and has not finished. Reload to see whether it worked.")

"""The real typist at a folder of real sites' forms, judged by the labels that people gave their fields.

Each `.html` file is a page. `data-manual-scoring` says what a field is for, and `data-manual-submit` marks the button.
A file with "login" or "signin" in its name is a login form, and one with only "signup" is a registration.
"""

import asyncio
import re
import sys
from pathlib import Path

from bench.support.common import table
from tests.support.sites.site import Site
from tests.support.typists import NAME, PASSWORD, Attempt, typists_desk

NAME_LABELS = {"username", "emailAddress", "phone", "cardNumber"}  # A bank may know its customers by their cards.
PASSWORD_LABELS = {"password", "password.current"}


def labels_of(field: dict) -> set[str]:
    return set(field["label"].split(" OR ")) if field["label"] else set()


def fields_with(text: str, attempt: Attempt) -> list[dict]:
    """A field may have cut it short."""
    return [field for field in attempt.typed if field["value"] and text.startswith(field["value"])]


def is_a_login(path: Path, html: str) -> bool:
    has_labels = re.search(r'data-manual-scoring="(username|emailAddress|password)', html)
    return bool(has_labels and re.search("log-?in|sign-?in", path.stem))


def wrong_place(path: Path, html: str, attempt: Attempt) -> str:
    """Where the password went, if that was wrong. A registration's field is often labelled just `password`."""
    is_a_registration = re.search("sign-?up", path.stem) and not is_a_login(path, html)
    # Its page may have a login form too: one that asks for no more than a name and a password, beside another password.
    if len(re.findall('data-manual-scoring="password', html)) > 1 and not attempt.untouched:
        is_a_registration = False
    for field in fields_with(PASSWORD, attempt):
        right = {"password.current"} if is_a_registration else PASSWORD_LABELS
        if not (labels_of(field) & right if field["label"] else field["type"] == "password" and not is_a_registration):
            return f"{field['name']}, labelled {field['label']}"
    return ""


def why_missed(attempt: Attempt) -> str:
    if not attempt.is_sent:
        return attempt.why or attempt.outcome
    for text, labels, part in ((NAME, NAME_LABELS, "name"), (PASSWORD, PASSWORD_LABELS, "password")):
        filled = fields_with(text, attempt)
        if wrong := [field for field in filled if field["label"] and not labels_of(field) & labels]:
            return f"The {part} went into {wrong[0]['name']}, labelled {wrong[0]['label']}."
        is_wanted = any(labels_of(field) & labels for field in attempt.untouched)
        if is_wanted and not any(field["label"] for field in filled):
            return f"The field for the {part} was left empty."
    if attempt.has_marked_submit and not (attempt.pressed and attempt.pressed[-1]["is_submit"]):
        return "The marked button was not pressed."
    return ""


async def attempts_at(pages: dict[Path, str]) -> dict[Path, Attempt]:
    with Site.running() as site:
        async with typists_desk(site) as desk:
            return {path: await desk.attempt(html) for path, html in pages.items()}


def run(folder: Path) -> None:
    pages = {path: path.read_text("utf-8", "replace") for path in sorted(folder.glob("*.html"))}
    if not pages:
        sys.exit(f"{folder} has no .html files.")
    attempts = asyncio.run(attempts_at(pages))
    logins = [path for path, html in pages.items() if is_a_login(path, html)]
    # A stop for a CAPTCHA is a miss, unless the markup speaks of one.
    captchas = [path for path in logins if "CAPTCHA" in attempts[path].why and "captcha" in pages[path].lower()]
    wrong = {path: place for path, html in pages.items() if (place := wrong_place(path, html, attempts[path]))}
    reasons = {path: why_missed(attempts[path]) for path in logins if path not in captchas}
    missed = {path: why for path, why in reasons.items() if why}
    counts = [
        ["Pages", len(pages)],
        ["Login forms that stop at a CAPTCHA", len(captchas)],
        ["Other login forms", len(reasons)],
        ["Of those, filled and sent rightly (target 98%)", len(reasons) - len(missed)],
        ["Passwords in a wrong field (target 0)", len(wrong)],
    ]
    table("Forms", ["", "Count"], counts)
    table("Missed", ["Page", "Why"], [[path.name, why] for path, why in missed.items()])
    table("Passwords in a wrong field", ["Page", "Field"], [[path.name, place] for path, place in wrong.items()])
    table("Stopped at a CAPTCHA", ["Page"], [[path.name] for path in captchas])

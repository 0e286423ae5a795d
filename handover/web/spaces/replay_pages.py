"""A task's replay: as a page that loads a few steps at a time, and as one file."""

import asyncio
import base64
import contextlib
import hashlib
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Any

from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from handover import rights, selectors
from handover.actions.spaces import replays
from handover.models import Replay
from handover.protocol.errors import Problem
from handover.web.requests import person
from handover.web.spaces.replay_story import story
from handover.web.tasks.pages import page

STEPS_AT_A_TIME = 25
STATIC = Path(__file__).parents[2] / "static/handover"


def opened(request: HttpRequest, id: str, **viewing: Any) -> Replay:
    task = selectors.get_or_404(selectors.tasks_to_replay(person(request)), id)
    rights.require_may_replay(person(request), task)
    if (replay := Replay.objects.filter(task=task, step_count__gt=0).first()) is None:
        raise Problem("not_found", f"No step of this task was recorded. An admin turns that on at {task.agent}’s page.")
    replays.view(viewer=person(request), task=task, **viewing)
    replay.task = task
    return replay


def around_step(request: HttpRequest, replay: Replay) -> dict[str, Any]:
    asked = request.GET.get("step", "")[:9]
    number = min(max(int(asked), 1), replay.step_count) if asked.isascii() and asked.isdecimal() else 1
    first = number - (number - 1) % STEPS_AT_A_TIME
    last = min(first + STEPS_AT_A_TIME - 1, replay.step_count)
    return {"replay": replay, "number": number, "first": first, "last": last, "items": story(replay, first, last)}


@never_cache
@require_safe
def replay(request: HttpRequest, id: str) -> HttpResponse:
    found = opened(request, id)
    siblings = selectors.replays_in(found.task.conversation_id)
    role = selectors.role(person(request), found.task.agent.team_id)
    tasks = [each for each in siblings if rights.may_replay(person(request), role, each.task)]
    return page(request, "replay/page.html", around_step(request, found) | {"siblings": tasks})


@never_cache
@require_safe
def steps(request: HttpRequest, id: str) -> HttpResponse:
    return render(request, "replay/story.html", around_step(request, opened(request, id, continues=True)))


@never_cache
@require_safe
def export(request: HttpRequest, id: str) -> StreamingHttpResponse:
    found = opened(request, id, action="replay.exported")
    script = (STATIC / "replay.js").read_text()
    context = {
        "replay": found,
        "items": story(found, 1, found.step_count),
        "number": 1,
        "first": 1,
        "last": found.step_count,
        "is_file": True,
        "styles": "".join((STATIC / f"css/{name}.css").read_text() for name in ("base", "replay")),
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    document, pictures, key = render_to_string("replay/file.html", context), list(found.pictures.all()), found.key

    async def parts() -> AsyncIterator[str]:
        """The pictures come last and one at a time, so that the server never holds them all."""
        yield document
        for picture in pictures:
            with contextlib.suppress(FileNotFoundError):
                encoded = base64.b64encode(await asyncio.to_thread(picture.read, key)).decode()
                yield f'<data id="picture-{picture.pk}" value="data:image/webp;base64,{encoded}"></data>\n'

    disposition = content_disposition_header(True, f"replay-{found.task_id}.html")
    return StreamingHttpResponse(
        parts(), content_type="text/html; charset=utf-8", headers={"Content-Disposition": disposition}
    )

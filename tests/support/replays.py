"""Reading a replay as its agent, and making a long one with no browser."""

import io
import itertools

from PIL import Image

from tests.support.cast import ok
from tests.support.pictures import as_rgb
from tests.support.waiting import eventually


def record(agent):
    """Turn replay on. The agent's open spaces learn of that a moment later."""
    type(agent.row).objects.filter(pk=agent.row.pk).update(replay=True)


def steps_of(space, at_least):
    def read():
        steps = ok(space.agent.get(f"/tasks/{space.task['id']}/steps", limit=500))["results"]
        return steps if len(steps) >= at_least else None

    return eventually(read)


def picture_of(space, step):
    return as_rgb(space.agent.get(step["picture"]).content)


def tallest_red(picture):
    rows = ((picture[..., 0] > 200) & (picture[..., 1] < 90)).any(axis=1)
    return max((len(list(run)) for is_red, run in itertools.groupby(rows) if is_red), default=0)


def add_steps(space, count):
    from handover.actions.spaces import replays
    from handover.models import Space, Step
    from handover.protocol.replay import RecordedStep

    record(space.agent)
    row, about = Space.objects.get(pk=space.id), {"url": "https://bank.example/pay", "mark": [0.1, 0.1, 0.2, 0.1]}
    Image.new("RGB", (1024, 576), "teal").save(webp := io.BytesIO(), "WEBP")
    steps = [RecordedStep("click", element={"role": "button", "name": f"Pay <b>{n}"}, **about) for n in range(count)]
    for step in steps:
        step.picture = step.key
    for start in range(0, count, 500):
        some = steps[start : start + 500]
        replays.record_steps(task=row.task, space=row, steps=some, pictures={s.key: webp.getvalue() for s in some})
    return list(Step.objects.filter(replay=row.task_id).order_by("number"))

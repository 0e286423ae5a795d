"""A replay's story: each step in words, with the messages, holds, approvals and files between them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from handover.lib import durations
from handover.models import AuditEntry, File, Replay, Step
from handover.protocol.tools import TOOLS
from handover.protocol.tools.registry import InReplay
from handover.web.tasks.timeline import Item, told

EVENTS_A_STEP = 10  # on average, and at least a hundred in all
# Two kinds of step are no tool's: a CDP client's reload, and a fetch.
WORDS = {"reload": InReplay("Reloaded the page"), "fetch": InReplay("Read {address}, without the browser")}
WORDS |= {name: tool.in_replay for name, tool in TOOLS.items()}
NOUNS = {"textbox": "field", "searchbox": "field", "combobox": "list", "listbox": "list", "menuitem": "menu item"}
NOUNS |= {"img": "picture", "radio": "option", "treeitem": "item", "generic": ""}
# Of a hold, a replay tells only who had it and for how long.
TOLD = (
    *("space.hand_off", "space.take_control", "space.done", "space.give", "space.give_back", "space.take_over"),
    *("space.deadline", "space.die", "task.cancelled", "task.failed", "request.not_sent"),
    *("question.done", "question.expired", "question.withdrawn"),
)


@dataclass
class Told:
    at: datetime
    step: Step
    words: str


def in_words(step: Step) -> str:
    alone, with_element, _ = WORDS.get(step.tool, InReplay(step.tool))
    if with_element and step.element:
        noun, name = NOUNS.get(step.element["role"], step.element["role"]), step.element["name"]
        if name:
            return f"{with_element} {f'the {noun} ' if noun else ''}“{name}”"
        if noun:
            return f"{with_element} {'an' if noun[0] in 'aeiou' else 'a'} {noun}"
    return alone.format(address=step.url.partition("://")[2].rstrip("/") or step.url or "a blank page")


def story(replay: Replay, first: int, last: int) -> list[Told | Item]:
    """These steps, and what happened after each. With the first step of all comes what happened before it."""
    steps = list(replay.steps.filter(number__range=(first, last + 1)).order_by("number"))
    window = {"created_at__lt": steps.pop().created_at} if steps and steps[-1].number > last else {}
    window |= {"created_at__gte": steps[0].created_at} if steps and first > 1 else {}
    task, most = replay.task, max(100, EVENTS_A_STEP * len(steps))

    def within(rows: QuerySet[Any]) -> QuerySet[Any]:
        return rows.filter(**window).order_by("created_at")[:most]

    messages = task.messages.select_related("author", "conversation__agent")
    files = File.objects.filter(space__task=task, added_by=None, sealed=False)
    entries = AuditEntry.objects.filter(task=task, action__in=TOLD).select_related(
        "person", "agent", "space", "question"
    )
    events = [Item(message.created_at, message=message) for message in within(messages)]
    events += [Item(file.created_at, file=file) for file in within(files)]
    events += [hold(entry) if entry.action == "space.take_control" else told(entry) for entry in within(entries)]
    events.sort(key=lambda event: event.at, reverse=True)
    items: list[Told | Item] = []
    for step in steps:
        while events and events[-1].at < step.created_at:
            items.append(events.pop())
        items.append(Told(step.created_at, step, in_words(step)))
    return items + events[::-1]


def hold(taken: AuditEntry) -> Item:
    later = AuditEntry.objects.filter(space=taken.space_id, pk__gt=taken.pk, detail__has_key="ownership").order_by("pk")
    ends = (each.created_at for each in later[:100] if each.detail.get("holder") != taken.detail.get("holder"))
    end = next(ends, None)
    length = durations.in_words((end or timezone.now()) - taken.created_at)
    return Item(taken.created_at, sentence=f"{taken.actor} {'had' if end else 'has had'} the controls for {length}")

"""A replay's story: each step in words, with the messages, holds, approvals and files between them."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from handover.lib import durations
from handover.models import AuditEntry, File, Replay, Step
from handover.web.tasks.timeline import Item, told

EVENTS_A_STEP = 10  # on average, and at least a hundred in all
# For each tool: what it did to an element, and what it did if the element is not known.
WORDS = {
    "navigate": ("", "Opened {address}"),
    "navigate_back": ("", "Went back"),
    "reload": ("", "Reloaded the page"),
    "fetch": ("", "Read {address}, without the browser"),
    "tabs": ("", "Used the tabs"),
    "handle_dialog": ("", "Answered a dialog"),
    "wait_for": ("Waited for", "Waited for the page"),
    "resize": ("", "Resized the page"),
    "snapshot": ("Read", "Read the page"),
    "find": ("", "Searched the page"),
    "read_text": ("Read", "Read part of the page"),
    "screenshot": ("Looked at", "Looked at the page"),
    "evaluate": ("Ran a script on", "Ran a script"),
    "console_messages": ("", "Read the page’s console"),
    "network_requests": ("", "Read the list of requests"),
    "click": ("Clicked", "Clicked"),
    "mouse_click_xy": ("Clicked", "Clicked"),
    "hover": ("Pointed at", "Moved the pointer"),
    "mouse_move_xy": ("Pointed at", "Moved the pointer"),
    "drag": ("Dragged", "Dragged"),
    "mouse_drag_xy": ("Dragged", "Dragged"),
    "scroll": ("Scrolled to", "Scrolled"),
    "type": ("Typed in", "Typed"),
    "paste": ("Pasted in", "Pasted"),
    "select_text": ("Selected text in", "Selected text"),
    "fill_form": ("Filled in a form, starting with", "Filled in a form"),
    "select_option": ("Chose from", "Chose an option"),
    "press_key": ("Pressed a key in", "Pressed a key"),
    "file_upload": ("Gave files to", "Gave the page files"),
    "drop": ("Dropped files on", "Dropped files"),
    "pdf_save": ("", "Saved the page as a PDF"),
    "read_file": ("", "Read a file"),
    "desktop_screenshot": ("", "Looked at the desktop"),
    "desktop_click": ("", "Clicked on the desktop"),
    "desktop_type": ("", "Typed on the desktop"),
    "desktop_key": ("", "Pressed a key on the desktop"),
    "desktop_scroll": ("", "Scrolled on the desktop"),
    "desktop_drag": ("", "Dragged on the desktop"),
    "exec": ("", "Ran a command"),
}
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
    with_element, alone = WORDS.get(step.tool, ("", step.tool))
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

"""What requests may say. An unknown key is refused, so that a misspelt one is not silently ignored."""

import functools
import json
import math
import re
import zoneinfo
from base64 import b64decode
from collections.abc import Iterator
from typing import Any

from django.core.files.base import ContentFile
from rest_framework import serializers
from rest_framework.serializers import Serializer

from handover import selectors
from handover.models import Question
from handover.protocol import limits
from handover.protocol.errors import invalid, invalid_fields
from handover.protocol.options import DEVICES, PERMISSIONS
from handover.protocol.tools.cutting import RESULT_BYTES

Json = dict[str, Any]


def parse_json(raw: bytes) -> Json:
    """The body is read as JSON whatever its Content-Type says, because `curl -d` labels everything as a form."""
    if not raw.strip():
        return {}
    try:
        data = json.loads(raw)
        if b"\\u" in raw or not raw.isascii():
            json.dumps(data, ensure_ascii=False).encode()
    except json.JSONDecodeError as error:
        raise invalid("body", f"Not JSON ({error.msg}, at line {error.lineno}, column {error.colno})") from None
    except (ValueError, RecursionError):
        raise invalid("body", "Not JSON in valid UTF-8, or nested too deeply") from None
    if not isinstance(data, dict):
        raise invalid("body", "Send a JSON object")
    return data


def check(shape: type[Serializer], data: Json) -> Json:
    form = shape(data={name: value for name, value in data.items() if value is not None})
    if unknown := [name for name in data if name not in form.fields]:
        raise invalid_fields(
            (name, f"Not known here. Known are: {', '.join(form.fields) or 'none'}") for name in unknown
        )
    if not form.is_valid():
        raise invalid_fields(faults(form.errors))
    return dict(form.validated_data)


def faults(errors: Any, path: str = "") -> Iterator[tuple[str, str]]:
    for name, error in errors.items() if isinstance(errors, dict) else enumerate(errors):
        if isinstance(error, str):
            yield path, error
        else:
            yield from faults(error, path if name == "non_field_errors" else f"{path}.{name}".lstrip("."))


class Text(serializers.CharField):
    def __init__(self, max_length: int = limits.NAME, *, optional: bool = False, **kwargs: Any) -> None:
        kwargs.setdefault("allow_blank", optional)
        super().__init__(max_length=max_length, required=not optional, **kwargs)

    def to_internal_value(self, data: Any) -> str:
        if not isinstance(data, str):
            self.fail("invalid")
        return super().to_internal_value(data)


class Name(Text):
    def to_internal_value(self, data: Any) -> str:
        return selectors.url_name(super().to_internal_value(data), str(self.field_name))


class Word(serializers.ChoiceField):
    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, str) or data.strip().lower() not in self.choices:
            raise serializers.ValidationError(f"Give one of: {', '.join(self.choices)}.")
        return data.strip().lower()


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        if isinstance(data, bool) or not math.isfinite(number := super().to_internal_value(data)):
            self.fail("invalid")
        return number


class Nothing(Serializer):
    pass


class Wait(Serializer):
    wait = Number(default=0, min_value=0, max_value=limits.LONGEST_WAIT, help_text="Seconds to wait for a change.")


class Page(Serializer):
    cursor = Text(500, optional=True, help_text="From `next`.")
    limit = serializers.IntegerField(default=100, min_value=1, max_value=500)


class MessagesQuery(Wait):
    after = Text(optional=True, help_text="The id of the last message that you had.")
    limit = serializers.IntegerField(default=100, min_value=1, max_value=500)


class NewTask(Serializer):
    title = Text(limits.TITLE)
    owner = Text(150, optional=True, help_text="A teammate's username. A child takes its parent's by default.")
    parent = Text(optional=True)  # type: ignore[assignment]
    conversation = Text(optional=True)
    read_limit = serializers.IntegerField(required=False, min_value=0, max_value=1_000_000)


class NewMessage(Serializer):
    text = Text(limits.MESSAGE)


class Progress(Serializer):
    text = Text(limits.PROGRESS, allow_blank=True)


class ProgressReport(Progress):
    type = Word(["report_progress"])
    task = Text()


class OwnToolCall(Serializer):
    name = serializers.RegexField(r"^[\w.:/-]+( [\w.:/-]+){0,3}$", max_length=limits.NAME)
    status = serializers.RegexField(r"^[A-Za-z_-]+$", max_length=32, help_text="Such as running, done or failed.")


class Fetch(Serializer):
    url = Text(16_384)


class Finish(Serializer):
    status = Word(["done", "failed", "cancelled"])
    result = Text(limits.MESSAGE, optional=True, help_text="Becomes a message.")


class Locale(Text):
    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data).partition(".")[0]  # as in de_DE.UTF-8
        if not (tag := re.fullmatch(r"([a-z]{2,3})(?:[-_]([a-z]{4}))?(?:[-_]([a-z]{2}|[0-9]{3}))?", text.lower())):
            raise serializers.ValidationError("Give a language and its region, such as de-CH or pt-BR.")
        return "-".join(filter(None, [tag[1], (tag[2] or "").title(), (tag[3] or "").upper()]))


class TimeZone(Text):
    def to_internal_value(self, data: Any) -> str:
        if not (name := time_zones().get(super().to_internal_value(data).replace(" ", "_").lower())):
            raise serializers.ValidationError("Give a name from the time zone database, such as Europe/Berlin.")
        return name


@functools.cache
def time_zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


class Nested(Serializer):
    """An object within a body. It too refuses an unknown key, and takes null for a key that is left out."""

    def to_internal_value(self, data: Any) -> Json:
        if isinstance(data, dict):
            if unknown := [name for name in data if name not in self.fields]:
                known = f"Not known here. Known are: {', '.join(self.fields)}"
                raise serializers.ValidationError({name: [known] for name in unknown})
            data = {name: value for name, value in data.items() if value is not None}
        return dict(super().to_internal_value(data))


class Geolocation(Nested):
    latitude = Number(min_value=-90, max_value=90)
    longitude = Number(min_value=-180, max_value=180)


class SpaceOptions(Nested):
    locale = Locale(optional=True, help_text="Such as de-CH.")
    timezone = TimeZone(optional=True, help_text="Such as Europe/Zurich.")
    geolocation = Geolocation(required=False)
    permissions = serializers.ListField(
        child=Word(list(PERMISSIONS)), required=False, max_length=20, help_text="Granted to every site."
    )
    device = Word(DEVICES, required=False)
    proxy = Text(optional=True, help_text="The name of one that an admin has set up.")

    def validate_permissions(self, names: list[str]) -> list[str]:
        return sorted(set(names))

    def validate_proxy(self, name: str) -> str:
        return name.lower()


class NewSpace(Serializer):
    name = Name()
    task = Text(optional=True, help_text="Without one, a task is made for the space.")
    profile = Name(optional=True, help_text="A saved login to start from and save to. A new name makes one.")
    kind = Word(["browser", "desktop"], required=False, help_text="A desktop needs the desktop permission.")
    options = SpaceOptions(required=False, help_text="By default, those that the profile was signed in with.")


class Sign(Nested):
    url = Text(2000, optional=True, help_text="Part of the page's address, or a glob for all of it.")
    text = Text(500, optional=True, help_text="Text that the page shows, in any letter case.")

    def validate(self, sign: Json) -> Json:
        if not (given := {name: value for name, value in sign.items() if value}):
            raise serializers.ValidationError("Give a url, a text, or both.")
        return given


class Check(Serializer):
    url = Text(limits.VISITED_URL - 100, help_text="A page that needs the login.")
    signed_in = Sign(help_text="What that page shows only to somebody who is signed in.")
    every = Number(
        required=False,
        min_value=0,
        max_value=limits.LONGEST_CHECK_INTERVAL.total_seconds(),
        help_text="Repeat it after this many seconds, from now on. 0 stops that.",
    )


class Asking(Serializer):
    instruction = Text(limits.INSTRUCTION, optional=True, help_text="What the person should do.")
    assignee = Text(150, optional=True, help_text="A teammate's username.")
    timeout = Number(
        default=limits.DEFAULT_DEADLINE.total_seconds(),
        min_value=0.1,
        max_value=limits.LONGEST_DEADLINE.total_seconds(),
        help_text="Seconds until the question expires, if nobody is at the controls.",
    )


class HandOff(Asking):
    done_when = Sign(required=False, help_text="The hand-off ends by itself, a few seconds after the page shows this.")
    reason = Word(Question.Reason.values, default=Question.Reason.OTHER.value)
    sealed = serializers.BooleanField(
        default=False, help_text="The person works in a fresh browser, and you get only its login and address."
    )

    def validate(self, body: Json) -> Json:
        if body["sealed"] and "text" in body.get("done_when", {}):
            raise serializers.ValidationError({"done_when": "A sealed hand-off takes only a url."})
        return body


class AddressSign(Nested):
    url = Text(2000, help_text="Part of the page's address, or a glob for all of it.")


class SignIn(Asking):
    credential = Text(limits.NAME, optional=True, help_text="Its name. By default, the one for the page's origin.")
    done_when = AddressSign(required=False, help_text="Where the site goes once it is signed in.")


class NewQuestion(Asking):
    kind = Word([kind.value for kind in Question.TAKING_A_REPLY])
    instruction = Text(limits.INSTRUCTION, help_text="What you ask, in Markdown. Never ask for a password.")
    choices = serializers.ListField(child=Text(limits.CHOICE), required=False, max_length=limits.CHOICES)
    multiple = serializers.BooleanField(default=False, help_text="The person may choose several.")
    space = Text(optional=True, help_text="A space whose picture goes with the question.")

    def validate(self, body: Json) -> Json:
        choices = body.get("choices", [])
        if body["kind"] != Question.Kind.CHOICE and (choices or body["multiple"]):
            raise serializers.ValidationError({"choices": "Only the kind choice has choices."})
        if body["kind"] == Question.Kind.CHOICE and not choices:
            raise serializers.ValidationError({"choices": "List what the person may choose."})
        if len(set(map(selectors.folded, choices))) < len(choices):
            raise serializers.ValidationError({"choices": "Two of them read the same."})
        return body


class Reply(Serializer):
    value = serializers.JSONField(help_text="The choice, or a list of them; the text; or true or false.")
    comment = Text(limits.COMMENT, optional=True)


class NewGuestLink(Serializer):
    email = serializers.EmailField(required=False, allow_blank=True, max_length=254, help_text="It is sent there too.")


class Complete(Serializer):
    keep = serializers.BooleanField(default=False, help_text="Leave the page open for the person.")


class Step(Serializer):
    tool = Text()
    args = serializers.DictField(default=dict)

    def to_internal_value(self, data: Any) -> Json:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            raise serializers.ValidationError({name: ["A call has only tool and args."] for name in unknown})
        return super().to_internal_value(data)


class Calls(Serializer):
    calls = serializers.ListField(child=Step(), min_length=1, max_length=limits.BATCH_CALLS)
    changes = serializers.BooleanField(required=False, help_text="For each call that takes it, and does not say.")


class Batch(Calls):
    as_text = serializers.BooleanField(required=False, help_text="Add `text` to the answer, or to the failure.")
    max_bytes = serializers.IntegerField(required=False, min_value=1000, max_value=RESULT_BYTES, help_text="Of `text`.")


class Upload(Serializer):
    file = serializers.FileField()


class FileAsText(Serializer):
    name = Text(255)
    text = Text(limits.BODY_BYTES, optional=True, trim_whitespace=False)
    base64 = Text(limits.BODY_BYTES, optional=True)

    def validate_base64(self, text: str) -> bytes:
        try:
            return b64decode("".join(text.rpartition("base64,")[2].split()), validate=True)
        except ValueError:
            raise serializers.ValidationError("Not base64.") from None

    def validate(self, file: Json) -> Json:
        if ("text" in file) == ("base64" in file):
            raise serializers.ValidationError({"text": "Give either text or base64."})
        content = file["base64"] if "base64" in file else file["text"].encode(errors="replace")
        return {"content": ContentFile(content, file["name"])}


class Answer(Serializer):
    task_id = Text()
    question_id = Text()
    action = Word(["done", "cancel"])

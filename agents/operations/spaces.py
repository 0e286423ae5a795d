"""Spaces, their files, and passing their control to a person and back."""

from typing import Any

from django.core.files import File as Content
from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers

from agents.bodies import Complete, FileAsText, HandOff, NewSpace, Page, Upload, Wait
from agents.operations import for_models
from agents.operations.declaring import Mcp, get, page_of, post
from handover.models import Question, Space
from handover.serializers import ControlStateSerializer, FileJson, FileSerializer, QuestionSerializer, SpaceSerializer
from handover.transport.responses import attachment, uploaded_file
from handover.usecases.caller import AgentCaller
from handover.usecases.spaces import control, files, opening

OPENED = {200: SpaceSerializer, 201: SpaceSerializer}
OUTCOME = inline_serializer(
    "ControlOutcome",
    {
        "done": serializers.BooleanField(),
        "skipped": serializers.CharField(required=False, help_text="Why nothing was done: user-owned."),
        "question": QuestionSerializer(required=False),
    },
)

HAND_OFF = Mcp(
    "browser_handoff",
    "Ask a person to work in this space's live page. Use it for a CAPTCHA or a payment. For a login, call"
    " browser_sign_in first. It returns at once, with a link: show that to your user, then call wait_for_human. Until"
    " the person hands back, the space is locked. The lock is a stop, not an obstacle: do not retry, take over, or"
    " open another space to get around it.",
    then=for_models.handed_off,
)
BOX_HELP = Mcp(
    "request_box_help",
    "As browser_handoff, for work at this space's desktop.",
    needs="desktop",
    then=for_models.handed_off,
)
TAKE_OVER = Mcp(
    about="Withdraw your own request for help, when you no longer need it. Never use it to get past a person.",
    destroys=True,
)
UPLOAD = Mcp(
    about="Add a file to a space, for browser_file_upload. Give its content as text or as base64.",
    arguments=FileAsText,
)


class ControlSerializer(ControlStateSerializer):
    task_status = serializers.CharField()
    question = QuestionSerializer(allow_null=True, help_text="The latest one.")


async def box_help(caller: AgentCaller, space: Space, **body: Any) -> control.ControlOutcome:
    """Like hand-off, with a question of kind box_help."""
    return await control.hand_off(caller, space, kind=Question.Kind.BOX_HELP, **body)


async def upload_file(caller: AgentCaller, space: Space, content: Content) -> FileJson:
    """Give the space a file, for file_upload."""
    return await files.upload(caller.hosts, actor=caller.agent, space=space, content=content)


async def download_file(caller: AgentCaller, id: str) -> HttpResponseBase:
    """A file's bytes, as an attachment."""
    return attachment(await files.file_to_read(caller, id))


OPERATIONS = [
    get("spaces", opening.list_spaces, page_of(SpaceSerializer), Page, mcp=Mcp()),
    post("spaces", opening.open_space, OPENED, NewSpace, mcp=Mcp()),
    get("spaces/{space}", control.get_space, SpaceSerializer),
    post("spaces/{space}/hand-off", control.hand_off, OUTCOME, HandOff, commits=True, mcp=HAND_OFF),
    post("spaces/{space}/box-help", box_help, OUTCOME, HandOff, commits=True, mcp=BOX_HELP),
    post("spaces/{space}/take-over", control.take_over, OUTCOME, commits=True, mcp=TAKE_OVER),
    post("spaces/{space}/complete", control.complete_space, OUTCOME, Complete, commits=True, mcp=Mcp(destroys=True)),
    post("spaces/{space}/reopen", opening.reopen_space, OPENED, mcp=Mcp(uses_web=True)),
    get("spaces/{space}/control", control.wait_for_control, ControlSerializer, Wait, name="get_control"),
    get("spaces/{space}/files", files.list_files, page_of(FileSerializer), Page, tag="files", mcp=Mcp()),
    post(
        "spaces/{space}/files",
        upload_file,
        {201: FileSerializer},
        {"multipart/form-data": Upload},
        from_request=lambda request: {"content": uploaded_file(request._request)},
        tag="files",
        mcp=UPLOAD,
    ),
    get("files/{id}/content", download_file, {(200, "application/octet-stream"): OpenApiTypes.BINARY}),
]

"""A space's downloads and uploads."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from agents.api import bodies, paging
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from agents.api.spaces import SpaceEndpoint
from handover import selectors, shapes
from handover.actions import files, moves
from handover.hosting.keeper import keeper
from handover.models import Space
from handover.web.responses import attachment, json_response, uploaded_file


def require_no_person(space: Space) -> None:
    """A space's files are locked with it, and open again once it has ended."""
    if space.is_open:
        moves.require_agent_control(space)


class Files(SpaceEndpoint):
    @operation("list_files", page_of(shapes.FileSerializer), query=bodies.Page, tags=["files"])
    def get(self, request: Request, space: str) -> Answer:
        """A space's files, oldest first. They stay after it closes."""
        found = self.space(space)
        require_no_person(found)
        return paging.page(self, found.files.all(), shapes.file, newest_first=False)

    @operation("upload_file", {201: shapes.FileSerializer}, body={"multipart/form-data": bodies.Upload}, tags=["files"])
    def post(self, request: Request, space: str) -> Answer:
        """Give the space a file, for file_upload."""
        found = self.space(space)
        moves.require_agent_control(found)
        file = files.upload(actor=self.agent, space=found, content=uploaded_file(request._request))

        async def give() -> HttpResponse:
            await keeper.give(file)
            return json_response(shapes.file(file), 201)

        return give()


class FileContent(Endpoint):
    @operation("download_file", {(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, id: str) -> Answer:
        """A file's bytes, as an attachment."""
        file = selectors.one(selectors.agent_files(self.agent), id)
        require_no_person(file.space)
        return attachment(file)

"""A space's downloads and uploads."""

from django.http import HttpResponseBase
from drf_spectacular.types import OpenApiTypes
from rest_framework.request import Request

from agents import bodies
from agents.api.endpoint import Answer, Endpoint
from agents.api.schema import operation, page_of
from handover.serializers import FileSerializer
from handover.transport.requests import hosts_of
from handover.transport.responses import attachment, uploaded_file
from handover.usecases.spaces import files


class Files(Endpoint):
    @operation("list_files", page_of(FileSerializer), query=bodies.Page, tags=["files"])
    def get(self, request: Request, space: str) -> Answer:
        """A space's files, oldest first. They stay after it closes."""
        return self.reply_with_page(files.list_files(self.caller, self.space(space), **self.query(bodies.Page)))

    @operation("upload_file", {201: FileSerializer}, body={"multipart/form-data": bodies.Upload}, tags=["files"])
    def post(self, request: Request, space: str) -> Answer:
        """Give the space a file, for file_upload."""
        found, content = self.space(space), uploaded_file(request._request)
        return self.reply(files.upload(hosts_of(request), actor=self.caller.agent, space=found, content=content), 201)


class FileContent(Endpoint):
    @operation("download_file", {(200, "application/octet-stream"): OpenApiTypes.BINARY})
    async def get(self, request: Request, id: str) -> HttpResponseBase:
        """A file's bytes, as an attachment."""
        return attachment(await files.file_to_read(self.caller, id))

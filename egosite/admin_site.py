from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.template.response import TemplateResponse
from django.urls import path

from handover.version import VERSION


class Site(admin.AdminSite):
    """Django creates the admin site before the models are loaded, so its views are imported inside the methods."""

    site_header = site_title = "Handover admin"
    index_title = "Overview"
    index_template = "oversight/overview.html"

    def each_context(self, request: HttpRequest) -> dict[str, Any]:
        return super().each_context(request) | {"version": VERSION}

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        from handover.admin.oversight import views

        return super().index(request, views.overview(request))

    def get_urls(self) -> list[Any]:
        from handover.admin.oversight import views

        own = [
            path("control/", self.admin_view(views.control), name="control"),
            path("time/", self.admin_view(views.time_by_site), name="time"),
            path("timeline/<id>/", self.admin_view(views.timeline), name="timeline"),
        ]
        return own + super().get_urls()

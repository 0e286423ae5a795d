"""A list as agents get it, with the address of its next page."""

from urllib.parse import urlencode

from django.conf import settings
from django.utils.encoding import escape_uri_path

from handover.protocol.host import Json
from handover.usecases.paging import Page


def page_as_json(page: Page, path: str) -> Json:
    following = page.next_query and f"{settings.PUBLIC_URL}{escape_uri_path(path)}?{urlencode(page.next_query)}"
    return {"results": page.results, "next": following}

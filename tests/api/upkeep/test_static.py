"""Styles and scripts: kept by browsers for a release, and never past it."""

import re

import httpx
import pytest
from django.test import override_settings

from egosite import static

pytestmark = pytest.mark.no_browser


def test_only_the_current_version_may_be_kept(server):
    with httpx.Client(base_url=server.url) as client:
        address = re.search(r'"(/static/\w{12}/handover/css/base\.css)"', client.get("/accounts/login/").text)[1]
        current = client.get(address)
        assert "immutable" in current.headers["cache-control"]
        assert current.headers["x-content-type-options"] == "nosniff"
        for prefix in ("/static/0123456789ab", "/static"):
            other = client.get(f"{prefix}/handover/css/base.css")
            assert (other.text, other.headers["cache-control"]) == (current.text, "max-age=0, public")
        for path in ("nothing.css", "%2e%2e/errors.py", "%00", "%ff%f0%9f%98%80", "handover/"):
            assert client.get(f"/static/{path}").status_code == 404


def test_the_version_changes_with_any_file(tmp_path):
    versions = []
    with override_settings(STATICFILES_DIRS=[tmp_path]):
        for text in ("one", "two", "one"):
            (tmp_path / "module.js").write_text(text)
            versions.append(static.current_prefix.__wrapped__())
    assert versions[0] == versions[2] != versions[1]

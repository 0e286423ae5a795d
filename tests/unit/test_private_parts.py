"""Handover relies on parts of Daphne, Twisted and Playwright that their makers may change without notice.

pyproject.toml bounds their versions. When one of these fails after an upgrade, read the named code against the new
release, mend it if need be, and then change the value here.
"""

import ast
import hashlib
import importlib.metadata
import importlib.util
import tomllib
from pathlib import Path

import playwright
import pytest
from packaging.requirements import Requirement

from tests.support.servers.server import ROOT

# What the server overrides or imitates, and a digest of the source that it was written against.
SERVER = "egosite/serving/server.py and egosite/serving/request_bodies.py"
OVERRIDDEN = {
    "daphne.server:Server.run": "7f63dc160eb8",
    "daphne.server:Server.create_application": "e440a9663047",
    "daphne.server:Server.handle_reply": "2d3dceaa037c",
    "daphne.server:Server.protocol_disconnected": "7c0573618676",
    "daphne.server:Server.kill_all_applications": "e1553fe607cd",
    "daphne.http_protocol:WebRequest.process": "b22deb6530a5",
    "daphne.http_protocol:HTTPFactory.buildProtocol": "ee79354dea2b",
    "daphne.ws_protocol:WebSocketProtocol.handle_reply": "f0996c9d45b2",
    "daphne.ws_protocol:WebSocketProtocol.serverReject": "2092450457ad",
    "twisted.web.http:HTTPChannel.lineReceived": "5b8cd4398d69",
    "twisted.web.http:HTTPChannel.allHeadersReceived": "0a8dfaba39cb",
    "twisted.web.http:Request.gotLength": "0fa22c17856a",
}

# Text in Playwright's driver that shows a behaviour which the host depends on.
DRIVER = {
    "handover/host/playwright/relay.py puts its snapshot mask in the empty script that makes Playwright's own world": (
        "Page.addScriptToEvaluateOnNewDocument",
        "worldName:",
    ),
    "handover/host/playwright/relay.py stops a cancelled script by refusing this command": ("Runtime.callFunctionOn",),
    "handover/host/tools/context.py finds a ref with this selector engine": ("aria-ref",),
    "handover/host/tools/elements.js reads an element's ref from this property": ("._ariaRef",),
    "handover/host/tools/snapshots.py keeps a snapshot out of a stuck frame by renaming it": ('nodeName === "IFRAME"',),
}


@pytest.mark.parametrize("name", ["daphne", "playwright", "django-allauth"])
def test_the_version_is_bounded_and_the_next_minor_release_is_outside(name):
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    [allowed] = [each.specifier for each in listed if each.name == name]
    major, minor, *_ = map(int, (installed := importlib.metadata.version(name)).split("."))
    assert installed in allowed and f"{major}.{minor + 1}" not in allowed


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_what_the_server_overrides_has_not_changed(name):
    assert digest(name) == OVERRIDDEN[name], f"{name} has changed. Check that {SERVER} still fit it."


def digest(name):
    """The source is read from its file, because importing Daphne's server would install Twisted's reactor."""
    module, _, qualified = name.partition(":")
    package, *path = module.split(".")
    source = Path(importlib.util.find_spec(package).origin).parent.joinpath(*path).with_suffix(".py").read_text()
    node = ast.parse(source)
    for part in qualified.split("."):
        node = next((each for each in node.body if getattr(each, "name", "") == part), None)
        assert node, f"{name} is gone. Check {SERVER}."
    return hashlib.sha256(ast.get_source_segment(source, node).encode()).hexdigest()[:12]


def test_allauth_still_counts_failed_sign_ins_by_the_method_that_is_overridden():
    source = Path(importlib.util.find_spec("allauth").origin).with_name("account") / "adapter.py"
    assert "self._get_login_attempts_cache_key(" in source.read_text(), "Check handover/web/teams/allauth_adapters.py."


@pytest.mark.parametrize("reliance", DRIVER)
def test_playwrights_driver_still_does_what_the_host_relies_on(reliance):
    code = "".join(path.read_text() for path in Path(playwright.__file__).parent.glob("driver/package/lib/*.js"))
    assert [text for text in DRIVER[reliance] if text not in code] == [], f"Playwright has changed, and {reliance}."

"""Handover relies on parts of Daphne, Twisted and Playwright that their makers may change without notice.

pyproject.toml bounds their versions. When one of these fails after an upgrade, read the named code against the new
release, mend it if need be, and then change the value here.
"""

import ast
import hashlib
import importlib.metadata
import importlib.util
import re
import tomllib
from pathlib import Path

import playwright
import pytest
from packaging.requirements import Requirement

from handover.host.tools.snapshots import roles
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

# The lines of Playwright's driver that the host depends on, and the module of the driver that must have them.
INJECTED = "generated/injectedScriptSource.ts"
DRIVER = {
    "the relay puts its masks in the empty script that makes Playwright's own world": (
        "server/chromium/crPage.ts",
        'send("Page.addScriptToEvaluateOnNewDocument", { source: "", worldName: this._crPage.utilityWorldName })',
    ),
    "the relay stops a cancelled script by refusing this command": (
        "server/chromium/crExecutionContext.ts",
        "async callFunction(functionDeclaration, returnByValue, utilityScript, handles) { "
        'const { exceptionDetails, result: remoteObject } = await this._client.send("Runtime.callFunctionOn", {',
    ),
    "snapshots/roles.py keeps unseen text out of a name by replacing the function that is asked here": (
        INJECTED,
        'if (skipNotRenderedText && isTextNodeNotRendered(node)) return; tokens.push(node.textContent || "");',
    ),
    "snapshots/roles.py gets a name that is not cached from this function": (
        INJECTED,
        "function computeAccessibleNameComposite(element, includeHidden, collectElements) {",
    ),
}


@pytest.mark.parametrize("name", ["daphne", "playwright", "django-allauth", "imapclient"])
def test_the_version_is_bounded_and_the_next_minor_release_is_outside(name):
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])
    [allowed] = [each.specifier for each in listed if each.name == name]
    major, minor, *_ = map(int, (installed := importlib.metadata.version(name)).split("."))
    assert installed in allowed and f"{major}.{minor + 1}" not in allowed


@pytest.mark.parametrize("name", OVERRIDDEN)
def test_what_the_server_overrides_has_not_changed(name):
    digest = hashlib.sha256(source_of(name).encode()).hexdigest()[:12]
    assert digest == OVERRIDDEN[name], f"{name} has changed. Check that {SERVER} still fit it."


def source_of(name):
    """The source is read from its file, because importing Daphne's server would install Twisted's reactor."""
    module, _, qualified = name.partition(":")
    package, *path = module.split(".")
    source = Path(importlib.util.find_spec(package).origin).parent.joinpath(*path).with_suffix(".py").read_text()
    node = ast.parse(source)
    for part in qualified.split("."):
        node = next((each for each in node.body if getattr(each, "name", "") == part), None)
        assert node, f"{name} is gone."
    return ast.get_source_segment(source, node)


def test_allauth_still_counts_failed_sign_ins_by_the_method_that_is_overridden():
    source = source_of("allauth.account.adapter:DefaultAccountAdapter.pre_authenticate")
    assert "cache_key = self._get_login_attempts_cache_key(request, **credentials)" in source
    assert "key=cache_key" in source


def test_imapclient_still_connects_by_the_method_that_is_overridden():
    """Otherwise it would look a mailbox's name up by itself, outside the network rules."""
    assert "self._imap = self._create_IMAP4()" in source_of("imapclient.imapclient:IMAPClient.__init__")


@pytest.fixture(scope="module")
def driver_modules():
    """The driver is one bundle, with a comment before each module. The injected script is in it as a string."""
    bundle = Path(playwright.__file__).with_name("driver").joinpath("package/lib/coreBundle.js").read_text()
    _, *parts = re.split(r"^// packages/playwright-core/src/(\S+)$", bundle, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("reliance", DRIVER)
def test_playwrights_driver_still_does_what_the_host_relies_on(reliance, driver_modules):
    module, lines = DRIVER[reliance]
    found = " ".join(driver_modules[module].replace("\\n", " ").split()).count(lines)
    assert found == 1, f"Playwright has changed, and {reliance}."


def test_the_modules_that_snapshots_borrow_from_playwright_have_what_is_called_and_need_no_other(driver_modules):
    def functions_in(source):
        return set(re.findall(r"(?:^|\\n)function (\w+)\(", source, flags=re.MULTILINE))

    borrowed = functions_in(roles.script())
    others = functions_in(driver_modules[INJECTED]) - borrowed
    assert set(roles.LENT) <= borrowed and others
    assert not others & set(re.findall(r"(?<![.\w])(?<!function )(\w+)\(", roles.script()))

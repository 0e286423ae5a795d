"""The gateway between an agent's own CDP client and its space."""

import hashlib
import json
import time

import psutil
import pytest
from playwright.sync_api import Error
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.support.cast import ok, refused
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

FIELD = '<input id=secret type=password style="position:fixed;left:0;top:0;width:300px;height:50px">'


def closing_of(socket):
    with pytest.raises(ConnectionClosed) as closed:
        while True:
            socket.recv(15)
    return closed.value.rcvd.code


@pytest.fixture
def own_space(cast):
    return cast.open_space(agent=cast.add_agent("scripted", "script", "force"))


@pytest.mark.no_browser
def test_the_address_needs_the_script_permission_and_no_read_limit(cast, space):
    refused(space.post("cdp"), 403, "forbidden")
    agent = cast.add_agent("scripted", "script")
    bounded = agent.open_space(task=agent.task(read_limit=5)["id"])
    assert "read limit" in refused(bounded.post("cdp"), 403, "forbidden")["detail"]


def test_a_changed_address_is_refused(shared_space):
    url = ok(shared_space.post("cdp"))["url"]
    for wrong in (url[:-2], url.replace(shared_space.id, "spc_" + "0" * 20), url.partition("/cdp/")[0] + "/cdp/x"):
        with pytest.raises(InvalidStatus):
            connect(wrong, proxy=None)
    assert shared_space.agent.server.stores(url.rpartition(".")[2]) == []


@pytest.mark.parametrize("ending", ["token", "address", "permission", "space"])
def test_a_revocation_or_a_close_ends_the_socket(own_space, ending, clock):
    from agents import tokens

    row = own_space.agent.row
    with Cdp(own_space) as cdp:
        if ending == "token":
            tokens.revoke(actor=None, token=row.tokens.get())
        elif ending == "permission":
            row.permissions = []
            row.save(update_fields=["permissions"])
        else:
            ok(own_space.post("cdp/revoke" if ending == "address" else "complete"))
        if ending in ("token", "permission"):
            clock.advance(10)  # These were changed from this process, which cannot send the server a hint.
        assert closing_of(cdp.socket) == {"token": 4401, "address": 4401, "permission": 4403, "space": 4409}[ending]
    with pytest.raises(InvalidStatus):
        connect(cdp.url, proxy=None)
    row.tokens.update(revoked_at=None)


def test_what_reaches_the_host_or_goes_around_the_gateway_is_refused(runtime, used_space, tmp_path):
    (marker := tmp_path / "marker.txt").write_text("of the server")
    with Cdp(used_space) as cdp:
        cdp.value("document.body.innerHTML = '<input type=file>'")
        field = cdp.page("Runtime.evaluate", expression="document.querySelector('input')")["result"]["objectId"]
        in_page = {
            "Page.navigate": [
                {"url": url} for url in (marker.as_uri(), " file:///", "chrome://settings", "view-source:x")
            ],
            "Network.loadNetworkResource": [{"url": marker.as_uri(), "frameId": cdp.target, "options": {}}],
            "DOM.setFileInputFiles": [{"files": [str(marker)], "objectId": field}],
            "Input.dispatchDragEvent": [{"type": "drop", "x": 1, "y": 1, "data": {"files": [str(marker)]}}],
            "Input.setIgnoreInputEvents": [{"ignore": True}],
            "Security.setIgnoreCertificateErrors": [{"ignore": True}],
            "HeapProfiler.takeHeapSnapshot": [{}],
        }
        at_root = {
            "Target.createTarget": [{"url": marker.as_uri()}, {"url": "about:blank", "hidden": True}],
            "Target.createBrowserContext": [{"proxyServer": "direct://"}],
            "Target.attachToTarget": [{"targetId": cdp.target}],
            "Target.sendMessageToTarget": [{"targetId": cdp.target, "message": "{}"}],
            "Target.exposeDevToolsProtocol": [{"targetId": cdp.target}],
            **{
                name: [{}]
                for name in ("Browser.crash", "Tracing.start", "SystemInfo.getInfo", "Extensions.loadUnpacked")
            },
        }
        for session, cases in ((cdp.session, in_page), (None, at_root)):
            for method, tries in cases.items():
                for params in tries:
                    code = cdp.refusal(method, session, **params).partition(":")[0]
                    assert code in ("forbidden", "address_blocked", "invalid"), method
        assert cdp.refusal("Page.enable", "0" * 32).startswith("not_found")
        assert cdp.value("location.href") == "about:blank"
        assert all(not target["url"].startswith("chrome") for target in cdp.call("Target.getTargets")["targetInfos"])


@pytest.mark.parametrize(
    "text", ["{", "[]", '{"id": "1", "method": "Page.enable"}', '{"id": 1, "method": "x", "params": 3}']
)
def test_a_malformed_command_closes_only_its_socket(shared_space, text):
    with Cdp(shared_space) as cdp:
        cdp.socket.send(text)
        assert closing_of(cdp.socket) == 4400
    assert shared_space.value("1 + 1") == 2


def test_during_a_hold_commands_fail_and_nothing_is_heard(runtime, used_space, site):
    script = "secret.oninput = () => { console.log(secret.value); fetch('/seen?' + secret.value) }; onmouseup = () => tell('up')"
    used_space.visit(site.page(f"{FIELD}<script>{script}</script>"))
    with Cdp(used_space) as cdp:
        for domain in ("Page", "Runtime", "Network", "Log", "Debugger"):
            cdp.page(f"{domain}.enable")
        cdp.page("Fetch.enable", patterns=[{"urlPattern": "*seen*"}])
        cdp.page("Input.dispatchMouseEvent", type="mousePressed", x=500, y=500, button="left", clickCount=1)
        waiting = "new Promise((done) => secret.addEventListener('input', () => done(secret.value)))"
        in_flight = cdp.start("Runtime.evaluate", cdp.session, expression=waiting, awaitPromise=True)
        cdp.value("0")
        question = used_space.hand_off(reason="auth")
        assert cdp.reply(in_flight)["error"]["message"].startswith("user_in_control")
        site.expect("up")
        refused(used_space.post("cdp"), 423, "user_in_control")

        cdp.messages.clear()
        with Remote(used_space.cast.owner, used_space, paints=False) as person:
            person.click(20, 20)
            person.type("hunter2-hunter2")
        eventually(lambda: site.requests_to("/seen?hunter2-hunter2"))  # The client's interception held nothing up.
        assert cdp.refusal("Runtime.evaluate", cdp.session, expression="tell('late')").startswith("user_in_control")
        assert "Chrome" in cdp.call("Browser.getVersion")["product"]
        assert [message for message in cdp.messages if "method" in message] == []

        ok(used_space.cast.owner.answer(question))
        assert cdp.value("secret.value") == "[hidden]"
        cdp.value("void fetch('/seen?again')")
        assert cdp.event("Fetch.requestPaused")["request"]["url"].endswith("again")
        assert "hunter" not in json.dumps(cdp.messages)
        assert site.heard("late") == []


def test_a_client_that_connects_during_a_hold_is_held_too(used_space):
    url = ok(used_space.post("cdp"))["url"]
    question = used_space.hand_off()
    with connect(url, proxy=None) as socket:

        def targets():
            socket.send(json.dumps({"id": 1, "method": "Target.getTargets"}))
            return json.loads(socket.recv(15))

        assert "error" in targets()
        ok(used_space.cast.owner.answer(question))
        assert "result" in targets()


@pytest.mark.parametrize("ending", ["done", "expired", "cancelled"])
def test_a_script_hands_off_over_cdp_alone(own_space, ending, clock):
    with Cdp(own_space) as cdp:
        assert cdp.page("Cloudflare.getHandoffState") == {"active": False}
        assert cdp.page("Cloudflare.getLiveView", mode="tab")["devtoolsFrontendUrl"] == own_space.url
        assert "timeout" in cdp.refusal("Cloudflare.handoff", cdp.session, timeout="soon")
        begun = cdp.page("Cloudflare.handoff", instructions="Sign in", timeout=500 if ending == "expired" else 600_000)
        if ending != "expired":
            question = own_space.control()["question"]
            assert (question["id"], question["instruction"]) == (begun["handoffId"], "Sign in")
            assert own_space.hand_off()["id"] == question["id"] == cdp.page("Cloudflare.getHandoffState")["handoffId"]
            assert "Only a person" in cdp.refusal("Cloudflare.handoffComplete", cdp.session, success=True)
            ok(own_space.cast.owner.answer(question, "done" if ending == "done" else "cancel"))
        expected = {
            "targetId": cdp.target,
            "handoffId": begun["handoffId"],
            "success": ending == "done",
            "reason": ending,
        }
        assert cdp.event("Cloudflare.handoffComplete") == expected
        if ending != "cancelled":
            assert cdp.value("1 + 1") == 2


def test_a_clients_pages_downloads_and_visits_are_the_spaces(runtime, used_space, site, playwright):
    from handover.models import AuditEntry

    report = site.serve(b"a,b", Content_Disposition="attachment; filename=report.csv")
    url = site.page(f"<body style='background:rgb(9,99,9)'><a href={report}>Report</a><input type=file>")
    browser = playwright.chromium.connect_over_cdp(ok(used_space.post("cdp"))["url"])
    page = browser.new_page()
    with pytest.raises(Error, match="second space"):
        browser.new_context()
    page.goto(f"{url}?token=abc")
    with Remote(used_space.cast.teammate, used_space) as watcher:
        watcher.until_colour(600, 400, (9, 99, 9))
    with page.expect_download() as download:
        page.get_by_text("Report").click()
    assert download.value.suggested_filename == "report.csv"
    eventually(lambda: hashlib.sha256(b"a,b").hexdigest() in [file["sha256"] for file in used_space.files()])
    page.set_input_files("input", {"name": "large.bin", "mimeType": "text/plain", "buffer": bytes(3_000_000)})
    assert page.evaluate("document.querySelector('input').files[0].size") == 3_000_000
    assert AuditEntry.objects.filter(space=used_space.id, action="page.visited", detail__url=url, agent__isnull=False)
    browser.close()
    assert used_space.tool("snapshot")["url"].startswith(url)


def test_a_popup_that_stays_open_reaches_the_client_after_the_hold(runtime, used_space, site, playwright):
    popup = site.page("<h1>The popup</h1>", site.other)
    browser = playwright.chromium.connect_over_cdp(ok(used_space.post("cdp"))["url"])
    context = browser.contexts[0]
    page = context.pages[0]
    page.goto(site.page(f"""<button style="position:fixed;inset:0" onclick="window.open('{popup}')">Open</button>"""))
    question = used_space.hand_off()
    with pytest.raises(Error):
        page.evaluate("tell('late')")
    with Remote(used_space.cast.owner, used_space, paints=False) as person:
        person.click(20, 20)
        site.loaded(popup)
    with context.expect_page() as opened:
        ok(used_space.cast.owner.answer(question))
    assert opened.value.get_by_role("heading").inner_text() == "The popup"
    assert page.get_by_role("button").inner_text() == "Open"
    assert site.heard("late") == []
    browser.close()


def test_a_client_that_stops_reading_is_dropped_and_does_not_grow_the_server(used_space):
    processes = [psutil.Process(used_space.agent.server.process.pid), used_space.agent.server.host]
    before = peak = sum(each.memory_info().rss for each in processes)
    with Cdp(used_space, max_queue=1) as cdp:
        cdp.page("Runtime.enable")
        cdp.page("Runtime.addBinding", name="flood")
        flood = "(async () => { for (let n = 0; n < 250; n++) { flood('x'.repeat(1e6)); await new Promise(setTimeout) } self.sent = true })()"
        cdp.start("Runtime.evaluate", cdp.session, expression=flood)
        while not used_space.value("self.sent"):
            peak = max(peak, sum(each.memory_info().rss for each in processes))
            time.sleep(0.1)
        assert closing_of(cdp.socket) == 4413
    assert peak - before < 130e6

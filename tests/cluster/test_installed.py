"""The packages, installed outside the checkout by scripts/package, and run by a user who is not root."""

import os
import re
import shutil
import ssl
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest
from playwright.sync_api import expect

from tests.support.clients.programs import started
from tests.support.servers.engines import NOT_ROOT, Nginx, folder_for_anyone
from tests.support.servers.server import ROOT, Server, free_port, read_each
from tests.support.sites.portal import PASSWORD, Portal
from tests.support.waiting import eventually


def installed(name):
    assert "TEST_PACKAGES" in os.environ, "Run scripts/package FOLDER, and set TEST_PACKAGES to that folder."
    return Path(os.environ["TEST_PACKAGES"]) / name / "bin"


@pytest.fixture
def install():
    home, servers = folder_for_anyone(), []
    own = {"HOME": str(home), "HANDOVER_DATA_DIR": str(home / "data"), "DATABASE_URL": "", "HANDOVER_RUNTIME": "box"}

    def serve(name, **settings):
        options = NOT_ROOT | {"cwd": home}
        servers.append(server := Server(program=[installed(name) / "handover"], options=options, **own | settings))
        return server

    yield serve
    for server in servers:
        assert server.stop() == 0 and "Traceback" not in server.log, server.log
    shutil.rmtree(home)


def become_the_first_admin(desk, server):
    desk.page.goto(re.search(r"first admin: (\S+)", server.log)[1])
    desk.page.get_by_label("Username").fill("admin")
    desk.page.get_by_label("Password").fill("correct horse")
    desk.button("Create admin").click()


@pytest.mark.parametrize("name", ["server-wheel", "server-git"])
def test_an_installed_server_runs_the_demo_with_chromiums_sandbox_on(install, desk_of, name):
    server, desk = install(name), desk_of()
    become_the_first_admin(desk, server)
    desk.button("Run the demo").click()
    desk.ready("claims")
    desk.sees(700, 10, (20, 83, 45))
    desk.button("Done").click()
    expect(desk.viewer).to_contain_text("still shows its sign-in page")
    assert server.browsers() and 0 not in read_each(lambda each: each.uids().real, server.descendants()).values()
    assert not [browser for browser in server.browsers() if "--no-sandbox" in " ".join(browser.cmdline())]


@pytest.mark.parametrize("name", ["client-wheel", "client-git"])
def test_the_client_installs_without_django_and_beside_openai_agents(name, tmp_path):
    check = "import handover_client, importlib.util as u; print([n for n in ('django', 'agents') if u.find_spec(n)])"
    if name == "client-wheel":
        check += "; from agents import Runner"
    found = subprocess.check_output([installed(name) / "python", "-c", check], cwd=tmp_path, text=True)
    assert found.strip() == {"client-wheel": "['agents']", "client-git": "[]"}[name]


def test_a_script_and_an_mcp_client_hand_off_behind_tls(install, desk_of, site):
    port = free_port()
    server = install(
        "server-wheel",
        HANDOVER_PUBLIC_URL=f"https://localhost:{port}",
        HANDOVER_ALLOW_PRIVATE=site.allow_private,
        port=free_port(),
    )
    with Nginx(port, [server.port], idle="14s") as proxy:
        desk = desk_of(ignore_https_errors=True)
        page = desk.page
        become_the_first_admin(desk, server)
        page.get_by_role("link", name="add it").click()
        page.get_by_label("Name").fill("scout")
        page.get_by_label("Script").check()
        page.get_by_label("Desktop").check()
        desk.button("Add agent").click()
        expect(page.locator("main")).to_contain_text("HANDOVER_TOKEN")
        shell = dict(re.findall(r"export (\w+)=(\S+)", page.locator("main").inner_text()))
        agent = SimpleNamespace(token=shell["HANDOVER_TOKEN"], server=SimpleNamespace(url=shell["HANDOVER_URL"]))
        assert agent.server.url == proxy.url
        trust = {"SSL_CERT_FILE": proxy.ca_file, "NODE_EXTRA_CA_CERTS": proxy.ca_file, "PYTHONPATH": ""}
        api = httpx.Client(
            base_url=f"{proxy.url}/api/v1",
            headers={"Authorization": f"Bearer {agent.token}"},
            verify=ssl.create_default_context(cafile=proxy.ca_file),
            timeout=60,
        )

        def sign_in(portal, *, is_new_site, quiet_seconds=0):
            page.goto(proxy.url)
            desk.button("Claim").click(timeout=60_000)
            desk.ready()
            # A CDP client has been in this space, so by default the page is loaded again in a sealed browser.
            expect(desk.viewer.locator(".seal")).to_be_visible()
            eventually(lambda: site.heard("ready").count(portal.url) >= 2)
            time.sleep(quiet_seconds)
            desk.click(100, 120)
            if is_new_site:
                desk.button("Trust this site").click()
            desk.keyboard.type(f"{PASSWORD}\n")
            desk.button("OK").click()
            eventually(lambda: site.requests_to(portal.login) or desk.click(100, 300) or time.sleep(0.3))
            eventually(lambda: portal.signed_in)
            desk.done()

        python, portal = installed("client-wheel") / "python", Portal(site)
        with started(agent, python, ROOT / "examples/with_playwright.py", portal.url, **trust) as script:
            sign_in(portal, is_new_site=True, quiet_seconds=16)  # Longer than the proxy lets a connection be idle.
            assert "INV-2" in script.result()

        # Somebody takes control unasked, corrects the page, and hands back.
        api.post(
            "/spaces/portal/tools/navigate",
            json={"url": site.page("<input id=f value=wrong style='position:fixed;inset:0'>")},
        )
        desk.button("Take control").click()
        desk.ready()
        assert api.post("/spaces/portal/tools/snapshot").status_code == 423
        desk.click(20, 10, click_count=3)
        desk.keyboard.type("right")
        desk.done()
        assert "right" in api.post("/spaces/portal/tools/snapshot").json()["snapshot"]

        portal = Portal(site)
        with started(agent, sys.executable, ROOT / "examples/with_mcp.py", portal.url, **trust) as model:
            sign_in(portal, is_new_site=False)
            assert "Show all" in (output := model.result()) and f"Sign in at {proxy.url}/" in output

        api.post("/spaces", json={"name": "desk", "kind": "desktop"})
        assert api.post("/spaces/desk/tools/exec", json={"command": "id -u"}).json()["stdout"] not in ("", "0\n")

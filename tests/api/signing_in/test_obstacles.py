"""Whoever hears that a sign-in needs a person also hears why."""

import json

import handover_client as hc
import pytest

from tests.agents.test_command import Shell
from tests.api.notices.test_notifications import add_webhook
from tests.support.cast import ok
from tests.support.clients.mcp import connected
from tests.support.servers.fake_host import RIGHT, WRONG
from tests.support.sites.push import Device
from tests.support.waiting import eventually

pytestmark = pytest.mark.no_browser
PORTAL = "https://portal.example"
REFUSED = "The stored credential “portal” was not enough. The site did not accept the password."


@pytest.mark.both_databases
def test_people_are_told_why_in_every_place(cast, space, site, mailbox):
    phone, address = Device(site, cast.owner), cast.owner.with_email().email
    add_webhook(cast.admin, standard := site.serve(""))
    add_webhook(cast.admin, slack := site.serve("ok"), "slack")
    cast.add_credential(PORTAL, password=WRONG)
    assert space.sign_in(credential="portal")["obstacle"] == REFUSED
    for path in ("/", "/spaces", f"/conversations/{space.conversation}"):
        assert REFUSED in cast.owner.page(path).text, path
    assert REFUSED in mailbox.next_to(address).get_content() and REFUSED in eventually(phone.notices)[0]["body"]
    event, message = (
        json.loads(eventually(lambda url=url: site.requests_to(url))[0].body) for url in (standard, slack)
    )
    assert event["data"]["question"]["obstacle"] == REFUSED == message["blocks"][1]["text"]["text"]


def test_an_agent_is_told_why_in_every_way(cast, agent, space, tmp_path):
    cast.add_credential(PORTAL, password=WRONG)
    with connected(agent) as model:
        assert (asked := model.call("browser_sign_in", space=space.id, credential="portal"))["obstacle"] == REFUSED
    assert f"obstacle: {REFUSED}" in Shell(agent, tmp_path)("wait --timeout 0", code=3)
    with hc.Client(agent.server.url, agent.token) as client:
        again = client.spaces.get(space.id).sign_in("portal")
        assert (again.id, again.obstacle) == (asked["question"]["id"], REFUSED)
        ok(space.post("take-over"))
        with pytest.raises(hc.HandOffWithdrawnError, match="did not accept the password"):
            again.wait()


def test_there_is_a_reason_just_when_a_sign_in_needs_somebody(cast):
    cast.add_credential(PORTAL, password=RIGHT)
    assert cast.open_space("stored").sign_in(credential="portal")["obstacle"] == ""
    assert cast.open_space("asked").hand_off()["obstacle"] == ""
    assert "no credential was named" in cast.open_space("blank").sign_in()["obstacle"]

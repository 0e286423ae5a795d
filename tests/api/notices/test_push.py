"""Web push, to a push service on loopback."""

import base64

import pytest

from tests.support.cast import ok
from tests.support.servers.server import handover
from tests.support.sites.push import Device
from tests.support.waiting import becomes, eventually

pytestmark = [pytest.mark.no_browser, pytest.mark.both_databases]


def shows(device, *expected):
    """Whether each push so far showed the question or withdrew it."""
    becomes(lambda: [not notice.get("withdrawn") for notice in device.notices()], list(expected))


def test_a_question_reaches_the_device_and_goes_when_somebody_takes_it(cast, space, site):
    cast.admin.submit("/network", allow="example.com")
    phone, others = Device(site, cast.owner), Device(site, cast.teammate)
    question = space.hand_off(instruction="🔑" * 2000)
    [notice] = eventually(phone.notices)
    assert notice == {"tag": question["id"], "url": question["url"], "title": "agent needs you", "body": "🔑" * 200}
    ok(cast.admin.claim(question))
    shows(phone, True, False)
    ok(cast.admin.press(space, "release"), 204)
    shows(phone, True, False, True)
    ok(cast.admin.submit(f"/questions/{question['id']}/reassign", to=cast.teammate.name), 204)
    shows(phone, True, False, True, False)
    shows(others, True)
    ok(space.post("take-over"))
    shows(others, True, False)
    assert {notice["tag"] for notice in phone.notices()} == {question["id"]} and len(phone.notices()) == 4


def test_a_subscription_is_stored_encrypted_and_outlives_the_key(cast, space, site):
    phone = Device(site, cast.teammate)
    ok(cast.owner.submit("/push", endpoint=phone.endpoint, **phone.keys), 204)  # The browser has changed hands.
    assert not cast.teammate.row.push_devices.exists()
    secret = base64.urlsafe_b64decode(phone.keys["auth"] + "==")
    [row] = cast.owner.row.push_devices.values_list()
    assert not [value for value in row if isinstance(value, bytes | memoryview) and secret in bytes(value)]
    assert cast.server.stores(phone.endpoint) == cast.server.stores(phone.keys["auth"]) == []
    assert handover("rotatekey").returncode == 0
    space.hand_off()
    shows(phone, True)


def test_an_abandoned_take_over_reaches_the_team_and_has_a_deadline(cast, space, site):
    phone = Device(site, cast.teammate)
    ok(cast.owner.press(space, "take-control"), 204)
    ok(cast.owner.press(space, "release"), 204)
    shows(phone, True)
    question = space.control()["question"]
    assert question["for_team"] and question["expires_at"]
    assert "Taken over, and then left" in cast.teammate.page("/").text


def test_a_device_is_forgotten_when_it_is_gone_or_signs_out(cast, agent, site):
    Device(site, cast.owner, status=410)
    agent.open_space().hand_off()
    becomes(cast.owner.row.push_devices.count, 0)
    Device(site, cast.teammate)
    cast.teammate.submit("/accounts/logout/")
    assert not cast.teammate.row.push_devices.exists()


def test_a_bad_subscription_is_refused_and_an_unlisted_address_is_not_called(cast, space, site):
    keys = Device(site, cast.teammate).keys
    for fault in ({"p256dh": "AAAA"}, {"auth": "AAAA"}, {"endpoint": "file:///etc/passwd"}):
        assert cast.owner.submit("/push", **{"endpoint": site.secure, **keys} | fault).status_code == 400
    ok(cast.owner.submit("/push", endpoint=(closed := site.serve("", site.unlisted)), **keys), 204)
    space.hand_off()
    eventually(cast.team.deliveries.exclude(error="").exists)
    assert site.requests_to(closed) == []

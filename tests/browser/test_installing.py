"""The installable app, and its service worker."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.sites.push import Device
from tests.support.waiting import becomes, eventually

pytestmark = pytest.mark.no_browser


def test_a_push_shows_as_a_notification_until_it_is_withdrawn(cast, space, site, server, desk_of):
    device, desk = Device(site, cast.owner), desk_of(cast.owner, permissions=["notifications"])
    cast.owner.submit("/push/remove")
    # Subscribing is the one step that would leave this machine, for the push service of Chromium's makers.
    subscription = json.dumps({"endpoint": device.endpoint, "keys": device.keys})
    desk.page.add_init_script(
        f"PushManager.prototype.subscribe = async () => ({{...{subscription}, toJSON() {{ return this }}}})"
    )
    workers = []
    desk.cdp.on("ServiceWorker.workerRegistrationUpdated", lambda event: workers.extend(event["registrations"]))
    desk.cdp.send("ServiceWorker.enable")
    desk.page.goto(f"{server.url}/settings")
    desk.button("Notify this device").click()
    expect(desk.button("Stop notifying this device")).to_be_visible()
    assert {error["errorId"] for error in desk.cdp.send("Page.getInstallabilityErrors")["installabilityErrors"]} <= {
        "in-incognito"
    }

    def deliver(number):
        notice = eventually(lambda: device.notices()[number:])[0]
        push = {"origin": server.url, "registrationId": workers[0]["registrationId"], "data": json.dumps(notice)}
        desk.cdp.send("ServiceWorker.deliverPushMessage", push)

    shown = "async () => (await (await navigator.serviceWorker.ready).getNotifications()).map((each) => [each.title, each.data])"
    question = space.hand_off()
    deliver(0)
    becomes(lambda: desk.page.evaluate(shown), [["agent needs you", question["url"]]])
    cast.admin.claim(question)
    deliver(1)
    becomes(lambda: desk.page.evaluate(shown), [])
    desk.button("Stop notifying this device").click()
    expect(desk.button("Notify this device")).to_be_visible()
    assert not cast.owner.row.push_devices.exists()

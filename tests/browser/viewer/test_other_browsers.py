"""The hand-off, for a person who does not use Chromium."""

import pytest

from tests.support.clients.other_browsers import CONTROL, Firefox, WebKit
from tests.support.waiting import becomes

PIXEL = "[...document.querySelector('canvas').getContext('2d').getImageData(900, 500, 1, 1).data]"
TYPE_AREA = "style='display:block;width:640px;height:144px'"


@pytest.mark.parametrize("kind", [Firefox, WebKit])
def test_picture_typing_paste_and_done(kind, used_space, site, server, tmp_path):
    space, person = used_space, kind(tmp_path, site.unlisted.removeprefix("http://"))
    space.visit(site.page(f"<body style=margin:0;background:red><input id=f {TYPE_AREA}>"))
    with person.cleanup:
        person.open()
        person.go(f"{server.url}/healthz")
        person.value(f"document.cookie = 'sessionid={space.cast.owner.cookies['sessionid']}'")
        person.go(space.url)
        person.click(".composer textarea")
        person.type("914")
        person.type("ax", holding=CONTROL)

        question = space.hand_off()
        becomes(lambda: person.value("document.querySelector('.viewer:has(.request)')?.dataset.input"), "claims")
        becomes(lambda: person.value(PIXEL), [255, 0, 0, 255])
        person.click("canvas", 0.2, 0.1)
        person.type("code ")
        person.type("v", holding=CONTROL)
        site.expect("f", "code 914")
        if kind is Firefox:  # WebKit asks in a menu of its own, which its driver cannot reach.
            person.click("[data-paste]")
            site.expect("f", "code 914914")
        assert (
            person.value("getComputedStyle(document.querySelector('[data-answer=done]')).backgroundColor")
            == "rgb(79, 70, 229)"
        )
        person.click("[data-answer=done]")
        assert space.agent.get(f"/questions/{question['id']}", wait=15).json()["status"] == "done"

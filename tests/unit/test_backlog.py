"""What a CDP client is told of a hold."""

from handover.host.cdp_gateway.backlog import Backlog


def told(*events):
    backlog = Backlog()
    for method, params, session in events:
        backlog.add({"method": method, "params": params, "sessionId": session})
    return [(event["method"], event["params"]) for event in backlog.events()]


def navigated(url):
    return "Page.frameNavigated", {"frame": {"id": "top", "url": url}}, "page"


def test_only_the_address_that_is_showing_stays_whole():
    events = told(navigated("https://id.example/cb?code=1"), navigated("https://shop.example/cart?item=2"))
    assert [params["frame"]["url"] for _, params in events] == [
        "https://id.example/",
        "https://shop.example/cart?item=2",
    ]


def test_a_popup_or_a_dialog_that_came_and_went_is_left_out():
    popup = {"targetId": "popup", "url": "https://id.example/?state=1", "title": ""}
    assert not told(
        ("Target.targetCreated", {"targetInfo": popup}, "root"),
        ("Target.attachedToTarget", {"sessionId": "new", "targetInfo": popup}, "root"),
        ("Page.loadEventFired", {}, "new"),
        ("Page.javascriptDialogOpening", {"message": "Your code?"}, "page"),
        ("Page.javascriptDialogClosed", {"userInput": "123456"}, "page"),
        ("Target.detachedFromTarget", {"sessionId": "new", "targetId": "popup"}, "root"),
        ("Target.targetDestroyed", {"targetId": "popup"}, "root"),
    )


def test_the_answer_to_a_dialog_that_was_already_open_is_blanked():
    assert told(("Page.javascriptDialogClosed", {"userInput": "123456"}, "page"))[0][1] == {"userInput": ""}

"""What the agent had already sent to a busy page lands before the person drives, or never."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.cast import ok
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.sites.busy_page import ACTIONS, FIELD, BusyPage, send_and_hand_off
from tests.support.waiting import eventually


def claim_and_see_the_wait(space, pool, person, question):
    claim = pool.submit(space.cast.owner.claim, question)
    person.until("page", lambda page: page.get("waiting"))
    assert not claim.done()
    return claim


@pytest.mark.parametrize("tool", ACTIONS)
def test_the_person_waits_until_a_tools_action_has_landed(runtime, used_space, site, tool):
    space = used_space
    with ThreadPoolExecutor() as pool, Remote(space.cast.owner, space) as person, BusyPage(space, site) as page:
        claim = claim_and_see_the_wait(space, pool, person, send_and_hand_off(space, pool, tool))
        page.go_on.set()
        ok(claim.result())
        person.until("page", lambda page: not page["waiting"])
        person.type("person")
    site.expect("f", "Aperson")


@pytest.mark.parametrize("leaves", [False, True], ids=["connected", "gone"])
def test_the_person_waits_for_a_cdp_clients_script_too(used_space, site, leaves):
    space = used_space
    with ThreadPoolExecutor() as pool, Remote(space.cast.owner, space) as person:
        page = BusyPage(space, site)
        with Cdp(space) as cdp, page:
            cdp.start("Runtime.evaluate", cdp.session, expression="f.value += 'A'")
            cdp.call("Browser.getVersion")
            if leaves:
                cdp.socket.close()
            claim = claim_and_see_the_wait(space, pool, person, space.hand_off())
            page.go_on.set()
            ok(claim.result())
            person.until("state", lambda state: state["input"] == "yes")
            person.type("person")
    assert eventually(lambda: (typed := site.last("f") or "").endswith("person") and typed) in ("Aperson", "person")


def test_a_first_script_on_a_busy_page_is_dropped(used_space, site):
    """Playwright needs two commands for it, and the second is refused."""
    space = used_space
    page = BusyPage(space, site, focus=False)
    with ThreadPoolExecutor() as pool, Remote(space.cast.owner, space) as person, page:
        claim = claim_and_see_the_wait(space, pool, person, question := send_and_hand_off(space, pool, "evaluate"))
        page.go_on.set()
        ok(claim.result())
    ok(space.cast.owner.answer(question))
    assert space.value("f.value") == ""


def test_an_endless_loop_is_stopped_and_the_person_is_told(runtime, used_space, site, clock):
    space = used_space
    with ThreadPoolExecutor() as pool, Remote(space.cast.owner, space) as person:
        with BusyPage(space, site, then="for (;;);") as page:
            page.go_on.set()
            claim = claim_and_see_the_wait(space, pool, person, send_and_hand_off(space, pool, "press_key"))
        clock.advance(5)
        assert "was stopped" in person.until("notice")["text"]
        ok(claim.result())
        person.type("person")
    site.expect("f", "Aperson")


def test_a_page_that_cannot_be_stopped_is_opened_again(runtime, cast, site, clock):
    space = cast.open_space(agent=cast.add_agent("scripted", "script"))
    with ThreadPoolExecutor() as pool, Remote(space.cast.owner, space) as person, BusyPage(space, site) as page:
        claim = claim_and_see_the_wait(space, pool, person, question := send_and_hand_off(space, pool, "press_key"))
        site.routes[page.url.removeprefix(site.origin)] = site.routes[site.page(FIELD).removeprefix(site.origin)]
        site.forget()
        clock.advance(5)
        assert "opened again" in person.until("notice")["text"]
        ok(claim.result())
        site.loaded(page.url)
        person.type("person")
        site.expect("f", "person")
    ok(space.cast.owner.answer(question))
    assert [tab["url"] for tab in space.tool("tabs")["tabs"]] == [page.url]


def test_a_form_that_is_still_being_sent_is_neither_waited_for_nor_cut_off(used_space, site):
    space, answer = used_space, threading.Event()
    slow = site.route(lambda request: (answer.wait(60), request.respond("<title>Paid</title>")))
    space.visit(site.page(f"<form method=post action={slow}><button>Pay</button></form>"))
    with ThreadPoolExecutor() as pool:
        pool.submit(space.post, "tools/click", target="button", timeout=50)
        eventually(lambda: site.requests_to(slow))
        ok(space.cast.owner.claim(question := space.hand_off()))
    answer.set()
    ok(space.cast.owner.answer(question))
    eventually(lambda: space.tool("tabs")["title"] == "Paid")

"""handover-worker, against a provider on loopback with scripted replies."""

import json
import threading

import pytest

from tests.support.cast import Space, ok
from tests.support.clients.programs import started
from tests.support.clients.worker import WORKER, said, working
from tests.support.sites.bank import Bank
from tests.support.sites.portal import PASSWORD, Portal, come_and_help
from tests.support.sites.provider import THOUGHT, Provider, Use
from tests.support.sites.sign_ins import SignInSite
from tests.support.waiting import eventually


@pytest.mark.parametrize("model", ["anthropic:scripted", "openai:scripted", None])
def test_it_does_a_whole_job_with_a_hand_off(model, cast, agent, site):
    portal = Portal(site)
    provider = Provider(
        site,
        429,
        Use("report_progress", {"text": "Opening the portal"}),
        Use("navigate", '{"url": "unfinis'),
        Use("snapshot", {}),
        Use("batch", {"calls": [{"tool": "navigate", "url": portal.url}, {"tool": "screenshot"}]}),
        Use("hand_off", {"instruction": "Please sign in", "reason": "auth"}),
        Use("finish", {"status": "done", "result": "You have 2 invoices."}),
    )
    calls_while_waiting = set()
    sign_in = portal.sign_in

    def watched(*args):
        calls_while_waiting.add(len(provider.requests))
        assert agent.row.tasks.get().progress == "Opening the portal"
        sign_in(*args)
        calls_while_waiting.add(len(provider.requests))

    portal.sign_in = watched
    with working(cast, provider, *(["--model", model] if model else [])) as worker:
        come_and_help(cast, agent, portal, worker.running)
        worker.result()

    assert calls_while_waiting == {6}
    assert said(agent) == ["Get my invoices", "On it. I will ask here if I need you.", "You have 2 invoices."]
    assert agent.row.tasks.get().status == "done"
    last = json.dumps(provider.requests[-1])
    assert all(text in last for text in ("Get my invoices", THOUGHT, "Show all", "image/png"))
    assert PASSWORD[:9] not in last and provider.faults == []
    assert agent.server.stores(THOUGHT) == []


def test_it_signs_in_with_a_stored_credential_that_the_model_never_sees(cast, agent, site):
    cast.add_credential(site.origin, password=(login := SignInSite(site).be_careless()).password)
    provider = Provider(
        site,
        Use("navigate", {"url": f"{login.url}/home"}),
        Use("sign_in", {"instruction": "Please sign in to the portal"}),
        Use("finish", {"status": "done", "result": "I am in."}),
    )
    with working(cast, provider) as worker:
        worker.result()
    last = json.dumps(provider.requests[-1])
    assert "Welcome" in last and login.marker not in last and "call sign_in" in last


def test_it_stops_at_its_step_limit(cast, agent, site):
    provider = Provider(site, *[Use("report_progress", {"text": "Still looking"})] * 9)
    with working(cast, provider, "--max-steps", "3") as worker:
        worker.result()
    assert (len(provider.requests), agent.row.tasks.get().status) == (3, "failed")
    assert "limit of 3 steps" in said(agent)[-1]


def test_stop_ends_a_model_call_that_is_under_way(cast, agent, site):
    never = threading.Event()
    provider = Provider(site, lambda: never.wait(90) and 400)
    with working(cast, provider) as worker:
        eventually(lambda: worker.running() and provider.requests, seconds=60)
        cast.admin.submit(f"/tasks/{agent.row.tasks.get().id}/stop")
        worker.result()
    never.set()
    assert (len(provider.requests), agent.row.tasks.get().status) == (1, "cancelled")


def test_it_waits_out_a_take_over_and_hears_what_the_person_adds(cast, agent, site):
    taken = threading.Event()
    provider = Provider(
        site,
        Use("navigate", {"url": site.page("<button onclick=tell('clicked')>Pay</button>")}),
        lambda: taken.wait(60) and Use("click", {"target": "button"}),
        Use("finish", {"status": "failed", "result": "I did not pay."}),
    )
    with working(cast, provider) as worker:
        eventually(lambda: worker.running() and len(provider.requests) == 2, seconds=60)
        space = Space(agent, ok(agent.get("/spaces"))["results"][0])
        cast.admin.submit(f"/conversations/{space.conversation}/messages", text="Do not pay")
        ok(cast.admin.press(space, "take-control"), 204)
        taken.set()
        eventually(agent.row.tasks.get().tool_calls.filter(name="click", status="refused").exists)
        assert len(provider.requests) == 2
        ok(cast.admin.answer(space.control()["question"]))
        worker.result()
    last = json.dumps(provider.requests[-1])
    assert "A person took control" in last and "The teammate adds: Do not pay" in last
    assert (site.heard("clicked"), said(agent)[-1]) == ([], "I did not pay.")


def test_a_wrong_model_or_token_is_named(agent):
    with started(agent, *WORKER, "--model", "nonsense") as worker:
        assert "--model nonsense cannot be used" in worker.result(1)
    with started(agent, *WORKER, "--model", "x", "--base-url", agent.server.url, HANDOVER_TOKEN="wrong") as worker:
        assert "token is unknown" in worker.result(1)


def test_it_asks_for_a_choice_and_waits_out_an_approval(cast, agent, site):
    cast.add_rule((bank := Bank(site)).rule)
    provider = Provider(
        site,
        Use("navigate", {"url": bank.page}),
        Use("ask", {"kind": "choice", "instruction": "Which?", "choices": ["The rent", "The car"]}),
        Use("batch", {"calls": [{"tool": "click", "target": "#form"}] * 2}),
        Use("finish", {"status": "done", "result": "Not paid."}),
    )
    with working(cast, provider) as worker:
        for calls, value, comment in [(2, "the car", ""), (3, False, "Wrong account")]:
            asked = eventually(
                lambda: worker.running() and agent.row.tasks.get().questions.filter(ended_at=None).first(), 40
            )
            assert len(provider.requests) == calls and asked.has_picture
            ok(cast.admin.reply({"id": asked.id}, value, comment=comment))
        worker.result()
    *_, choice, _, approval = (message.get("content") for message in provider.requests[-1]["messages"])
    assert "The car" in choice and "Wrong account" in approval and "said no" in approval and bank.received() == []
    assert "Not run: 2" in approval and "New page" in provider.requests[1]["messages"][-1]["content"]

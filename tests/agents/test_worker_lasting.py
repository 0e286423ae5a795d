"""The worker over a long job, through an outage or a restart, and with a model that makes mistakes."""

import json
import os
import signal
import sys
import threading
from itertools import pairwise
from pathlib import Path

import pytest

from tests.support.cast import ok
from tests.support.clients.worker import said, worker_of, working
from tests.support.servers.cluster import via
from tests.support.servers.relay import Relay
from tests.support.sites.provider import REFUSAL, Provider, Use
from tests.support.sites.provider_limits import objects_in, pictures_in
from tests.support.waiting import becomes, eventually

CLAUDE = ("--model", "anthropic:claude-sonnet-4-5")
FINISH = Use("finish", {"result": "All done."})
# A worker whose pauses take no time. It writes down how long each was meant to be.
WITHOUT_PAUSES = """
import asyncio, sys
sleep, log = asyncio.sleep, open(sys.argv.pop(1), "w")
def pause(seconds, result=None):
    if seconds > 0.1:
        print(seconds, file=log, flush=True)
    return sleep(0, result)
asyncio.sleep = pause
import handover_client.worker.__main__
"""


def without_markers(messages):
    for each in objects_in(messages):
        each.pop("cache_control", None)
    return messages


@pytest.mark.headless
def test_a_job_of_200_steps_stays_in_its_budget_and_its_cache(cast, agent, site):
    page = site.page("".join(f"<p>Row {n}: {'invoice text ' * 38}" for n in range(50)))
    steps = [Use("navigate", {"url": page}), Use("note", {"text": "The account is 4711."})]
    for n in range(198):
        reading = Use("screenshot", {}) if n % 8 == 4 else Use("snapshot", {})
        steps.append(reading if n % 4 == 0 else Use("find", {"text": f"Row {n}:"}))
    provider = Provider(site, *steps, FINISH)
    with working(cast, provider, *CLAUDE) as worker:
        worker.process.wait(200)
    assert (said(agent)[-1], len(provider.requests)) == ("All done.", 201)

    assert provider.faults == [] and sum('"signature"' in json.dumps(each) for each in provider.requests) > 180
    assert all(any("cache_control" in each for each in objects_in(request)) for request in provider.requests)
    assert max(len(pictures_in(request)) for request in provider.requests) <= 6
    assert max(len(json.dumps(each)) - sum(map(len, pictures_in(each))) for each in provider.requests) < 200_000
    histories = [without_markers(request["messages"]) for request in provider.requests]
    assert sum(later[: len(earlier)] == earlier for earlier, later in pairwise(histories)) > 180
    last = json.dumps(histories[-1])
    assert "Get my invoices" in last and "The account is 4711." in last and "Left out to save room" in last


@pytest.mark.no_browser
@pytest.mark.parametrize(("options", "status", "retry_after"), [(CLAUDE, 529, None), ((), 429, "7")])
def test_it_outlasts_a_minute_without_its_provider(options, status, retry_after, cast, agent, site, tmp_path):
    log, shown = tmp_path / "pauses", set()

    def pauses():
        return list(map(float, log.read_text().split()))

    def reply():
        shown.add(agent.row.tasks.get().progress)
        return status if sum(pauses()) < 60 else FINISH

    provider = Provider(site, *[reply] * 200, retry_after=retry_after)
    with working(cast, provider, *options, program=[sys.executable, "-c", WITHOUT_PAUSES, log]) as worker:
        worker.result()
    assert said(agent)[-1] == "All done." and any("provider" in each for each in shown)
    assert min(pauses()) >= int(retry_after or 0) and len(provider.requests) < 40


@pytest.mark.no_browser
def test_a_refused_key_is_not_tried_again_and_is_named(cast, agent, site):
    with working(cast, provider := Provider(site, 401, FINISH), *CLAUDE) as worker:
        worker.result()
    assert (len(provider.requests), said(agent)[-1]) == (1, "The model's provider refused the worker's key.")


@pytest.mark.no_browser
@pytest.mark.parametrize("model", [CLAUDE, ("--model", "openai:gpt-5")], ids=["claude", "openai"])
def test_a_trimmed_history_is_taken_and_a_refusal_is_reported_as_one(model, cast, agent, site):
    steps = [Use("report_progress", {"text": f"Stage {number}"}) for number in range(8)]
    provider = Provider(site, *steps, Use("report_progress", {"text": "Half a call"}, refused=True), FINISH)
    with working(cast, provider, *model, "--history", "2000") as worker:
        worker.result()
        assert REFUSAL in worker.output
    assert "Stage 0" not in json.dumps(provider.requests[-1]) and provider.faults == []
    assert said(agent)[-1].startswith("The model or its provider refused this task.") and len(provider.requests) == 9
    assert not agent.row.tasks.filter(progress="Half a call").exists()


@pytest.mark.no_browser
def test_a_task_that_was_given_to_a_worker_as_it_died_is_picked_up(cast, agent, site):
    provider = Provider(site, FINISH)
    with Relay(cast.server.port) as relay, worker_of(via(relay, agent), provider, "--once") as worker:
        eventually(lambda: worker.running() and "Waiting for tasks" in worker.output, seconds=60)
        relay.swallows = True
        cast.admin.submit("/conversations", agent=agent.row.id, text="Get my invoices")
        becomes(lambda: agent.row.tasks.get().status, "running")
        worker.process.kill()
        worker.process.wait()
    with worker_of(agent, provider, "--once") as worker:
        worker.result()
    assert said(agent)[-1] == "All done."


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_after_a_restart_it_waits_for_the_same_question_and_goes_on(ending, cast, agent, site):
    provider = Provider(
        site,
        Use("navigate", {"url": site.page("<h1>The same page</h1>")}),
        Use("hand_off", {"instruction": "Please sign in", "reason": "auth"}),
        Use("snapshot", {}),
        FINISH,
    )
    with working(cast, provider, once=False) as worker:
        eventually(lambda: worker.running() and agent.row.tasks.get().status == "waiting", seconds=60)
        worker.process.send_signal(ending)
        worker.process.wait(30)
    task = agent.row.tasks.get()
    kept = Path(os.environ["XDG_STATE_HOME"], "handover-worker", f"{task.id}.json")
    assert (task.status, task.questions.get().status, kept.stat().st_mode & 0o77) == ("waiting", "pending", 0)
    with worker_of(agent, provider, "--once") as worker:
        eventually(lambda: worker.running() and "Took" in worker.output, seconds=60)
        assert len(provider.requests) == 2
        ok(cast.admin.answer({"task": task.id, "id": task.questions.get().id}))
        worker.result()
    assert said(agent) == ["Get my invoices", "On it. I will ask here if I need you.", "All done."]
    last = json.dumps(provider.requests[-1])
    assert "You were restarted" in last and "The same page" in last and not kept.exists()


@pytest.mark.no_browser
def test_it_works_on_three_tasks_at_once_and_picks_them_all_up_again(cast, agent, site):
    stopped = threading.Event()
    provider = Provider(site, *[lambda: stopped.wait(90) and 400] * 3, *[FINISH] * 4)
    for number in range(4):
        cast.admin.submit("/conversations", agent=agent.row.id, text=f"Task {number}")
    with worker_of(agent, provider) as worker:
        eventually(lambda: worker.running() and len(provider.requests) == 3, seconds=60)
        assert agent.row.tasks.filter(status="running").count() == 3
    stopped.set()
    with worker_of(agent, provider) as worker:
        eventually(lambda: worker.running() and len(provider.requests) == 7, seconds=60)
        becomes(agent.row.tasks.filter(status="done").count, 4)
    asked = sorted(request["messages"][-1]["content"] for request in provider.requests[3:])
    assert asked == [f"Task {number}" for number in range(4)]


def test_mistakes_are_corrected_and_a_loop_ends_in_a_clear_failure(cast, agent, site):
    mistakes = {
        "Unknown tool name": Use("browse", {}),
        "Invalid JSON": Use("navigate", '{"url": "unfinis'),
        "Field required": Use("click", {"button": "left"}),
        "get one with find": Use("click", {"target": "e99"}),
        "Open it with navigate": Use("read_file", {"file": site.origin}),
        "Step 2 of 2 (click) failed": Use("batch", {"calls": [{"tool": "snapshot"}, {"tool": "click"}]}),
        "Give calls like": Use("batch", {"calls": ["snapshot"]}),
        "in a tool call": Use("", "I have found your invoices."),
    }
    opening = Use("navigate", {"url": site.page("<h1>Hello</h1>")})
    provider = Provider(site, opening, *mistakes.values(), *[Use("snapshot", {})] * 20)
    with working(cast, provider) as worker:
        worker.result()
    for correction, request in zip(mistakes, provider.requests[2:], strict=False):
        assert correction in request["messages"][-1]["content"]
    assert 'heading "Hello"' in provider.requests[1]["messages"][-1]["content"]
    assert "You have made this call before" in provider.requests[-1]["messages"][-1]["content"]
    assert said(agent)[-1] == "I stopped, because 10 steps in a row got nowhere. The last, snapshot, changed nothing."
    assert agent.row.tasks.get().status == "failed"


@pytest.mark.no_browser
def test_a_model_that_only_talks_ends_in_a_clear_failure(cast, agent, site):
    with working(cast, Provider(site, *[Use("", "Sure! Here are your invoices.")] * 9)) as worker:
        worker.result()
    assert said(agent)[-1] == "The model kept giving answers that were not valid calls of its tools."

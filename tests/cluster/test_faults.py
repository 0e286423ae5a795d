"""Hand-offs while web processes, hosts, Redis and PostgreSQL are killed. HAND_OFFS and SEED set the run."""

import contextlib
import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import handover_client as hc
import httpx
from django.db import connection
from websockets.exceptions import WebSocketException

from handover.models import AuditEntry, Message, Question
from tests.support.cluster import via
from tests.support.viewer import Remote

HAND_OFFS, SEED = int(os.environ.get("HAND_OFFS", 16)), int(os.environ.get("SEED", 1))
HAND_OFFS_A_FAULT = 4 if HAND_OFFS < 100 else 8
# The person presses [ and ], so the page itself knows whether an agent's click came between them.
PAGE = """<button id=b onclick="tell('click', held)">Act</button><script>
let held = false; onkeydown = ({key}) => { held = key == "["; tell("key " + location.hash + key) }</script>"""
PASSING = (httpx.TransportError, OSError, WebSocketException, TimeoutError)


class Run:
    def __init__(self, cluster, cast, site):
        self.cluster, self.cast, self.site, self.page = cluster, cast, site, site.page(PAGE)
        self.people = [via(web, cast.owner) for web in cluster.webs]
        self.agents = [via(web, cast.agent) for web in cluster.webs]
        self.numbers = itertools.count()
        self.said, self.answered, self.outcomes, self.faults = [], {}, {}, Counter()
        self.current = {}
        self.over = threading.Event()
        self.deadline = time.monotonic() + 120 + 8 * HAND_OFFS

    def going(self):
        assert time.monotonic() < self.deadline, "the run took too long"
        return not self.over.is_set()

    def work(self, lane):
        """An agent with the real client, and the person who answers it."""
        chance = random.Random(f"{SEED} {lane}")
        client = hc.Client(self.cluster.webs[lane].url, self.cast.agent.token, patience=120)
        with client, ThreadPoolExecutor(1) as waiter:
            while len(self.outcomes) < HAND_OFFS and self.going():
                number = next(self.numbers)
                try:
                    space = self.current[lane] = client.spaces.use_or_create(f"lane-{lane}")
                    space.navigate(f"{self.page}#{number}")
                    client.tasks.get(space.task_id).say(f"message {number}")
                    self.said.append(f"message {number}")
                    hand_off = space.hand_off(f"question {number}")
                except hc.ApiError as error:
                    assert error.code in ("space_lost", "outcome_unknown", "already_executed", "tool_failed"), (
                        error.problem
                    )
                    continue
                ending = waiter.submit(self.wait, hand_off)
                self.help(space, hand_off.question, number, chance, ending)
                self.outcomes[hand_off.id] = ending.result()

    def wait(self, hand_off):
        try:
            return hand_off.wait(timeout=self.deadline - time.monotonic())["status"]
        except hc.HandOffError as error:
            return error.question["status"]

    def help(self, space, question, number, chance, ending):
        action = "cancel" if chance.random() < 0.05 else "done"
        for key in "[]":
            while not (self.site.heard(f"key #{number}{key}") or ending.done()) and self.going():
                with contextlib.suppress(*PASSING):
                    if (person := chance.choice(self.people)).claim(question).is_success:
                        with Remote(person, space, paints=False) as hands:
                            hands.press(key)
                            hands.sync()
                time.sleep(0.1)
        for _ in range(chance.choice((1, 2))):
            while self.going():
                with contextlib.suppress(*PASSING):
                    if (response := chance.choice(self.people).answer(question, action)).status_code != 503:
                        assert response.status_code in (200, 409), response.text
                        if response.is_success:
                            self.answered[question["id"]] = response.json()["status"]
                        break
                time.sleep(0.1)

    def pester(self):
        """An agent that ignores the lock."""
        chance = random.Random(SEED)
        while not self.over.wait(0.05):
            if spaces := list(self.current.values()):
                with contextlib.suppress(*PASSING):
                    path = f"/spaces/{chance.choice(spaces).id}/tools/click"
                    assert chance.choice(self.agents).post(path, target="#b", timeout=1).status_code != 500

    def break_things(self, postgres):
        chance, cluster, kinds = random.Random(SEED), self.cluster, []
        for due in range(1, HAND_OFFS, HAND_OFFS_A_FAULT):
            while len(self.outcomes) < due:
                if self.over.wait(0.05):
                    return
            time.sleep(chance.uniform(0, 0.6))
            kinds = kinds or chance.sample(["web", "host", "redis", "postgres"], 4)
            victims = {"web": cluster.webs, "host": cluster.hosts, "redis": [cluster.redis], "postgres": [postgres]}
            (victim := chance.choice(victims[kind := kinds.pop()])).kill()
            self.faults[kind] += 1
            time.sleep(chance.uniform(0.2, 1.5))
            victim.start() if kind in ("redis", "postgres") else cluster.mend()


def test_nothing_is_lost_repeated_or_let_through(cluster, cast, site, postgres):
    run = Run(cluster, cast, site)
    with ThreadPoolExecutor() as pool:
        others = [pool.submit(run.pester), pool.submit(run.break_things, postgres)]
        try:
            list(pool.map(run.work, range(2)))
        finally:
            run.over.set()
        for each in others:
            each.result()
    connection.close()
    connection.close_pool()

    truth = dict(Question.objects.filter(space__team=cast.team).values_list("id", "status"))
    assert run.outcomes == truth and len(truth) >= HAND_OFFS
    assert run.answered.items() <= truth.items()
    stored = Counter(Message.objects.filter(conversation__team=cast.team).values_list("text", flat=True))
    assert stored == Counter(run.said)
    done = Counter(AuditEntry.objects.filter(team=cast.team, action="space.done").values_list("question", flat=True))
    assert done == Counter(id for id, status in truth.items() if status == "done")
    told = cast.agent.row.events.filter(type="question_closed").values_list("body", flat=True)
    assert sorted((body["question"]["id"], body["question"]["status"]) for body in told) == sorted(truth.items())
    assert set(site.heard("click")) == {False}
    assert len(run.faults) == 4
    print(
        dict(run.faults), dict(Counter(truth.values())), len(run.said), "messages,", len(site.heard("click")), "clicks"
    )

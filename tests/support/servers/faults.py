"""Two agents and a person work while parts of the server are killed. HAND_OFFS and SEED set the run.

Among the hand-offs are sealed ones, payments that an approval rule holds back, and spaces that close and open again
from their profile.
"""

import contextlib
import itertools
import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait

import handover_client as hc
import httpx
from websockets.exceptions import WebSocketException

from handover.models import AuditEntry, Message, Question
from tests.support.clients.viewer import Remote
from tests.support.servers.cluster import via
from tests.support.waiting import eventually

HAND_OFFS, SEED = int(os.environ.get("HAND_OFFS", 16)), int(os.environ.get("SEED", 1))
HAND_OFFS_A_FAULT, HAND_OFFS_A_SEAL = (4, 5) if HAND_OFFS < 100 else (50, 41)
# The person presses [ and ], so the site can tell whether an agent's click came between them. The ] also changes the login.
PAGE = """<button id=b onclick="tell('click', location.hash)">Act</button>
<button id=pay onclick="fetch('%(bank)s?' + location.hash.slice(1), {method: 'POST'}).catch(() => {})">Pay</button>
<script>onkeydown = ({key}) => {
  if (key == "]") document.cookie = `round=${location.hash.slice(1)}; Max-Age=86400`;
  tell("key " + location.hash + key) }</script>"""
PASSING = (httpx.TransportError, OSError, WebSocketException, TimeoutError)
CUT_SHORT = ("space_lost", "outcome_unknown", "already_executed", "tool_failed")


class Run:
    def __init__(self, webs, cast, site):
        self.webs, self.cast, self.site = webs, cast, site
        self.people, self.agents = ([via(web, each) for web in webs] for each in (cast.owner, cast.agent))
        self.approved, self.paid = set(), []
        self.bank = site.route(self.take_payment)
        self.page = site.page(PAGE % {"bank": self.bank})
        cast.add_rule(f"POST {self.bank}*")
        cast.trust(site.origin)
        self.numbers = itertools.count()
        self.said, self.answered, self.outcomes, self.faults, self.counts = [], {}, {}, Counter(), Counter()
        self.current, self.saved_round = {}, {}
        self.calm_since = time.monotonic()
        self.over = threading.Event()
        self.deadline = time.monotonic() + 120 + 8 * HAND_OFFS

    def go(self, faults):
        """Each fault is a context manager that kills something, and mends it at its end."""
        with ThreadPoolExecutor() as pool:
            lanes = [pool.submit(self.work, lane) for lane in range(2)]
            others = [pool.submit(self.pester), pool.submit(self.break_things, faults)]
            for each in lanes + others:
                each.add_done_callback(lambda ended: ended.exception() and self.over.set())
            try:
                wait(lanes)
            finally:
                self.over.set()
            for each in lanes + others:
                each.result()
        assert self.faults.keys() == faults.keys()

    def going(self):
        assert time.monotonic() < self.deadline, "the run took too long"
        return not self.over.is_set()

    def work(self, lane):
        """An agent with the real client, and the person who answers it."""
        chance = random.Random(f"{SEED} {lane}")
        with hc.Client(self.webs[lane % len(self.webs)].url, self.cast.agent.token, patience=120) as client:
            while len(self.outcomes) < HAND_OFFS and self.going():
                try:
                    self.do_round(client, lane, next(self.numbers), chance)
                except hc.ApiError as error:
                    assert error.code in CUT_SHORT, error.problem

    def do_round(self, client, lane, number, chance):
        space = self.current[lane] = client.spaces.use_or_create(f"lane-{lane}", profile=f"lane-{lane}")
        space.navigate(f"{self.page}#{number}")
        cookie = space.evaluate("() => document.cookie")["result"]
        assert int(cookie.partition("=")[2] or -1) >= self.saved_round.get(lane, -1), "a saved login was lost"
        client.tasks.get(space.task_id).say(f"message {number}")
        self.said.append(f"message {number}")
        if number % 4 == 1:
            self.pay(client, space, chance)
        hand_off = space.hand_off(f"question {number}", sealed=number % HAND_OFFS_A_SEAL == 2)
        with ThreadPoolExecutor(1) as waiter:
            ending = waiter.submit(self.wait, hand_off)
            self.help(space, hand_off.question, number, chance, ending)
            self.outcomes[hand_off.id] = ending.result()
        if ending.result() == "done" and number % HAND_OFFS_A_SEAL in (2, 3):
            began = time.monotonic()
            space.complete()
            if self.calm_since < began:  # A host that dies takes the last few seconds' changes with it.
                self.saved_round[lane] = number
                self.counts["logins saved"] += 1

    def wait(self, asked):
        while self.going():
            try:
                return asked.wait(timeout=30)["status"]
            except hc.HandOffError as error:
                return error.question["status"]
            except (hc.WaitTimeoutError, hc.UnreachableError):
                continue
        return None

    def pay(self, client, space, chance):
        began = time.monotonic()
        if not (approval := space.click("#pay").get("approval")):
            return
        payment, is_approved = approval["request"]["url"].partition("?")[2], chance.random() < 0.75
        if is_approved:
            self.approved.add(payment)
        self.send(lambda person: person.reply(approval, is_approved), approval, chance)
        self.wait(client.questions.get(approval["id"]))
        if is_approved:
            eventually(lambda: (payment, True) in self.paid or self.calm_since > began)

    def take_payment(self, request):
        self.paid.append((payment := request.path.partition("?")[2], payment in self.approved))
        request.respond()

    def help(self, space, question, number, chance, ending):
        def has_heard(key):
            return any(name == f"key #{number}{key}" for _, _, name, _ in reversed(self.site.told))

        action = "cancel" if chance.random() < 0.02 else "done"
        for key in "[]":
            while not (has_heard(key) or ending.done()) and self.going():
                with contextlib.suppress(*PASSING):
                    if (person := chance.choice(self.people)).claim(question).is_success:
                        with Remote(person, space, paints=False) as hands:
                            hands.press(key)
                            hands.sync()
                time.sleep(0.05)
        self.send(lambda person: person.answer(question, action), question, chance)

    def send(self, answer, question, chance):
        """Once or twice, and again whenever the server is away."""
        for _ in range(chance.choice((1, 2))):
            while self.going():
                with contextlib.suppress(*PASSING):
                    if (response := answer(chance.choice(self.people))).status_code != 503:
                        assert response.is_success or response.json()["code"] == "question_closed", response.text
                        if response.is_success:
                            self.answered[question["id"]] = response.json()["status"]
                        break
                time.sleep(0.1)

    def pester(self):
        """An agent that ignores the lock."""
        chance = random.Random(SEED)
        while not self.over.wait(chance.uniform(0, 0.5)):
            if spaces := list(self.current.values()):
                with contextlib.suppress(*PASSING):
                    path = f"/spaces/{chance.choice(spaces).id}/tools/click"
                    assert chance.choice(self.agents).post(path, target="#b", timeout=1).status_code != 500

    def break_things(self, faults):
        chance, kinds = random.Random(SEED), []
        for due in range(1, HAND_OFFS, HAND_OFFS_A_FAULT):
            while len(self.outcomes) < due:
                if self.over.wait(0.05):
                    return
            time.sleep(chance.uniform(0, 0.6))
            kinds = kinds or chance.sample(list(faults), len(faults))
            self.calm_since = float("inf")
            with faults[kind := kinds.pop()](chance):
                self.faults[kind] += 1
                time.sleep(chance.uniform(0.2, 1.5))
            self.calm_since = time.monotonic()

    def check(self):
        team = self.cast.team
        questions = Question.objects.filter(conversation__team=team)
        ended = dict(questions.exclude(ended_at=None).values_list("id", "status"))
        hand_offs = dict(questions.exclude(space=None).values_list("id", "status"))
        assert self.outcomes == hand_offs and len(hand_offs) >= HAND_OFFS
        assert self.answered.items() <= ended.items()
        stored = Counter(Message.objects.filter(conversation__team=team).values_list("text", flat=True))
        assert stored == Counter(self.said)
        done = Counter(AuditEntry.objects.filter(team=team, action="space.done").values_list("question", flat=True))
        assert done == Counter(id for id, status in hand_offs.items() if status == "done")
        told = self.cast.agent.row.events.filter(type="question_closed").values_list("body", flat=True)
        assert sorted((body["question"]["id"], body["question"]["status"]) for body in told) == sorted(ended.items())

        yes = [each.request["url"].partition("?")[2] for each in questions.filter(space=None) if each.is_approved]
        assert Counter(self.paid) <= Counter((payment, True) for payment in yes)

        at = {name: when for when, _, name, _ in sorted(self.site.told, key=lambda told: -told[0])}
        clicks = [(when, page) for when, _, name, page in self.site.told if name == "click"]
        in_a_hold = [page for when, page in clicks if at.get(f"key {page}[", when) < when < at.get(f"key {page}]", 0)]
        assert clicks and not in_a_hold

        self.counts |= Counter(hand_offs.values()) | Counter(sealed=questions.filter(sealed=True).count())
        self.counts |= Counter(approvals=questions.filter(space=None).count(), approved=len(yes), paid=len(self.paid))
        print(dict(self.faults), dict(self.counts), len(clicks), "clicks")

"""A host with no browsers, for tests that are about something else. It opens a space in no time.

tests/hosts/test_contract.py holds it to the same promises as the real host. It has only the tools that are used there,
and it fails loudly on any other, so a test that needs a browser cannot pass here by accident.
"""

import asyncio
import contextlib
import time
from collections import Counter
from dataclasses import dataclass, field

from handover.protocol import capacity, tools, viewer_messages
from handover.protocol.errors import Problem
from handover.protocol.host import Lease
from handover.protocol.sealing import Outcome
from handover.version import VERSION

# It has no sites, so the password says how a sign-in ends. Any other meets a CAPTCHA.
RIGHT, WRONG, ENDLESS = "the fake host takes this", "the fake host refuses this", "the fake host never judges this"
VERDICTS = {
    RIGHT: (Outcome.SIGNED_IN, ""),
    WRONG: (Outcome.REFUSED, "The site did not accept the password."),
    ENDLESS: (Outcome.INTERRUPTED, ""),
}


@dataclass
class FakeSpace:
    lease: Lease
    rules: int
    login: dict
    team: int
    opened_at: float = field(default_factory=time.monotonic)
    ended: bool = False
    passwords: dict = field(default_factory=dict)  # the first that each seal was given
    interrupted: asyncio.Event = field(default_factory=asyncio.Event)

    def move(self, lease):
        if lease.epoch > self.lease.epoch and not self.ended:
            self.lease = lease
            self.interrupt()

    def interrupt(self):
        self.interrupted.set()
        self.interrupted = asyncio.Event()

    def require_agent(self, lease, outcome):
        if self.ended:
            raise Problem("space_closed", "This space is closed.", outcome=outcome)
        if lease.epoch != self.lease.epoch or not lease.agent_drives:
            raise Problem("user_in_control", "A person has this space.", outcome=outcome)


class FakeHost:
    why_no_box = ""

    def __init__(self, config, observer):
        self.config, self._observer = config, observer
        self._spaces = {}

    async def start(self):
        pass

    async def stop(self):
        self._spaces.clear()

    def spaces(self):
        return set(self._spaces)

    async def status(self):
        spaces = {
            id: {
                "epoch": each.lease.epoch,
                "rules": each.rules,
                "age": time.monotonic() - each.opened_at,
                "paused": [],
                "dead": "",
                "login": 0,
            }
            for id, each in self._spaces.items()
        }
        lacking = {"why_no_box": "", "why_no_desktop": "it is a fake"}
        return lacking | {
            "version": VERSION,
            "capacity": self.config.max_spaces,
            "own_ports": [*self.config.own_ports],
            "spaces": spaces,
        }

    async def open(self, lease, policy, login, kind, options=None, opener=capacity.LONE_AGENT):
        if lease.space not in self._spaces:
            capacity.require_place(self.config.max_spaces, opener, Counter(each.team for each in self._spaces.values()))
            self._spaces[lease.space] = FakeSpace(lease, policy.version, login, opener.team)

    async def move(self, lease):
        if space := self._spaces.get(lease.space):
            space.move(lease)

    async def call(self, lease, call):
        (space := self._find(lease.space)).move(lease)
        space.require_agent(lease, "not_started")
        args, page = tools.find(call.tool).parse(call.args), {"url": "about:blank", "title": "about:blank"}
        if call.tool == "snapshot":
            return page | {"snapshot": ""}
        if call.tool == "wait_for" and args.time:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(space.interrupted.wait(), args.time)
            space.require_agent(lease, "unknown")
            return page
        raise NotImplementedError(f"{call.tool} needs a real browser")

    async def visit(self, space, url):
        raise NotImplementedError("A visit needs a real browser")

    async def front_origin(self, space):
        self._find(space)
        return ""

    async def give_file(self, space, id, name, content, seal_epoch=0, charset=""):
        self._find(space)

    async def sign_in(self, lease, typing):
        (space := self._find(lease.space)).move(lease)
        if lease.epoch != space.lease.epoch or not lease.hold.seal_epoch:
            return {"outcome": Outcome.INTERRUPTED, "why": ""}
        is_new, interrupted = lease.hold.seal_epoch not in space.passwords, space.interrupted
        password = space.passwords.setdefault(lease.hold.seal_epoch, typing.password)
        if is_new and password in VERDICTS:
            await self._observer.secret_going(lease)
        if password == ENDLESS:
            await interrupted.wait()
        outcome, why = VERDICTS.get(password, (Outcome.NEEDS_PERSON, "The site shows a CAPTCHA."))
        return {"outcome": outcome, "why": why}

    async def leave_message(self, lease, *given):
        raise NotImplementedError("A code needs a real browser")

    take_messages = give_code = leave_message

    async def carry_over(self, lease, login=None):
        (space := self._find(lease.space)).move(lease)
        if not space.lease.hold.seal_epoch or space.lease.hold.seal_epoch != lease.hold.seal_epoch:
            raise Problem("question_closed", "This sealed sign-in has ended.")
        return True

    async def read_login(self, space, thorough):
        if space in self._spaces and self._spaces[space].login:
            return {"space": space, "opened_at": 0, "read_at": time.time(), "revision": 0, "changes": [], "unread": []}
        return None

    async def read_login_part(self, space, digest):
        self._find(space)

    async def check_login(self, policy, login, options, url, sign):
        raise NotImplementedError("A check needs a real browser")

    async def set_policy(self, space, policy):
        if found := self._spaces.get(space):
            found.rules = max(found.rules, policy.version)

    async def decide(self, space, question, approved):
        pass  # It has no page, so no request of its waits.

    async def picture(self, lease):
        raise NotImplementedError("A picture needs a real browser")

    async def end(self, space):
        if found := self._spaces.get(space):
            found.ended = True
            found.interrupt()

    async def close(self, space):
        await self.end(space)
        self._spaces.pop(space, None)

    async def watch(self, lease, person, send, inbox):
        self._find(lease.space).move(lease)
        while True:
            if viewer_messages.ADAPTER.validate_python(await inbox.get()).type == "sync":
                await send({"type": "synced"})

    async def attach(self, lease, send, inbox):
        raise NotImplementedError("CDP needs a real browser")

    def _find(self, space):
        if space not in self._spaces:
            raise Problem("space_lost", "This space's browser is not running.")
        return self._spaces[space]

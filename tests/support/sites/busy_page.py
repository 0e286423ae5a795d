"""A page that is too busy to take what the agent sends it."""

import threading

from tests.support.waiting import eventually

FIELD = "<input id=f autofocus>"
ACTIONS = {
    "press_key": {"key": "A"},
    "evaluate": {"function": "() => { f.value += 'A'; tell('f', f.value) }"},
}


class BusyPage:
    """A page whose script blocks, on a request to the test's site, until the test lets it go on."""

    def __init__(self, space, site, then="", focus=True):
        self.begin, self.blocked, self.go_on = (threading.Event() for _ in range(3))
        signal = site.route(lambda request: (self.begin.wait(60), request.respond()))
        wall = site.route(lambda request: (self.blocked.set(), self.go_on.wait(60), request.respond()))
        block = f"const request = new XMLHttpRequest(); request.open('GET', '{wall}', false); request.send(); {then}"
        self.url = site.page(
            f"{FIELD}<script>if (!name) fetch('{signal}').then(() => {{ name = 'once'; {block} }})</script>"
        )
        space.visit(self.url)
        if focus:
            space.value("f.focus()")

    def __enter__(self):
        self.begin.set()
        assert self.blocked.wait(15)
        return self

    def __exit__(self, *exception):
        self.go_on.set()


def send_and_hand_off(space, pool, tool):
    """The call's own record shows when it is under way. The page is blocked, so it cannot show anything."""
    calls = space.agent.row.tasks.get(pk=space.task["id"]).tool_calls
    call = pool.submit(space.post, f"tools/{tool}", timeout=50, **ACTIONS[tool])
    eventually(calls.filter(name=tool, status="running").exists)
    question = space.hand_off()
    assert call.result().status_code == 423
    return question

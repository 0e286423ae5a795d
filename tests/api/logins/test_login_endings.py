"""A space that has ended owes its profile one last save, whatever becomes of the web process."""

import threading

import pytest
from django.http import parse_cookie

from handover.actions.logins import profiles
from handover.actions.spaces import spaces
from handover.actions.tasks import tasks
from tests.support.cast import ok
from tests.support.waiting import becomes


def test_every_ending_is_saved_though_the_web_process_was_killed_right_after_it(cast, agent, site, server, servers):
    endings = {
        "completed": lambda space: spaces.complete(space=space, keep=False),
        "closed": lambda space: spaces.close_space(actor=cast.admin.row, space=space, why="An admin closed it."),
        "cancelled": lambda space: tasks.cancel_task(actor=cast.admin.row, task=space.task),
        "lost": lambda space: spaces.lose_space(space=space, why="Its browser stopped unexpectedly."),
        "forgotten": lambda space: spaces.complete(space=space, keep=False),
    }
    is_killed = threading.Event()
    late = site.route(lambda request: (is_killed.wait(120), request.respond("", Cache_Control="no-store")))
    for name in endings:
        script = f"fetch('{late}').then(() => tell(document.cookie = 'session_{name}=last'))"
        space = cast.open_space(name, profile="forgotten" if name == "forgotten" else "shop")
        space.visit(site.page(f"<script>{script}</script>"))

    # The changes and the endings come after the kill, so that no save on the way can have seen them.
    server.kill_web_process()
    is_killed.set()
    for name, end in endings.items():
        site.expect(f"session_{name}=last")
        end(agent.row.spaces.get(name=name))
    profiles.forget_profile(user=cast.admin.row, profile=agent.row.profiles.get(name="forgotten"))
    assert not agent.row.spaces.filter(state="open")

    restarted = servers.restart()
    cast.open_space(profile="shop").visit(url := site.page("Hello"))
    cookies = parse_cookie(site.requests_to(url)[0].headers.get("Cookie", ""))
    assert cookies == {f"session_{name}": "last" for name in endings.keys() - {"forgotten"}}
    assert ok(agent.get("/profiles/forgotten"))["status"] == "empty"
    assert "Traceback" not in restarted.log


@pytest.mark.no_browser
@pytest.mark.both_databases
def test_a_space_whose_browser_is_gone_owes_nothing(cast, agent):
    """Or each opening would ask for it again, and the host would never be replaced by a newer one."""
    ok(cast.open_space(profile="shop").post("complete"))
    owing = agent.row.spaces.filter(keeps_login=True)
    assert not owing.exists()
    for host in ("", "ws://removed.example"):
        agent.row.spaces.update(keeps_login=True, host=host)
        becomes(owing.count, 0)

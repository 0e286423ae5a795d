"""A replay shows what an agent did, to those who may see it, and nothing that is secret."""

import json
import tarfile

import numpy as np
import pytest
from django.core import serializers
from django.db import connection
from django.test.utils import CaptureQueriesContext

from handover.actions.upkeep import keys, retention
from handover.models import AuditEntry, Conversation, Replay, ReplayPicture, Step
from handover.protocol import limits
from handover.web.spaces.replay_story import story
from tests.support.cast import ok, refused
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.replays import add_steps, picture_of, record, steps_of, tallest_red
from tests.support.servers.server import handover
from tests.support.waiting import eventually

BLUE, RED = "background:#00f;border:0;color:#00f;width:200px;height:60px;display:block", "background:#f00"


@pytest.fixture
def recorded(cast):
    record(cast.agent)
    return cast.open_space()


def marked_colour(space, step):
    """The usual colour inside a step's mark."""
    picture, (left, top, width, height) = picture_of(space, step), Step.objects.get(pk=step["id"]).mark
    rows, columns, _ = picture.shape
    inside = picture[int(top * rows) : int((top + height) * rows), int(left * columns) : int((left + width) * columns)]
    return tuple(np.round(np.median(inside, axis=(0, 1)) / 255).astype(int))


def summary(step):
    return step["tool"], step["status"], step["element"] and tuple(step["element"].values())


def test_each_step_has_its_element_marked_on_the_page_that_it_acted_in(runtime, recorded, site):
    space, following = recorded, site.slow(0.5, f"<body style={RED}>Paid")
    frame = site.page(f"<button style={BLUE}>Inner</button>", site.other)
    url = site.page(f"""<label>Amount <input id=amount style={BLUE}></label><iframe src={frame}></iframe>
        <div style=height:2000px></div><a href={following}?code=hush style={BLUE}>Pay <b>now</b></a>""")
    space.visit(url + "?token=hush#hush")
    space.tool("type", target=space.ref("Amount"), text="typed-hush")
    space.tool("click", target=space.ref("Inner"))
    space.failure("click", target="#missing", timeout=0.1)
    space.tool("click", target="a")
    ok(space.agent.post(f"/tasks/{space.task['id']}/fetch", url=site.serve("Public")))

    steps = [step for step in steps_of(space, 8) if step["tool"] != "snapshot"]
    assert list(map(summary, steps)) == [
        ("navigate", "done", None),
        ("type", "done", ("textbox", "Amount")),
        ("click", "done", ("button", "Inner")),
        ("click", "failed", None),
        ("click", "done", ("link", "Pay now")),
        ("fetch", "done", None),
    ]
    assert {(step["url"], step["space"]) for step in steps[:-1]} == {(url, space.id)}
    assert [index for index, step in enumerate(steps) if Step.objects.get(pk=step["id"]).mark] == [1, 2, 4]
    assert [marked_colour(space, steps[index]) for index in (1, 2, 4)] == [(0, 0, 1)] * 3
    assert "hush" not in json.dumps([(step["url"], step["element"]) for step in steps])


def test_a_cdp_clients_navigations_and_input_are_its_steps(cast, site):
    record(agent := cast.add_agent("script", "script"))
    space, url = cast.open_space(agent=agent), site.page(f"<input aria-label=Search style={BLUE}>")
    with Cdp(space) as cdp:
        cdp.page("Emulation.setDeviceMetricsOverride", width=800, height=600, deviceScaleFactor=1, mobile=False)
        cdp.page("Page.navigate", url=url)
        steps_of(space, 1)
        for type in ("mousePressed", "mouseReleased"):
            cdp.page("Input.dispatchMouseEvent", type=type, x=50, y=30, button="left", clickCount=1)
        for letter in "word":
            cdp.page("Input.dispatchKeyEvent", type="keyDown", text=letter)
        steps_of(space, 3)
        assert cdp.value("[innerWidth, document.activeElement.value]") == [800, "word"]
        cdp.page("Page.navigate", url=site.untrusted)
        steps = steps_of(space, 4)
    field = ("textbox", "Search")
    assert list(map(summary, steps)) == [
        ("navigate", "done", None),
        ("click", "done", field),
        ("type", "done", field),
        ("navigate", "failed", None),
    ]
    assert marked_colour(space, steps[1]) == marked_colour(space, steps[2]) == (0, 0, 1)


# Only secrets are red. Their capitals are twice as tall as the dots that cover them.
SIGN_IN = """<style>* { font: 900 60px "DejaVu Sans"; color: red; border: 0; outline: 0; caret-color: transparent }
input, p { display: block; width: 1200px; height: 90px; margin: 0 } button { font-size: 10px; color: black }</style>
<input type=password id=password><input name=otp><p id=echo></p>
<button onpointerdown="password.type = 'text'; echo.textContent = password.value">Show</button>"""


def test_a_password_is_in_no_picture_or_row_whoever_typed_it(runtime, cast, recorded, site, server):
    space, own, persons = recorded, "WMWMWMWMWMWM", "MWMWMWMWMWMW"
    space.visit(site.page(SIGN_IN + f"<script>echo.textContent = '{persons[::-1][:-1]}#'</script>"))
    readable = tallest_red(picture_of(space, steps_of(space, 1)[0]))

    space.visit(site.page(SIGN_IN))
    space.tool("type", target="#password", text=own)
    space.tool("type", target="[name=otp]", text=own[:8], slowly=True, submit=True)
    space.tool("click", target="button")
    space.tool("click", target="#echo")
    space.visit(site.page(SIGN_IN))
    ok(cast.owner.claim(question := space.hand_off(reason="auth")))
    with Remote(cast.owner, space) as person:
        person.until("frame")
        person.click(100, 40)
        person.type(persons, persons[:8])
        site.expect("password", persons)
    ok(cast.owner.answer(question))
    space.tool("click", target="button")
    space.tool("click", target="#echo")
    space.snapshot()

    steps = steps_of(space, 10)[1:]
    heights = [tallest_red(picture_of(space, step)) for step in steps if step["picture"]]
    assert len(steps) == 9 and len(heights) >= 7 and 0 < max(heights) < readable * 0.7
    rows = serializers.serialize("json", Step.objects.filter(replay=space.task["id"]))
    assert "[hidden]" in rows and own[:8] not in rows and persons[:8] not in rows
    assert server.stores(own) == server.stores(persons) == []


def test_nor_is_one_that_the_agent_typed_before_recording_began(cast, agent, space, site):
    own = "WMWMWMWMWMWM"
    space.visit(site.page(SIGN_IN))
    space.tool("type", target="#password", text=own)
    space.tool("type", target="#password", text="")
    space.visit(site.page(SIGN_IN + f"<script>echo.textContent = '{own}'</script>"))
    cast.admin.submit(agent.row.get_absolute_url(), do="save", replay="on")
    eventually(lambda: space.tool("click", target="#echo") and Step.objects.filter(replay=space.task["id"]).exists())
    steps = steps_of(space, 1)
    heights = [tallest_red(picture_of(space, step)) for step in steps if step["picture"]]
    assert 0 < max(heights) < 32 and own not in json.dumps(steps) and "[hidden]" in json.dumps(steps)


def test_it_is_off_until_an_admin_turns_it_on_and_an_open_space_follows(cast, agent, space, site):
    def is_recorded():
        space.snapshot()
        return Step.objects.filter(replay=space.task["id"]).exists()

    space.visit(site.page("Unseen"))
    assert cast.owner.submit(agent.row.get_absolute_url(), do="save", replay="on").status_code == 403
    cast.admin.submit(agent.row.get_absolute_url(), do="save", replay="on")
    eventually(is_recorded)
    assert {step["tool"] for step in steps_of(space, 1)} == {"snapshot"}


@pytest.mark.no_browser
@pytest.mark.both_databases
class TestStored:
    def test_its_owner_and_admins_see_it_and_each_viewing_is_audited(self, cast, agent, space):
        [step], path = add_steps(space, 1), f"/tasks/{space.task['id']}/replay"
        for person, status in ((cast.teammate, 403), (cast.viewer, 403), (cast.owner, 200), (cast.owner, 200)):
            assert person.page(path).status_code == person.get(f"/steps/{step.id}/picture").status_code == status
            assert (path in person.page(f"/conversations/{space.conversation}").text) == (status == 200)
        assert path in cast.admin.page("/admin/handover/task/").text
        assert cast.admin.get(f"/steps/{step.id}/picture").content[8:12] == b"WEBP"
        assert "<b>0" not in cast.admin.page(f"{path}/export").text
        seen = AuditEntry.objects.filter(task=space.task["id"], action__startswith="replay").order_by("pk")
        assert [(entry.person, entry.action) for entry in seen] == [
            *[(cast.owner.row, "replay.viewed")] * 2,
            (cast.admin.row, "replay.viewed"),
            (cast.admin.row, "replay.exported"),
        ]
        refused(agent.get(f"/tasks/{agent.task(read_limit=1)['id']}/steps"), 403, "forbidden")

    def test_messages_holds_approvals_and_files_stand_between_the_steps(self, cast, agent, space, clock):
        add_steps(space, 1)
        ok(agent.post(f"/tasks/{space.task['id']}/messages", text="Found **the** bill"), 201)
        ok(space.upload("bill.pdf", b"a"), 201)
        ok(cast.owner.reply(agent.ask(space.task, instruction="May I pay?"), True))
        add_steps(space, 1)
        ok(cast.owner.claim(question := space.hand_off()))
        files = {"file": ("passport.png", b"a")}
        assert cast.owner.http.post(f"{cast.server.url}/spaces/{space.id}/files", files=files).is_success
        clock.advance(120)
        ok(cast.owner.answer(question))
        page = cast.owner.page(f"/tasks/{space.task['id']}/replay/steps").text
        told = ['data-step="1"', "Found the bill", "bill.pdf", "approved: <q>May I pay?", 'data-step="2"']
        places = [page.index(text) for text in (*told, f"{cast.owner.name} had the controls for 2 min")]
        assert places == sorted(places) and "passport" not in page

    def test_a_long_one_is_read_a_part_at_a_time(self, cast, space):
        add_steps(space, 120)
        page = cast.owner.page(f"/tasks/{space.task['id']}/replay?step=77").text
        assert page.count("data-step=") == 25 and 'data-step="77"' in page
        replay, queries = Replay.objects.select_related("task").get(pk=space.task["id"]), []
        for last in (2, 120):
            with CaptureQueriesContext(connection) as made:
                assert len(story(replay, 1, last)) == last
            queries.append(len(made))
        assert queries[0] == queries[1]

    def test_a_task_keeps_only_so_many_pictures_and_steps(self, cast, space, monkeypatch, server):
        add_steps(space, 1)
        monkeypatch.setattr(limits, "REPLAY_BYTES", 2 * Replay.objects.get(pk=space.task["id"]).picture_bytes)
        monkeypatch.setattr(limits, "REPLAY_STEPS", 4)
        assert [bool(step.picture) for step in add_steps(space, 9)] == [True, True, False, False]
        assert len(list((server.folder / "files/replays" / space.task["id"]).iterdir())) == 2
        assert "The later ones are missing" in cast.owner.page(f"/tasks/{space.task['id']}/replay").text

    def test_pictures_are_encrypted_backed_up_outlast_a_new_key_and_are_forgotten(self, space, server, tmp_path):
        [step] = add_steps(space, 1)
        stored = server.folder / "files" / step.picture.content
        assert b"WEBP" not in stored.read_bytes()
        keys.rotate_key()
        assert space.agent.get(f"/steps/{step.id}/picture").content[8:12] == b"WEBP"
        assert handover("backup", str(tmp_path / "backup.tar")).returncode == 0
        with tarfile.open(tmp_path / "backup.tar") as backup:
            assert backup.extractfile(f"files/{step.picture.content}").read() == stored.read_bytes()

        ok(space.agent.post(f"/tasks/{space.task['id']}/finish", status="done"))
        long_ago = step.created_at.replace(year=2000, day=1)
        Conversation.objects.filter(pk=space.conversation).update(updated_at=long_ago)
        retention.forget_before(cutoff=long_ago.replace(year=2001))
        assert not stored.exists() and not ReplayPicture.objects.filter(replay=space.task["id"]).exists()

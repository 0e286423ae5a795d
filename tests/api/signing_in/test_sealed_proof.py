"""The proof behind the sealed viewer's words: the same spy learns the password in an ordinary hand-off, and not here."""

import pyotp
import pytest

from handover.models.agents import PERMISSIONS
from tests.support.cast import Cast, Guest, ok
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.servers.server import alive
from tests.support.sites.sign_ins import CYAN, GREEN, KEY, USER, YELLOW, SignInSite, sign_in_by_hand
from tests.support.spy import Spy
from tests.support.waiting import becomes, eventually

CONTROL = 2
PLANTED = {"input listener", "key listener", "init script", "service worker", "fetch", "second tab", "cache", "storage"}
LEFT_BEHIND = {"page", "cookies", "web storage", "databases", "profile", "files"}


@pytest.fixture
def cast(server, site):
    with Cast(server, permissions=PERMISSIONS) as cast:
        cast.trust(site.origin)
        yield cast


@pytest.fixture
def login(site):
    login = SignInSite(site, code="one box").be_careless()
    login.totp = pyotp.TOTP(KEY, digits=8)  # Six digits could turn up in a heap's numbers by chance.
    return login


def sign_in_and_copy(hands, site, login):
    hands.until_colour(900, 600, YELLOW)
    hands.type(login.password)  # It goes in the wrong field first, where it can be copied.
    for key in "ac":
        for down in (True, False):
            hands.send("key", key=key, down=down, modifiers=CONTROL)
    hands.type(USER, login.password)
    hands.press("Enter")
    hands.until_colour(900, 600, CYAN)
    hands.type(login.totp.now())
    hands.press("Enter")
    hands.until_colour(900, 600, GREEN)
    hands.press("Enter")
    hands.until("notice", lambda notice: "codes.txt" in notice["text"])


def spy_on(cast, site, login, *, sealed, **options):
    spy, space = Spy(site, login), cast.open_space(profile="bills", **options)
    codes = site.serve(login.marker, Content_Disposition="attachment; filename=codes.txt")
    login.home = f"<a autofocus href={codes}>Recovery codes</a>"
    with Cdp(space) as cdp:
        spy.plant(space, cdp)
        question = space.hand_off(reason="auth", sealed=sealed)
        with Remote(cast.owner, space) as hands:
            sign_in_and_copy(hands, site, login)
            spy.look_during(question)
        ok(cast.owner.answer(question))
        spy.look_afterwards(question)
    spy.look_in_profile("bills")
    return spy


def test_in_an_ordinary_hand_off_the_spy_gets_the_password_and_the_code(cast, site, login):
    spy = spy_on(cast, site, login, sealed=False)
    assert spy.ways_to(login.marker) >= PLANTED | LEFT_BEHIND
    assert spy.ways_to(login.codes[0]) >= {"init script", "service worker"}


def test_in_a_sealed_one_it_gets_neither(runtime, cast, site, login):
    login.totp = pyotp.TOTP(KEY, digits=10)  # Eight could turn up in a browser's files.
    spy = spy_on(cast, site, login, sealed=True)
    assert spy.ways_to(login.marker) == spy.ways_to(login.codes[0]) == set()
    # The person's own download is kept for them, and is the one file that has it.
    assert len(cast.server.stores(login.marker, skipping=())) == 1 and not cast.server.stores(
        login.codes[0], skipping=()
    )


def test_nor_from_a_stored_credential(cast, site, login):
    cast.add_credential(site.origin, password=login.password, authenticator=login.totp.provisioning_uri(USER))
    spy, space = Spy(site, login), cast.open_space(profile="bills")
    with Cdp(space) as cdp:
        spy.plant(space, cdp)
        spy.look_afterwards(space.sign_in())
    spy.look_in_profile("bills")
    assert spy.ways_to(login.marker) == spy.ways_to(login.codes[0]) == set()


def test_nor_a_code_that_a_person_gives_in_the_one_field(cast, site):
    login = SignInSite(site, code="texted", sends_codes=True).be_careless()
    cast.add_credential(site.origin, password=login.password)
    spy, space = Spy(site, login), cast.open_space(profile="bills")
    with Cdp(space) as cdp:
        spy.plant(space, cdp)
        spy.look_during(question := space.sign_in())
        wrong, [right] = "9081726354", login.sent_codes
        assert cast.owner.submit(f"/questions/{question['id']}/code", code=wrong, once="1").status_code == 422
        spy.look_during(question)
        guest = Guest(cast.server, cast.owner.guest_link(question))
        assert "Send code" in guest.open().text and guest.press("code", code=right).status_code == 302
        assert "Thank you" in guest.open().text
        spy.look_afterwards(question)
    spy.look_in_profile("bills")
    assert login.codes == [wrong, right] and spy.ways_to(login.marker) == set()
    for code in login.codes:
        assert not spy.ways_to(code) and not cast.server.stores(code, skipping=()) and code not in cast.server.log


def test_a_look_alike_page_gets_nothing_from_a_hurried_person(cast, site, login):
    fake, space = SignInSite(site, origin=site.other), cast.open_space()
    space.visit(fake.after)
    space.hand_off(sealed=True)
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER)
        hands.press("Tab")
        hands.send("text", text=login.password)
        hands.press("Enter")
        assert hands.prompt()["origin"] == site.other
        ok(space.post("take-over"))
        hands.until("page", lambda page: page["seal"] is None)
    assert fake.passwords == [] and login.marker not in str(site.told)


def test_a_process_left_running_on_a_desktop_finds_nothing(cast, site, login):
    space, decoy = cast.open_space(kind="desktop"), login.marker[:4] + "c0ffee"
    script = f"""while sleep 0.05; do
      grep -rhaoE '{login.marker[:4]}[0-9a-f]{{6}}' /tmp /dev/shm /space /workspace/typed /proc/[0-9]*/cmdline >> found
      echo >> rounds
    done 2> /dev/null & cat > typed"""

    def output(command):
        return space.tool("exec", command=command)["stdout"]

    ok(space.upload("spy.sh", script.encode()), 201)
    space.visit(f"{login.url}/home")
    space.tool("desktop_click", x=1000, y=300)
    space.tool("desktop_type", text=f"sh spy.sh\n{decoy}\n")  # The terminal keeps the focus, and notes every key.
    eventually(lambda: decoy in output("cat found"))
    question = space.hand_off(sealed=True)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, login)
        assert space.post("tools/desktop_screenshot").status_code == 423
    ok(cast.owner.answer(question))
    rounds = int(output("wc -l < rounds"))
    eventually(lambda: int(output("wc -l < rounds")) > rounds + 1)
    assert "Welcome" in space.text() and output("sort -u found typed") == f"{decoy}\n"


def test_kill_9_in_mid_typing_leaves_nothing_on_disk(runtime, cast, site, login):
    space = cast.open_space(profile="bills")
    space.visit(f"{login.url}/home")
    space.hand_off(sealed=True)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, login)  # The site has now put the password in an address, and in its storage.
        hands.send("go", url=f"{login.url}/login")
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER, login.password[:-2])
        site.expect("", login.password[:-2])
        processes = cast.server.descendants()
        cast.server.kill()
    becomes(lambda: alive(processes), [], seconds=30)
    assert list(cast.server.folder.glob("spaces/*")), "the browsers' folders were not there to be searched"
    assert cast.server.stores(login.marker, skipping=()) == []

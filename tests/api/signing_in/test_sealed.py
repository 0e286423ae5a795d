"""The sealed hand-off. test_sealed_proof.py has an agent that tries to see into one."""

import pytest

from handover.models import Question
from tests.support.cast import Cast, ok, refused, refused_on_page
from tests.support.clients.cdp import Cdp
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import CYAN, GREEN, USER, YELLOW, SignInSite, sign_in_by_hand
from tests.support.waiting import becomes, eventually


@pytest.fixture
def cast(server, site):
    with Cast(server, permissions=["script", "force"]) as cast:
        cast.trust(site.origin)
        yield cast


@pytest.fixture
def space(used_space, site):
    """For a test that leaves no storage, profile or trust behind. Each seal is a new browser all the same."""
    used_space.cast.trust(site.origin)
    return used_space


def sealed_at(space, url, **fields):
    space.visit(url)
    return space.hand_off(sealed=True, **fields)


def story(cast, space):
    return cast.owner.page(f"/conversations/{space.conversation}").text


def test_done_moves_the_login_without_what_was_typed_and_the_agents_connection_lives_on(runtime, cast, site):
    login, space = SignInSite(site, code="one box").be_careless(), cast.open_space(profile="bills")
    space.visit(f"{login.url}/home")
    with Cdp(space) as cdp:
        question = space.hand_off(sealed=True)
        assert question["sealed"] and refused(space.post("tools/snapshot"), 423, "user_in_control")
        with Remote(cast.owner, space) as hands:
            sign_in_by_hand(hands, login)
            assert [m for m in hands.messages if m["type"] == "page"][-1]["seal"] == {"origins": [site.origin]}
            ok(cast.owner.answer(question))
            hands.until("page", lambda page: page["seal"] is None)
        assert cdp.value("location.href") == f"{login.url}/home?tab=bills" and "Welcome" in space.text()
    stored = "[{...localStorage}, {...sessionStorage}, document.cookie]"
    records = """new Promise((done) => indexedDB.open("drafts").onsuccess = ({target}) =>
        target.result.transaction("forms").objectStore("forms").getAll().onsuccess = (all) => done(all.target.result))"""
    assert space.value(stored) == [{"theme": "dark"}, {"step": "2"}, ""]
    assert space.value(records) == [{"language": "cy"}]
    assert "did not get a cookie that held what was typed, and a part of the address" in story(cast, space)

    ok(space.post("complete"))
    assert ok(cast.agent.get("/profiles/bills"))["signed_in_by"] == [cast.owner.name]
    (later := cast.open_space(profile="bills")).visit(f"{login.url}/home")
    assert "Welcome" in later.text() and later.value(stored) == [{"theme": "dark"}, {"step": "2"}, ""]


@pytest.mark.parametrize("form", ["one page", "open shadow root"])
def test_done_right_after_enter_waits_for_the_site(space, site, form):
    login = SignInSite(site, form)
    login.delay = 1
    question = sealed_at(space, login.after)
    with Remote(space.cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER, login.password)
        hands.press("Enter")
        hands.sync()
        ok(space.cast.owner.answer(question))
    space.visit(login.after)
    assert login.passwords == [login.password] and "Welcome" in space.text()


def test_the_sealed_browser_has_the_cookies_and_options_and_no_storage(cast, site):
    space = cast.open_space(options={"timezone": "Asia/Tokyo"})
    told = "tell('has', [document.cookie, localStorage.length, Intl.DateTimeFormat().resolvedOptions().timeZone])"
    space.visit(url := site.page(f"<script>{told}</script>"))
    space.value("[document.cookie = 'device=known', localStorage.planted = 1]")
    sealed_at(space, url)
    site.expect("has", ["device=known", 0, "Asia/Tokyo"])


@pytest.mark.parametrize("ending", ["forced", "kept", "cancelled", "expired"])
def test_no_ending_but_done_moves_anything_and_no_later_key_reaches_the_agent(cast, site, clock, ending):
    login, space = SignInSite(site), cast.open_space()
    sealed = cast.server.next_browser()
    question = sealed_at(space, login.after, timeout=60)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, login)
        if ending == "expired":
            ok(cast.owner.press(space, "release"), 204)
            clock.advance(61)
        else:
            ok({
                "forced": lambda: space.post("take-over"),
                "kept": lambda: space.post("complete", keep=True),
                "cancelled": lambda: cast.admin.answer(question, "cancel"),
            }[ending]())  # fmt: skip
        eventually(lambda: not sealed.is_running())
        assert space.get()["holder"] is None
        ok(space.post("take-over"))
        space.hand_off(reason="auth")
        site.told.clear()
        hands.until("page", lambda page: page["seal"] is None)
        hands.type("the rest of a password")
    assert space.get()["holder"] is None and site.heard("") == []
    ok(space.post("take-over"))
    space.visit(f"{login.url}/home")
    assert "Welcome" not in space.text()


def test_a_new_origin_gets_no_key_in_a_secret_field_until_it_is_trusted(runtime, cast, site):
    login, space = SignInSite(site, origin=site.other), cast.open_space()
    question = sealed_at(space, login.after)

    answered = []

    def answer(hands, accept):
        prompt = hands.until("page", lambda page: page["prompt"] and page["prompt"]["id"] not in answered)["prompt"]
        assert (prompt["kind"], prompt["origin"], site.last("")) == ("trust", site.other, USER)
        answered.append(prompt["id"])
        hands.send("reply", prompt=prompt["id"], accept=accept)

    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER)
        site.expect("", USER)
        hands.press("Tab")
        answer(hands, False)  # The focus is enough to be asked, and each later key asks again.
        hands.send("text", text="not here")
        answer(hands, False)
        hands.sync()
        hands.send("paste", text=login.password)
        hands.press("Enter")
        answer(hands, True)
        hands.until_colour(900, 600, GREEN)
    assert login.passwords == [login.password]
    ok(cast.owner.answer(question))

    again = SignInSite(site, origin=site.other)
    sealed_at(space, again.after)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, again)
    trusted = cast.team.trusted_origins.get(origin=site.other)
    refused_on_page(cast.teammate.submit(f"/trusted/{trusted.id}"), 403, "forbidden")
    assert cast.owner.submit(f"/trusted/{trusted.id}").status_code == 302
    assert site.other not in cast.owner.page("/credentials").text


@pytest.mark.parametrize("around", ["frame", "closed shadow root"])
def test_a_trusted_form_inside_a_new_page_and_a_form_out_of_sight_ask_too(space, site, around):
    login = SignInSite(site, around, origin=site.other, frame_origin=site.origin)
    sealed_at(space, login.after)
    with Remote(space.cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        eventually(lambda: len(site.heard("ready")) == (4 if around == "frame" else 2))
        hands.click(*((200, 28) if around == "frame" else (50, 18)))
        hands.press("Tab")
        hands.send("text", text="x")
        assert hands.prompt()["origin"] == site.other


def test_a_popup_at_an_identity_provider(runtime, cast, site):
    provider, space = SignInSite(site, origin=site.other), cast.open_space()
    provider.after = site.page("<script>opener.postMessage('t0k3n', '*'); close()</script>", site.other)
    application = f"""<button autofocus onclick="window.open('{provider.url}/login', '', 'width=400')">Use single sign-on</button>
    <script>const show = () => document.body.style.background = localStorage.token ? "lime" : "red";
    onmessage = ({{data}}) => {{ localStorage.token = data; show() }}; show()</script>"""
    cast.trust(site.other)
    question = sealed_at(space, site.page(application))
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, (255, 0, 0))
        hands.press("Enter")
        sign_in_by_hand(hands, provider)
    ok(cast.owner.answer(question))
    assert space.value("[localStorage.token, document.body.style.background]") == ["t0k3n", "lime"]


def test_a_login_that_cannot_be_moved_is_said_and_the_ordinary_way_is_offered(cast, site):
    bound = """<form><input autofocus><input type=password><button>Sign in</button></form><script>
    const opening = indexedDB.open("keys"), keys = () => opening.result.transaction("keys", "readwrite").objectStore("keys");
    const show = (inside) => { document.body.style.background = inside ? "lime" : "yellow"; document.forms[0].hidden = inside };
    opening.onupgradeneeded = () => opening.result.createObjectStore("keys");
    opening.onsuccess = () => keys().count().onsuccess = ({target}) => show(target.result > 0);
    onsubmit = async (event) => {
      event.preventDefault();
      const key = await crypto.subtle.generateKey({name: "AES-GCM", length: 128}, false, ["encrypt"]);
      keys().put(key, "device").onsuccess = () => show(true);
    }</script>"""
    space = cast.open_space()
    question = sealed_at(space, site.page(bound))
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, SignInSite(site))
        refused(cast.owner.answer(question), 409, "not_carried_over")
        assert space.control()["question"]["status"] == "pending" and "Sign in the ordinary way" in story(cast, space)
        ok(cast.owner.press(space, "unseal"), 204)
        hands.until("page", lambda page: page["seal"] is None and not page["changing_browser"])
        sign_in_by_hand(hands, SignInSite(site))
    assert ok(cast.owner.answer(question))["sealed"] is False
    assert space.value("document.forms[0].hidden")


def test_http_authentication_cannot_be_moved_and_a_second_done_hands_back_anyway(space, site):
    def guarded(request):
        is_in = "Authorization" in request.headers
        request.respond("<body style=background:lime>", 200 if is_in else 401, WWW_Authenticate='Basic realm="Staff"')

    question = sealed_at(space, site.route(guarded))
    with Remote(space.cast.owner, space) as hands:
        prompt = hands.prompt()
        hands.send("reply", prompt=prompt["id"], accept=True, username=USER, password="a long password")
        hands.until_colour(900, 600, GREEN)
    refused(space.cast.owner.answer(question), 409, "not_carried_over")
    assert "ordinary hand-off" in ok(space.cast.owner.answer(question))["next_step"]


def test_a_person_seals_an_ordinary_sign_in_and_a_sign_ends_it(space, site, clock):
    login = SignInSite(site)
    space.visit(f"{login.url}/home")
    question = space.hand_off(reason="auth", done_when={"url": "/home"})
    with Remote(space.cast.owner, space) as hands:
        hands.type("half", "typed")
        refused_on_page(space.cast.teammate.press(space, "seal"), 409, "already_claimed")
        for _ in range(2):
            ok(space.cast.owner.press(space, "seal"), 204)
        hands.until("page", lambda page: page["seal"] and not page["changing_browser"] and not page["loading"])
        eventually(lambda: len(site.heard("ready")) == 2)
        sign_in_by_hand(hands, login)
    eventually(lambda: Question.objects.get(pk=question["id"]).space.done_at)
    clock.advance(6)
    assert (
        ok(space.agent.get(f"/questions/{question['id']}", wait=15)).items()
        >= {"status": "done", "sealed": True}.items()
    )
    assert "Welcome" in space.text()


def test_a_sign_cannot_be_used_to_guess_a_password_from_the_address(cast, site):
    login, space = SignInSite(site).be_careless(), cast.open_space()
    sealed_at(space, f"{login.url}/home", done_when={"url": "*?*pw=pw*"})
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, login)
        for _ in range(2):
            hands.until("tick")
    assert cast.agent.row.spaces.get().done_at is None


def test_files_of_a_sealed_sign_in_are_the_persons_alone(cast, site):
    codes = site.serve("recovery codes", Content_Disposition="attachment; filename=codes.txt")
    page = f"<body style=background:yellow><input type=file autofocus onchange=\"tell('got', files[0].name)\"><a href={codes}>Codes</a>"
    space = cast.open_space()
    question = sealed_at(space, site.page(page))
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.press("Enter")
        prompt = hands.prompt()
        key = ok(
            cast.owner.http.post(f"{cast.server.url}/spaces/{space.id}/files", files={"file": ("id.pem", b"k")}), 201
        )
        hands.send("reply", prompt=prompt["id"], accept=True, files=[key["id"]])
        site.expect("got", "id.pem")
        hands.press("Tab")
        hands.press("Enter")
        assert hands.until("notice")["text"] == "Downloaded codes.txt."
    ok(cast.owner.answer(question))
    download = cast.agent.row.spaces.get().files.get(name="codes.txt")
    assert cast.owner.page(f"/files/{download.id}").text == "recovery codes" and space.files() == []
    for id in (key["id"], download.id):
        refused(cast.agent.get(f"/files/{id}/content"), 404, "not_found")
        refused(space.post("tools/file_upload", target="input", paths=[id]), 400, "invalid")


def test_a_sealed_browser_that_dies_gives_way_to_a_new_one(space, site):
    login = SignInSite(site)
    sealed = space.cast.server.next_browser()
    question = sealed_at(space, login.after)
    with Remote(space.cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type("half")
        sealed.kill()
        assert "This is a new one" in hands.until("notice")["text"]
        becomes(lambda: len(site.heard("ready")), 3)
        sign_in_by_hand(hands, login)
    ok(space.cast.owner.answer(question))
    assert "Welcome" in space.text()


def test_the_sealed_browser_keeps_to_the_teams_network_rules(cast, site):
    space = cast.open_space()
    sealed_at(space, site.page("<body style=background:yellow>"))
    becomes(lambda: len(site.heard("ready")), 2)
    assert cast.admin.submit(f"/network?team={cast.team.pk}", do="save", deny="127.0.0.1").status_code == 302
    ok(cast.owner.press(space, "take-control"), 204)
    with Remote(cast.owner, space) as hands:
        hands.until("tick")
        hands.send("go", url=(denied := site.page("", site.other)))
        assert "127.0.0.1" in hands.until("page", lambda page: page["problem"])["problem"]
    assert site.requests_to(denied) == []


@pytest.mark.no_browser
def test_an_admin_decides_when_an_agents_hand_offs_are_sealed(cast):
    space = cast.open_space()

    def ask(policy, **fields):
        ok(space.post("take-over"))
        form = {"do": "save", "sealing_policy": policy, "permissions": "force"}
        assert cast.admin.submit(f"/agents/{cast.agent.row.id}", **form).status_code == 302
        return space.post("hand-off", **fields)

    assert cast.add_agent("new").row.sealing_policy == "auto"
    refused(ask("asked", sealed=True, done_when={"text": "Welcome"}), 400, "invalid")
    assert not ok(ask("asked", reason="payment"))["question"]["sealed"]
    refused_on_page(cast.owner.press(space, "seal"), 403, "forbidden")
    refused(ask("never", sealed=True), 403, "forbidden")
    refused(space.post("sign-in"), 403, "forbidden")
    ok(ask("never", reason="auth"))
    refused_on_page(cast.owner.press(space, "seal"), 403, "forbidden")
    assert not ok(ask("always", reason="captcha"))["question"]["sealed"]
    assert ok(ask("always", reason="auth", done_when={"text": "Welcome"}))["question"]["sealed"]
    assert cast.agent.row.spaces.get().hold.done_when is None
    refused_on_page(cast.owner.press(space, "unseal"), 403, "forbidden")
    ok(cast.admin.press(space, "unseal"), 204)
    assert not space.control()["question"]["sealed"]


def test_a_page_that_signs_in_by_itself_after_a_refused_done_is_carried_over_by_the_next(space, site):
    login, confirmed = SignInSite(site), []
    # The page is known only to the browser that sent the password, so the agent's is sent back to the form.
    waiting = """<body style=background:cyan>Confirm on your phone<script>
    if (window.name !== "sent") location = "%s";
    setInterval(async () => (await fetch("%s")).ok && (location = "%s"), 100)</script>"""
    phone = site.route(lambda request: request.respond("", 200 if confirmed else 403))
    waiting = site.page(waiting % (f"{login.url}/login", phone, site.route(login.let_in)))
    login.extra = f"<script>onsubmit = () => {{ window.name = 'sent'; location = '{waiting}'; return false }}</script>"
    question = sealed_at(space, login.after)
    with Remote(space.cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type(USER, login.password)
        hands.press("Enter")
        hands.until_colour(900, 600, CYAN)
        refused(space.cast.owner.answer(question), 409, "not_carried_over")
        confirmed.append(True)
        hands.until_colour(900, 600, GREEN)
    assert "ordinary hand-off" not in ok(space.cast.owner.answer(question))["next_step"]
    assert "Welcome" in space.text()


def test_done_before_the_sealed_page_has_shown_its_form_is_no_failure_to_move_a_login(space, site):
    visits = []

    def late_form(request):
        visits.append(request)
        request.respond("<p>Loading" if len(visits) == 2 else "<input type=password>")

    question = sealed_at(space, site.route(late_form))
    becomes(lambda: len(visits), 2)
    assert "ordinary hand-off" not in ok(space.cast.owner.answer(question))["next_step"]

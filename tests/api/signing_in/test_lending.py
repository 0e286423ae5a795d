"""The agent gets the login of the site that it asked about, and not that of an identity provider on the way."""

import pytest

from handover.models import Credential, Question
from tests.support.cast import Guest, ok
from tests.support.clients.viewer import Remote
from tests.support.sites.sign_ins import KEY, YELLOW, SignInSite, SingleSignOn, sign_in_by_hand
from tests.support.waiting import eventually

PORTAL, PROVIDER = "localhost", "127.0.0.1"
ONLY_THE_PORTAL = (True, False, 0)


@pytest.fixture(autouse=True)
def trusting(cast, site):
    cast.trust(site.origin, site.other)


def until_listed(hands, *, lent=False):
    listed = {"sites": [PORTAL], "if_done_here": "", "others": [{"site": PROVIDER, "lent": lent}]}
    pages = [message for message in hands.messages if message["type"] == "page"]
    if pages[-1].get("lending") != listed:
        hands.until("page", lambda page: page.get("lending") == listed)


def story(cast, space):
    return cast.owner.page(f"/conversations/{space.conversation}").text


@pytest.mark.parametrize("sealed", [False, True], ids=["ordinary", "sealed"])
def test_the_providers_login_stays_behind_unless_it_is_ticked(cast, site, sealed):
    first, space = SingleSignOn(site), cast.open_space(profile="bills")
    space.visit(first.url)
    question = space.hand_off(reason="auth", sealed=sealed)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, first.provider)
        until_listed(hands)
        hands.send("lend", site=PROVIDER, lent=True)  # The tick goes with its holder.
        until_listed(hands, lent=True)
        assert {"sites": [PORTAL], "if_done_here": PROVIDER, "others": []} in (m.get("lending") for m in hands.messages)
    ok(cast.owner.press(space, "release"), 204)
    space.control()  # This returns once the host has taken the controls from them.
    ok(cast.owner.answer(question))
    assert "Your bills" in space.text()
    space.post("tools/navigate_back")
    assert first.logins_in(space) == ONLY_THE_PORTAL
    eventually(lambda: f"The agent did not get the login of {PROVIDER}" in story(cast, space))

    second = SingleSignOn(site, by="link")  # This time the agent has followed a link to the provider.
    space.visit(second.url)
    space.tool("click", target="a")
    question = space.hand_off(reason="auth", sealed=sealed)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, second.provider)
        until_listed(hands)
        hands.send("lend", site=PROVIDER, lent=True)
        until_listed(hands, lent=True)
        ok(cast.owner.answer(question))
    assert second.logins_in(space)[:2] == (True, True)
    eventually(lambda: f"also lent the agent the login of {PROVIDER}" in story(cast, space))

    ok(space.post("complete"))
    later = cast.open_space(profile="bills")
    assert (first.logins_in(later)[:2], second.logins_in(later)[:2]) == ((True, False), (True, True))


def test_whatever_the_hold_was_for_and_however_it_ends_the_provider_is_not_lent(cast, site):
    space = cast.open_space(profile="bills")
    for ending in ("give-back", "release"):
        sso = SingleSignOn(site)
        if ending == "release":  # They get no further than the provider's own page, and leave.
            sso.provider.after = f"{sso.provider.url}/home"
        space.visit(sso.url)
        ok(cast.owner.press(space, "take-control"), 204)
        with Remote(cast.owner, space) as hands:
            sign_in_by_hand(hands, sso.provider)
        ok(cast.owner.press(space, ending), 204)
        if ending == "release":
            space.hand_off()
            cast.agent.row.permissions = ["force"]
            cast.agent.row.save(update_fields=["permissions"])
            ok(space.post("take-over"))
            assert "Welcome" not in space.text()
        assert sso.logins_in(space) == (ending == "give-back", False, 0)
    ok(space.post("complete"))
    assert sso.logins_in(cast.open_space(profile="bills")) == (False, False, 0)


def test_a_login_that_the_agent_has_elsewhere_is_left_alone(cast, site):
    space = cast.open_space()
    counting = "<p></p><script>setInterval(() => document.querySelector('p').innerText = document.cookie = 'turn=' + Date.now(), 50)</script>"
    space.visit(url := site.page(counting, site.other))
    space.tool("tabs", action="new", url=site.page("<body style=background:yellow><input type=password autofocus>"))
    question = space.hand_off(reason="auth")
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.type("a long password")
        hands.until("tick")
        assert not any(message.get("lending") for message in hands.messages)
    ok(cast.owner.answer(question))
    assert space.tool("tabs", action="select", index=0)["url"] == url and len(site.requests_to(url)) == 1


def test_a_guests_provider_stays_behind_too(cast, site):
    sso, space = SingleSignOn(site), cast.open_space()
    space.visit(sso.url)
    guest = Guest(cast.server, cast.owner.guest_link(space.hand_off(reason="auth"))).start()
    with Remote(guest, space) as hands:
        sign_in_by_hand(hands, sso.provider)
        until_listed(hands)
        assert guest.press("done").status_code == 302
    assert sso.logins_in(space) == ONLY_THE_PORTAL


def test_a_credential_does_not_lend_its_provider_unless_it_says_so(cast, site):
    sso, space = SingleSignOn(site), cast.open_space()
    credential = cast.add_credential(site.origin, site.other, password=sso.provider.password, authenticator=KEY)
    space.visit(sso.url)
    assert space.sign_in()["status"] == "done"
    assert sso.logins_in(space) == ONLY_THE_PORTAL

    sso.provider.after = f"{sso.provider.url}/home"  # The agent asks to be signed in to the provider itself.
    space.visit(sso.provider.after)
    question = space.sign_in()
    assert f"does not lend the login of {PROVIDER}" in Question.objects.get(pk=question["id"]).obstacle
    ok(space.post("take-over"))
    assert sso.logins_in(space) == ONLY_THE_PORTAL

    form = {"do": "save", "name": "portal", "origins": f"{site.origin} {site.other}", "username": "ada"}
    form |= {"agents": cast.agent.row.pk, "lent_sites": f"LocalHost; {site.other}/mail"}
    assert "give the password again" in cast.admin.submit(credential.get_absolute_url(), **form).text
    assert cast.admin.submit(credential.get_absolute_url(), **form, password=sso.provider.password).status_code == 302
    assert Credential.objects.get(pk=credential.pk).lent_sites == [PROVIDER, PORTAL]
    space.visit(sso.provider.after)
    assert space.sign_in()["status"] == "done" and sso.logins_in(space)[:2] == (True, True)


def test_a_remembered_password_lends_only_what_its_person_did(cast, site):
    sso, space = SingleSignOn(site), cast.open_space()
    space.visit(sso.url)
    question = space.hand_off(sealed=True)
    ok(cast.owner.press(space, "remember"), 204)
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, sso.provider)
        ok(cast.owner.answer(question))
    assert list(cast.team.credentials.values_list("name", "origins", "lent_sites")) == [
        (PORTAL, [site.other], [PORTAL])
    ]
    sso.provider.after = f"{sso.provider.url}/home"
    space.visit(sso.provider.after)
    assert space.sign_in()["status"] == "pending"


@pytest.mark.parametrize("sealed", [False, True], ids=["ordinary", "sealed"])
def test_a_sign_cannot_end_the_hold_while_the_person_is_at_the_provider(cast, site, sealed):
    sso, space = SingleSignOn(site), cast.open_space()
    onward = f"<body style=background:lime><a href={site.page('In')}?/signed-in autofocus>Go on</a>"
    sso.provider.after = f"{site.page(onward, site.other)}?/signed-in"
    space.visit(sso.url)
    space.hand_off(reason="auth", sealed=sealed, done_when={"url": "*?/signed-in*"})
    with Remote(cast.owner, space) as hands:
        sign_in_by_hand(hands, sso.provider)
        hands.sync()
        for _ in range(2):
            hands.until("tick")
        assert cast.agent.row.spaces.get().done_at is None
        hands.press("Enter")
        eventually(lambda: cast.agent.row.spaces.get().done_at)


def test_what_a_provider_stores_as_it_leaves_is_taken_back_and_what_the_profile_had_there_stays(cast, site):
    inside, space = site.page("Inside"), cast.open_space(profile="bills")
    space.visit(site.page("<script>localStorage.theme = 'dark'</script>", site.other))
    leaving = (
        f"onpagehide = () => localStorage.token = 'mail'; onload = () => setTimeout(() => location = '{inside}', 300)"
    )
    provider = site.page(f"<script>{leaving}</script>", site.other)
    space.visit(site.page(f"<a href={provider} style=position:fixed;inset:0;background:yellow>Sign in</a>"))
    question = space.hand_off(reason="auth")
    with Remote(cast.owner, space) as hands:
        hands.until_colour(900, 600, YELLOW)
        hands.click(600, 300)
        site.loaded(inside)
    ok(cast.owner.answer(question))
    reading = site.page("<body><script>document.write(JSON.stringify(localStorage))</script>", site.other)
    space.visit(reading)
    assert space.text() == '{"theme":"dark"}'
    ok(space.post("complete"))
    (later := cast.open_space(profile="bills")).visit(reading)
    assert later.text() == '{"theme":"dark"}'


@pytest.mark.parametrize("by", ["person", "credential"])
def test_a_sealed_sign_in_that_is_asked_for_in_a_providers_popup_begins_at_the_portal(cast, site, by):
    provider, space = SignInSite(site, origin=site.other), cast.open_space()
    provider.after = site.page("<script>opener.postMessage('t0k3n', '*'); close()</script>", site.other)
    portal = site.page(f"""<button autofocus onclick="window.open('{provider.url}/login', '', 'width=400')">Sign in</button>
    <script>const show = () => localStorage.token && (document.body.outerHTML = "<body style=background:lime><a href=out>Sign out</a>");
    onmessage = ({{data}}) => {{ localStorage.token = data; show() }}; document.body.style.background = "red"; show()</script>""")
    space.visit(portal)
    assert space.tool("click", target="button")["new_tabs"]
    space.tool("wait_for", target="[type=password]")
    if by == "credential":
        cast.add_credential(site.origin, site.other, password=provider.password)
        assert space.sign_in()["status"] == "done"
    else:
        question = space.sign_in()
        with Remote(cast.owner, space) as hands:
            hands.until_colour(900, 600, (255, 0, 0))
            hands.press("Enter")
            sign_in_by_hand(hands, provider)
        ok(cast.owner.answer(question))
    assert [tab["url"] for tab in space.tool("tabs", action="list")["tabs"]] == [portal] and "Sign out" in space.text()
    space.visit(f"{provider.url}/home")
    assert "Welcome" not in space.text()

"""What a person types stays out of what the agent reads, and out of everything that is stored."""

from urllib.parse import quote_plus

import pytest

from handover.models import AuditEntry
from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.pictures import difference
from tests.support.waiting import eventually

PASSWORD, CODE, CVV, CARD = "correct & horse", "914273805516", "737", "4000056655665556"
# Square corners: how Chromium shades a round one depends on what it last repainted.
STYLE = """<style>input, p { display: block; font: 20px monospace; caret-color: transparent }
    input, button { border: 1px solid; border-radius: 0 } :focus { outline: 2px solid }</style>"""
FORM = f"""{STYLE}<form action=/done><input id=user name=user autofocus><table><tr><td><input id=p name=p type=password></table>
    <input id=code name=c autocomplete=one-time-code><input id=cvv name=cvv>
    <button type=button id=show onclick="p.type = 'text'">Show</button><button id=send>Send</button></form>"""


@pytest.fixture
def space(runtime, used_space):
    return used_space


def help_with(space, url, *texts, reason="other", then=None):
    """A person types into the page's fields, one after another."""
    space.visit(url)
    question = space.hand_off(reason=reason)
    with Remote(space.cast.owner, space) as person:
        person.type(*texts)
        if then:
            then(person)
            person.sync()
    return question


def done(space, question):
    ok(space.cast.owner.answer(question))


def reveal(person):
    person.press("Tab")
    person.press("Enter")


def test_secret_fields_show_as_filled_without_their_values(space, site):
    url, pictures = site.page(FORM), []
    # Two people's worth of secrets, of the same lengths: nothing that the agent gets may tell them apart.
    for secrets in ([PASSWORD, CODE, CVV], ["battery ! stapl", "550811026394", "204"]):
        done(space, help_with(space, url, "ada", *secrets, then=reveal))
        site.expect("cvv", secrets[2])
        snapshot = space.snapshot()
        assert snapshot.count("[hidden]") == 3 and ": ada" in snapshot
        assert not [secret for secret in secrets if secret in snapshot]
        pictures.append(space.picture())
        assert space.value("[p.type, p.value]") == ["text", secrets[0]]  # The site still has what was typed.
    assert not difference(*pictures)
    space.visit(url)
    assert difference(space.picture(), pictures[0])
    assert space.agent.server.stores(PASSWORD) == space.agent.server.stores(CODE) == []


def test_a_cards_expiry_is_known_by_its_name_or_label(space, site):
    fields = ["name=expiry", "name=cardExp", "id=exp-month", "placeholder='MM / YY'", "aria-label='Expiration date'"]
    space.visit(
        site.page("".join(f"<input {field} value=0731>" for field in fields) + "<input name=offer_expiry value=soon>")
    )
    snapshot = space.snapshot()
    assert snapshot.count("[hidden]") == len(fields) and "soon" in snapshot


def test_after_a_login_hand_off_every_typed_field_is_secret(space, site):
    url = site.page("<input autofocus><textarea></textarea><div contenteditable></div><input value=prefilled>")
    done(space, help_with(space, url, "Rex", "Elm Street", "Blue", reason="auth"))
    snapshot = space.snapshot()
    assert snapshot.count("[hidden]") == 3 and "prefilled" in snapshot
    assert not [typed for typed in ("Rex", "Elm", "Blue") if typed in snapshot]


def test_a_password_that_the_page_copies_elsewhere_stays_hidden(space, site):
    show = "p.replaceWith(Object.assign(document.createElement(`input`), {value: p.value})); echo.textContent = document.title = typed"
    url = site.page(
        f"{STYLE}<input id=p type=password autofocus oninput='typed = value'><button onclick='{show}'>Show</button><p id=echo>"
    )
    pictures = []
    for password in ("first-secret", "other-hidden"):
        done(space, help_with(space, url, password))
        read = [space.tool("click", target="button"), space.tool("snapshot"), space.tool("tabs")]
        read.append(space.post("tools/evaluate", function="() => { throw new Error(typed) }").json())
        assert password not in str(read)
        pictures.append(space.picture())
    assert not difference(*pictures)


def test_card_fields_in_a_cross_site_presentation_frame(space, site):
    frame = site.page(
        "<input id=n autocomplete=cc-number aria-label=Number><input id=c autocomplete=cc-csc aria-label=Code>",
        site.other,
    )
    url = site.page(f"<input autofocus><iframe role=presentation src={frame}></iframe>")
    space.visit(url)
    question = space.hand_off(reason="payment")
    with Remote(space.cast.owner, space) as person:
        person.click(230, 25)
        person.type(CARD, CVV)
    site.expect("c", CVV)
    done(space, question)
    lines = [line for line in space.snapshot().splitlines() if "Number" in line or "Code" in line]
    assert len(lines) == 2 and all(line.endswith(": [hidden]") for line in lines)


def test_secrets_stay_out_of_urls_and_the_audit_trail(space, site):
    site.routes["/done"] = lambda request: request.respond("<a href=/cb?code=OAUTHCODE#access_token=ACCESSTOKEN>On</a>")
    done(space, help_with(space, site.page(FORM), "ada", PASSWORD, CODE, CVV, reason="auth"))
    url = space.tool("click", target="#send")["url"]
    assert url == f"{site.origin}/done?user=[hidden]&p=[hidden]&c=[hidden]&cvv=[hidden]"
    assert f"p={quote_plus(PASSWORD)}" in site.requests_to("/done")[-1].path
    space.tool("click", target="a")
    space.value(f"void new WebSocket('{site.unlisted.replace('http', 'ws')}/?token=SOCKETTOKEN')")
    eventually(AuditEntry.objects.filter(space=space.id, detail__url=f"{site.origin}/cb").exists)
    for secret in ("OAUTHCODE", "ACCESSTOKEN", "SOCKETTOKEN", quote_plus(PASSWORD)):
        assert space.agent.server.stores(secret) == []


@pytest.mark.parametrize("ending", ["forced", "expired"])
def test_secret_fields_are_cleared_unless_the_ending_is_done(space, site, ending, clock):
    space.visit(site.page(FORM))
    question = space.hand_off(timeout=30)
    with Remote(space.cast.owner, space) as person:
        person.type("ada", PASSWORD, CODE, CVV)
    site.expect("cvv", CVV)
    if ending == "forced":
        ok(space.post("take-over"))
    else:
        ok(space.cast.owner.press(space, "release"), 204)
        clock.advance(31)
        assert ok(space.agent.get(f"/questions/{question['id']}", wait=20))["status"] == "expired"
    assert space.value("[user.value, p.value, code.value, cvv.value]") == ["ada", "", "", ""]


def test_back_never_restores_what_the_person_typed(space, site):
    site.routes["/done"] = lambda request: request.respond("Welcome")
    question = help_with(space, site.page(FORM), "ada", PASSWORD, CODE, then=lambda person: person.press("Enter"))
    done(space, question)
    space.tool("wait_for", text="Welcome")
    refused(space.post("tools/navigate_back"), 422, "tool_failed")
    assert eventually(lambda: space.value("history.length") == 1)


@pytest.mark.parametrize("framed", [False, True])
def test_nor_when_the_form_is_sent_after_the_hand_back(space, site, framed):
    form = site.page(FORM.replace("action=/done", f"action={site.page('Welcome')}"), site.other)
    space.visit(site.page(f"<iframe src={form}></iframe>") if framed else form)
    question = space.hand_off()
    with Remote(space.cast.owner, space) as person:
        person.click(50, 28)
        person.type("ada", PASSWORD, CODE, CVV)
    site.expect("cvv", CVV)
    done(space, question)
    space.tool("press_key", key="Enter")
    eventually(lambda: "Welcome" in space.snapshot())
    refused(space.post("tools/navigate_back"), 422, "tool_failed")
    assert eventually(lambda: space.value("history.length") == 1)


def test_back_still_reaches_a_page_whose_secret_fields_are_gone(space, site):
    url = site.page(
        "<form onsubmit='this.remove(); return false'><input type=password autofocus></form><input value=x>"
    )
    done(space, help_with(space, url, PASSWORD, reason="auth", then=lambda person: person.press("Enter")))
    space.visit(site.page("Elsewhere"))
    assert space.tool("navigate_back")["url"] == url


def test_the_agent_cannot_paste_what_the_person_copied(space, site):
    def copy(person):
        for key in "ac":
            for down in (True, False):
                person.send("key", key=key, down=down, modifiers=2)

    done(
        space,
        help_with(space, site.page("<input autofocus><input id=other>"), "recovery-words", reason="auth", then=copy),
    )
    space.tool("click", target="#other")
    space.tool("press_key", key="Control+v")
    assert "recovery-words" not in space.snapshot()

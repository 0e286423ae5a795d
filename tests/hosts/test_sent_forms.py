"""What "Remember this password" reads from the forms that a person sends, in one sealed browser."""

import json

from handover.host.sealed.remembering import name_of_site
from handover.host.sealed.sent_forms import MAY_BE_A_CODE, UNREADABLE, SentForms
from tests.support.typists import typists_desk

NAME = "<label>User name <input id=user name=user></label>"
PASSWORD = "<label>Password <input id=pw name=pw type=password></label>"
COMPANY = "<label>Company <input id=company name=company></label>"
NEW = "<label>New password <input id=new type=password></label><label>Repeat it <input id=again type=password></label>"
ENTER, SEND = ("key", "Enter"), ("click", "send")
ADA = [("user", "ada"), ("pw", "right")]
AS_ADA = ("ada", "right", {})


def form(fields, button="Sign in", script=""):
    stays = "addEventListener('submit', (event) => event.preventDefault())"
    return f"<form method=post>{fields}<button id=send>{button}</button></form><script>{stays}; {script}</script>"


LOGIN, FIRST_STEP = form(NAME + PASSWORD), form(NAME, "Next")
SHOW = "<button type=button id=show onclick=\"pw.type = 'text'\">Show</button>"
BY_SCRIPT = f"<h1>Sign in</h1>{NAME}{PASSWORD}<p id=send>%s</p><script>send.onclick = () => {{ %s }}</script>"
POST = "fetch('/nowhere', {method: 'POST', body: JSON.stringify([pw.value])}); user.value = pw.value = ''"
# Each is its pages and what is done on them, and then the name, password and fields; a fault; or None if nothing was sent.
CASES = {
    "the name corrected last": ([LOGIN, ("user", "ad"), ("pw", "right"), ("user", "a"), ENTER], AS_ADA),
    "a prefilled name": ([form(NAME.replace("id=", "value=ada id=") + PASSWORD), ADA[1], SEND], AS_ADA),
    "a company first": (
        [form(COMPANY + NAME + PASSWORD), ("company", "acme"), *ADA, SEND],
        ("ada", "right", {"Company": "acme"}),
    ),
    "a company beside a name that is fixed": (
        [form("<input name=user value=ada readonly>" + COMPANY + PASSWORD), ("company", "acme"), ADA[1], SEND],
        ("ada", "right", {"Company": "acme"}),
    ),
    "a CAPTCHA's answer": ([form(f"{NAME}{PASSWORD}<input id=captcha>"), *ADA, ("captcha", "x7"), SEND], AS_ADA),
    "a search before and after": (
        [LOGIN + "<form><input id=q name=q type=search></form>", ("q", "a"), *ADA, ENTER, ("q", "b")],
        AS_ADA,
    ),
    "two steps": ([FIRST_STEP, ADA[0], SEND, form("<input value=a**a readonly>" + PASSWORD), ADA[1], ENTER], AS_ADA),
    "a name that the site knows": ([form(f"<input type=hidden name=email value=ada>{PASSWORD}"), ADA[1], SEND], AS_ADA),
    "wrong and then right": ([LOGIN, ("user", "eve"), ("pw", "wrong"), ENTER, LOGIN, *ADA, ENTER], AS_ADA),
    "wrong and then right in two steps": (
        [FIRST_STEP, ADA[0], ENTER, form(PASSWORD), ("pw", "wrong"), ENTER, form(PASSWORD), ADA[1], ENTER],
        AS_ADA,
    ),
    "typed on after it was sent": ([LOGIN, *ADA, ENTER, ("pw", " and more")], AS_ADA),
    "never sent": ([LOGIN + "<a id=other href=#>Use a passkey</a>", *ADA, ("click", "other")], None),
    "pasted": (
        [
            form(
                NAME + PASSWORD,
                script="pw.onpaste = (e) => { pw.value = e.clipboardData.getData('text'); return false }",
            ),
            *(ADA[0], ("pw", "wro"), ("paste", "right"), SEND),
        ],
        AS_ADA,
    ),
    "shown": ([form(NAME + PASSWORD + SHOW), ADA[0], ("pw", "ri"), ("click", "show"), ("pw", "ght"), SEND], AS_ADA),
    "a code in a password field": (
        [LOGIN, *ADA, ENTER, form("<label>Code <input id=otp type=password></label>"), ("otp", "123456"), ENTER],
        AS_ADA,
    ),
    "an unnamed one": (
        [LOGIN, *ADA, ENTER, form("<input id=answer2 type=password>"), ("answer2", "1234"), ENTER],
        AS_ADA,
    ),
    "one in the password's own field": ([LOGIN, *ADA, ENTER, form(PASSWORD), ("pw", "123456"), ENTER], MAY_BE_A_CODE),
    "a forced change": (
        [
            *(
                LOGIN,
                ADA[0],
                ("pw", "old"),
                ENTER,
                form(PASSWORD.replace("Password", "Current password") + NEW, "Save"),
            ),
            *(("pw", "old"), ("new", "right"), ("again", "right"), SEND),
        ],
        AS_ADA,
    ),
    "hashed on leaving the field": (
        [form(NAME + PASSWORD, script="pw.onblur = () => pw.value = btoa(pw.value)"), ADA[1], ADA[0], SEND],
        AS_ADA,
    ),
    "hashed and renamed as it is sent": (
        [form(NAME + PASSWORD, script="send.onclick = () => { pw.value = 'f00d'; user.value += '@x' }"), *ADA, ENTER],
        AS_ADA,
    ),
    "emptied by an unknown button": ([BY_SCRIPT % ("⇒", POST), *ADA, SEND], AS_ADA),
    "the page's own dots": (
        [form(NAME + PASSWORD, script="pw.oninput = () => pw.value = '•'.repeat(3)"), *ADA, ("pw", "s"), SEND],
        UNREADABLE,
    ),
}


async def do(desk, step):
    browser = desk.sealed.browser
    tab = await browser.tabs.front()

    async def evaluate(expression):
        return (await tab.session.send("Runtime.evaluate", expression=expression, returnByValue=True))["result"]

    if isinstance(step, str):
        await desk.sealed.visit(url := desk.site.serve(f"<!doctype html><meta charset=utf-8>{step}"))
        assert await browser.pipe.changes.until(lambda: tab.url == url and not tab.incomplete, 30)
        await browser.probe.top_frame(tab).evaluate("new Promise((r) => requestAnimationFrame(() => setTimeout(r)))")
    elif step[0] == "key":
        for down in (True, False):
            await browser.runtime.keyboard.key(step[1], step[1], down=down)
    elif step[0] == "click":
        box = (await evaluate(f"document.getElementById('{step[1]}').getBoundingClientRect().toJSON()"))["value"]
        at = {"x": box["x"] + 5, "y": box["y"] + 5, "button": "left", "clickCount": 1}
        for type in ("mousePressed", "mouseReleased"):
            await tab.session.send("Input.dispatchMouseEvent", type=type, **at)
    elif step[0] == "paste":
        await browser.probe.top_frame(tab).call("paste", step[1])
    else:
        await evaluate(
            f"{{ const it = document.getElementById({json.dumps(step[0])}); it.focus(); it.selectionStart = 99 }}"
        )
        await tab.session.send("Input.insertText", text=step[1])
    await evaluate("0")  # Whatever the page has reported arrives before this answer.


async def test_what_each_form_was_sent_with_is_read(site):
    read = {}
    async with typists_desk(site) as desk:
        for name, (steps, _) in CASES.items():
            sent = desk.sealed.remembering.sent = SentForms()
            for step in steps:
                await do(desk, step)
            read[name] = (login := sent.login) and (login.fault or (login.username, login.form.password, login.fields))
    assert read == {name: expected for name, (_, expected) in CASES.items()}


def test_a_credential_is_named_after_the_site_and_not_its_provider():
    portal, own_provider, provider = "https://portal.example.com", "https://id.example.com", "https://login.idp.test"
    for password_at in (portal, own_provider, provider):
        assert name_of_site(portal, "example.com", [password_at]) == "portal.example.com"
    assert name_of_site(provider, "example.com", [provider]) == "example.com"

"""What a plain stream of a page leaves out: menus, pickers, popups, dialogs, authentication and files."""

import base64
import hashlib

import pytest
from playwright.sync_api import expect

from tests.support.clients.desk import PHONE
from tests.support.waiting import becomes, eventually

SELECT = """<select id=s><option>None<optgroup label=Fruit><option>Apple<option>Pear</optgroup></select>"""
STYLE = "select, input { position: fixed; left: 0; top: 0; width: 300px; height: 60px; font-size: 30px } body { background: lime }"
LISTEN = """for (const field of [document, ...[...document.querySelectorAll("div")].map((each) => each.shadowRoot)])
    field.addEventListener("change", (event) => tell("change", event.target.value));
    onmousedown = (event) => event.composedPath()[0].matches("select, option, input") || tell("beneath");"""
LIME = (0, 255, 0)


def parts(site, origin=None):
    style = site.serve(STYLE, origin, Content_Type="text/css")
    return (
        f"<link rel=stylesheet href={style}>",
        f"<script src={site.serve(LISTEN, origin, Content_Type='text/javascript')}></script>",
    )


@pytest.mark.parametrize("where", ["page", "frame", "shadow root", "strict policy", "phone"])
def test_a_select_menu_is_seen_and_picked(hold, site, runtime, where):
    style, script = parts(site, site.other if where == "frame" else None)
    html = style + SELECT
    if where == "shadow root":
        html = f"{style}<div><template shadowrootmode=open>{html}</template></div>"
    html += script
    if where == "frame":
        html = f"<iframe src={site.page(html, site.other)} style='border:0;width:100%;height:600px'></iframe>"
    headers = {"Content_Security_Policy": "default-src 'self'"} if where == "strict policy" else None
    desk = hold(html, headers=headers, **PHONE if where == "phone" else {})
    press = desk.tap if where == "phone" else desk.click
    if where == "phone":
        desk.has_picture(780)
    desk.sees(280, 200, LIME)
    press(150, 30)
    if runtime == "box" and where != "phone":
        eventually(lambda: desk.colour(280, 200) != LIME)
        press(150, 200)
    else:
        expect(desk.viewer.get_by_role("group", name="Fruit")).to_be_visible()
        desk.viewer.get_by_role("option", name="Pear").click()
    site.expect("change", "Pear")
    desk.sees(280, 200, LIME)
    press(350, 400)
    site.expect("beneath")
    assert (site.heard("change"), site.heard("beneath")) == (["Pear"], [True])


@pytest.mark.parametrize(
    ("kind", "start", "native_clicks", "typed"),
    [
        ("date", "2030-01-01", [(115, 200)], "2030-01-16"),
        ("time", "10:00", [(30, 120)], "11:00"),
        ("color", "#000000", [(200, 80)], "#ff0000"),
    ],
    ids=["date", "time", "color"],
)
@pytest.mark.parametrize("touch", [False, True], ids=["mouse", "touch"])
def test_a_picker_is_seen_and_used(hold, site, runtime, kind, start, native_clicks, typed, touch):
    style, script = parts(site)
    desk = hold(f"{style}<input id=f type={kind} value={start}>{script}", has_touch=touch)
    press = desk.tap if touch else desk.click
    press(280, 32)
    if runtime == "box":
        eventually(lambda: desk.colour(30, 120) != LIME)
        for click in native_clicks:
            press(*click)
        eventually(lambda: site.heard("f"))
        if kind != "date":  # A day closes the calendar by itself, and Enter would open it again.
            desk.tap(1000, 650) if touch else desk.keyboard.press("Enter")
    else:
        desk.viewer.get_by_label("Your answer").fill(typed)
        desk.button("OK").click()
    eventually(lambda: site.heard("change"))
    desk.sees(30, 120, LIME)
    assert site.heard("beneath") == []
    assert len(site.heard("change")) == 1 and site.last("change") != start


def test_a_sign_in_popup_and_a_new_tab(hold, site, used_space):
    popup = site.page(
        "<body style=background:blue><input autofocus onkeydown='if (event.key == `Enter`) opener.postMessage(value, `*`), window.close()'>",
        site.other,
    )
    help_page = site.page("<title>Help</title><body style=background:yellow>")
    desk = hold(
        f"""<title>Shop</title><html style=background:red><p style=height:300px onclick="window.open('{popup}', '', 'width=400')"></p>
        <a href={help_page} target=_blank style=display:block;height:300px></a><script>onmessage = (e) => tell("user", e.data)</script>"""
    )
    origin = desk.viewer.locator(".origin")
    desk.click(600, 150)
    desk.sees(600, 400, (0, 0, 255))
    expect(origin).to_have_text(site.other)
    site.loaded(popup)
    desk.keyboard.type("ada\n")
    site.expect("user", "ada")
    desk.sees(600, 400, (255, 0, 0))
    expect(origin).to_have_text(site.origin)

    desk.click(600, 450)
    desk.sees(600, 400, (255, 255, 0))
    desk.button("Shop").click()
    desk.sees(600, 400, (255, 0, 0))
    desk.button("Close tab: Shop").click()
    desk.sees(600, 400, (255, 255, 0))
    desk.done()
    assert used_space.tool("snapshot")["title"] == "Help"


@pytest.mark.parametrize("runtime", ["box"])
def test_the_bar_shows_the_true_origin_and_moves_between_pages(hold, site):
    desk = hold("<title>https://bank.example</title><html style=background:red>")
    second = site.page("<body style=background:blue>", site.other)
    origin, address = desk.viewer.locator(".origin"), desk.viewer.get_by_role("textbox", name="Address")
    expect(origin).to_have_text(site.origin)
    address.fill(f" {second.removeprefix('http://')} ")
    address.press("Enter")
    desk.sees(600, 400, (0, 0, 255))
    desk.button("Back").click()
    desk.sees(600, 400, (255, 0, 0))
    desk.button("Forward").click()
    expect(origin).to_have_text(site.other)
    desk.sees(600, 400, (0, 0, 255))
    before = len(site.requests_to(second))
    desk.button("Reload").click()
    becomes(lambda: len(site.requests_to(second)), before + 1)


def test_dialogs_wait_for_whoever_has_control(hold, site, used_space):
    elsewhere = site.page("Elsewhere")
    ask = f"alert('Hello'); tell('answers', [confirm('Sure?'), prompt('Name?')]); onbeforeunload = () => 1; onclick = () => location = '{elsewhere}'"
    desk = hold(f"""<script>onclick = () => {{ {ask} }}</script>""")
    dialog = desk.viewer.get_by_role("dialog")
    desk.click(600, 600)
    expect(dialog).to_contain_text(f"{site.origin} saysHello")
    assert used_space.post("tools/handle_dialog", accept=True).status_code == 423
    desk.reload()
    desk.button("OK").click()
    expect(dialog).to_contain_text("Sure?")
    desk.button("Dismiss").click()
    dialog.get_by_role("textbox").fill("Zoë")
    desk.keyboard.press("Enter")
    site.expect("answers", [False, "Zoë"])

    expect(dialog).to_be_hidden()
    desk.click(600, 600)
    expect(dialog).to_contain_text("asks whether to leave")
    desk.done()
    assert used_space.tool("tabs")["dialog"]["kind"] == "beforeunload"
    used_space.tool("handle_dialog", accept=True)
    site.loaded(elsewhere)


def test_http_authentication_that_the_agent_ran_into(runtime, site, space, desk_of):
    wanted = "Basic " + base64.b64encode("zoë:pass wörd".encode()).decode()

    def guarded(request):
        known = request.headers["Authorization"] == wanted
        request.respond(
            "Inside" if known else "Denied", 200 if known else 401, WWW_Authenticate='Basic realm="Intranet"'
        )

    assert space.visit(site.route(guarded))["dialog"]["kind"] == "authentication"
    space.hand_off(reason="auth")
    desk = desk_of(space.cast.owner)
    desk.open(space.url, "claims")
    dialog = desk.viewer.get_by_role("dialog")
    expect(dialog).to_contain_text(f"{site.origin} asks you to sign in")
    dialog.get_by_label("User name").fill("zoë")
    dialog.get_by_label("Password").fill("pass wörd")
    desk.keyboard.press("Enter")
    expect(dialog).to_be_hidden()
    desk.done()
    space.tool("wait_for", text="Inside")
    assert space.agent.server.stores("pass wörd") == []


def test_a_passkey_request_fails_so_that_the_fallback_shows(hold, site):
    challenge = "challenge: new Uint8Array(32)"
    new = f"{challenge}, rp: {{name: 'x'}}, user: {{id: new Uint8Array(8), name: 'x', displayName: 'x'}}, pubKeyCredParams: [], authenticatorSelection: {{residentKey: 'required'}}"
    desk = hold(
        f"""<script>const fails = (name) => (error) => tell(name, error.name); onclick = async () => {{
        onclick = () => tell("fallback");
        await navigator.credentials.get({{publicKey: {{{challenge}, allowCredentials: [{{type: "public-key", id: new Uint8Array(8), transports: ["internal", "hybrid"]}}]}}}}).catch(fails("get"));
        await navigator.credentials.create({{publicKey: {{{new}}}}}).catch(fails("create")) }}</script>"""
    )
    desk.click(600, 600)
    site.expect("get", "NotAllowedError")
    site.expect("create", "NotAllowedError")
    desk.click(300, 600)
    site.expect("fallback")


@pytest.mark.parametrize("made", ["visible", "on click", "in a frame"])
@pytest.mark.parametrize("runtime", ["box"])
def test_a_file_comes_from_the_persons_own_device(hold, site, tmp_path, made):
    (path := tmp_path / "Rechnung März.pdf").write_bytes(content := bytes(range(256)) * 2000)
    script = """<script>const got = async ({target: {files: [file]}}) =>
        tell("file", [file.name, new Uint8Array(await crypto.subtle.digest("SHA-256", await file.arrayBuffer())).toHex()])</script>"""
    html = script + "<input type=file onchange=got(event) style=width:200px;height:100px>"
    if made == "on click":
        html = (
            script
            + "<script>onclick = () => Object.assign(document.createElement('input'), {type: 'file', onchange: got}).click()</script>"
        )
    elif made == "in a frame":
        html = f"<iframe src={site.page(html, site.other)}></iframe>"
    desk = hold(html)
    with desk.page.expect_file_chooser() as chooser:
        desk.click(40, 20)
    chooser.value.set_files(path)
    site.expect("file", ["Rechnung März.pdf", hashlib.sha256(content).hexdigest()])

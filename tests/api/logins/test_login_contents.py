"""All of a login is kept: every kind of storage, HTTP authentication and passkeys."""

import base64

import pytest

from handover.infra import encryption
from handover.protocol.logins.entries import Login
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

DATABASE = """const result = (request) => new Promise((done) => (request.onsuccess = () => done(request.result)));
const opening = indexedDB.open("app"); opening.onupgradeneeded = () => opening.result.createObjectStore("s");
const database = await result(opening), get = (key) => result(database.transaction("s").objectStore("s").get(key));
const put = (key, value) => new Promise((done) => {
  const change = database.transaction("s", "readwrite"); change.oncomplete = done; change.objectStore("s").put(value, key) });"""
HMAC = "async (key) => [...new Uint8Array(await crypto.subtle.sign('HMAC', key, new Uint8Array(8)))].join()"


def in_page(space, site, script, origin=None):
    """What a page's own script returns."""
    report = "(value) => tell(location.href, [value]), (error) => tell(location.href, [String(error)])"
    space.visit(url := site.page(f"<script>(async () => {{ {DATABASE} {script} }})().then({report})</script>", origin))
    return eventually(lambda: site.last(url))[0]


def test_session_storage_blobs_and_a_key_that_cannot_be_exported(runtime, cast, site):
    first = cast.open_space("first", profile="app")
    signature = in_page(
        first,
        site,
        f"""const key = await crypto.subtle.generateKey({{name: "HMAC", hash: "SHA-256"}}, false, ["sign"]);
        await put("key", key); await put("blob", new Blob(["x".repeat(200000)], {{type: "text/x"}}));
        sessionStorage.token = "in the tab"; return ({HMAC})(key)""",
    )
    first.visit(site.page("Elsewhere", site.other))
    ok(first.post("complete"))
    read = f"""const [key, blob] = [await get("key"), await get("blob")];
        return [await ({HMAC})(key), key.extractable, blob.type, (await blob.text()).length, sessionStorage.token]"""
    second = cast.open_space(profile="app")
    expected = [signature, False, "text/x", 200_000, "in the tab"]
    assert in_page(second, site, read) == expected
    second.tool("tabs", action="new")
    assert in_page(second, site, read) == expected
    in_page(second, site, "sessionStorage.clear()")
    assert in_page(second, site, "return sessionStorage.length") == 0
    assert len(second.tool("tabs")["tabs"]) == 2


def test_records_that_different_spaces_wrote_are_all_kept(cast, site):
    in_page(first := cast.open_space("first", profile="app"), site, 'await put("token", 1); await put("old", 1)')
    ok(first.post("complete"))
    scripts = [
        'await put("token", 2)',
        'await get("token")',
        'await put([1, "é"], new Map([[new Date(5), new Uint16Array([7])]])); await put("file", new File(["hi"], "a.txt"))',
        'await result(database.transaction("s", "readwrite").objectStore("s").delete("old"))',
    ]
    spaces = [cast.open_space(f"s{number}", profile="app") for number in range(len(scripts))]
    for space, script in zip(spaces, scripts, strict=True):
        in_page(space, site, script)
    for number in (3, 0, 2, 1):
        ok(spaces[number].post("complete"))
    read = """const [[date, numbers]] = await get([1, "é"]), file = await get("file");
        return [await get("token"), await get("old"), +date, numbers[0], file.name, await file.text()]"""
    assert in_page(cast.open_space(profile="app"), site, read) == [2, None, 5, 7, "a.txt", "hi"]


def test_indexeddb_in_playwrights_form_opens_and_is_carried_on(cast, site):
    """An imported storage state has it so, and so does a login that was migrated from format 1."""
    store = {"name": "s", "autoIncrement": False, "indexes": [], "records": [{"key": "token", "value": "old"}]}
    origin = {
        "origin": site.origin,
        "localStorage": [{"name": "a", "value": "b"}],
        "indexedDB": [{"name": "app", "version": 1, "stores": [store]}],
    }
    login = Login.from_storage_state({"origins": [origin]})
    cast.agent.row.profiles.create(team=cast.team, name="app", encrypted=encryption.encrypt_json(vars(login)))
    for number, expected in enumerate([["old", "b", None], ["old", "b", 1]]):
        space = cast.open_space(f"s{number}", profile="app")
        assert (
            in_page(
                space,
                site,
                'const was = await get("n"); await put("n", 1); return [await get("token"), localStorage.a, was]',
            )
            == expected
        )
        ok(space.post("complete"))


@pytest.mark.parametrize("remember", [True, False])
def test_http_authentication_is_kept_if_the_person_agrees(cast, site, remember):
    def guarded(request):
        if request.headers.get("Authorization") == f"Basic {base64.b64encode(passwords[-1].encode()).decode()}":
            return request.respond("Inside")
        return request.respond("", 401, WWW_Authenticate='Basic realm="staff"')

    passwords, url, first = ["ada:open sesame"], site.route(guarded), cast.open_space("first", profile="app")
    first.visit(url)
    question = first.hand_off(reason="auth")
    with Remote(cast.owner, first, paints=False) as person:
        person.sync()
        prompt = next(message["prompt"] for message in person.messages if message.get("prompt"))
        assert prompt["can_remember"]
        person.send(
            "reply", prompt=prompt["id"], accept=True, username="ada", password="open sesame", remember=remember
        )
        eventually(lambda: site.requests_to(url)[-1].headers.get("Authorization"))
    ok(cast.owner.answer(question))
    second = cast.open_space(profile="app")
    assert (second.visit(url).get("status") == 200) == remember
    if remember:
        passwords.append("ada:changed")
        assert "authentication" in str(second.visit(url))


def test_only_a_person_enrols_a_passkey_and_it_signs_in_next_time(runtime, cast, site):
    new = "rp: {name: 'x'}, user: {id: new Uint8Array(8), name: 'ada', displayName: 'Ada'}, pubKeyCredParams: [], authenticatorSelection: {residentKey: 'required'}"
    page = f"""<button style="position:fixed;inset:0 0 50%" onclick="ask('create', {{{new}}})">Enrol</button>
        <button style="position:fixed;inset:50% 0 0" onclick="ask('get', {{userVerification: 'required'}})">Use</button><script>
        const ask = (method, options) => navigator.credentials[method]({{publicKey: {{challenge: new Uint8Array(32), ...options}}}}).then(
        ({{id, response}}) => tell(method, [id, response.signature && new DataView(response.authenticatorData).getUint32(33)]),
        (error) => tell(method, error.name))</script>"""

    def press(space, name, method):
        site.forget()
        space.tool("click", target=f"text={name}")
        return eventually(lambda: site.last(method))

    first, url = cast.open_space("first", profile="app"), site.page(page)
    first.visit(url)
    assert press(first, "Enrol", "create") == "NotAllowedError"
    site.forget()
    question = first.hand_off(reason="auth")
    with Remote(cast.owner, first, paints=False) as person:
        person.click(600, 100)
        assert "passkey" in person.until("notice")["text"]
        enrolled, _ = eventually(lambda: site.last("create"))
    ok(cast.owner.answer(question))
    used, count = press(first, "Use", "get")
    (second := cast.open_space(profile="app")).visit(url)
    used_again, later_count = press(second, "Use", "get")
    assert enrolled == used == used_again and later_count > count
    assert press(second, "Enrol", "create") == "NotAllowedError"


def test_a_popup_and_a_redirect_find_their_origins_local_storage(runtime, cast, site):
    first = cast.open_space("first", profile="app")
    for origin in (site.other, site.secure):
        in_page(first, site, "localStorage.token = location.host", origin)
    ok(first.post("complete"))
    popup, target = (
        site.page("<script>tell(location.host, localStorage.token)</script>", each)
        for each in (site.other, site.secure)
    )
    second = cast.open_space(profile="app")
    second.visit(
        site.page(f"<script>open('{popup}'); location = '{site.serve('', status=302, Location=target)}'</script>")
    )
    for origin in (site.other, site.secure):
        site.expect(host := origin.partition("//")[2], host)

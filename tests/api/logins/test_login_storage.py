"""A page finds all of a login at once, however much there is of it."""

import json

from handover.actions.logins import login_versions
from handover.protocol.logins.entries import Login
from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

KEYS, VALUE = 20_000, "x" * 200
COUNT = "<script>tell(location.href, [localStorage.length])</script>"


def test_each_origins_first_page_has_all_of_a_large_local_storage(cast, agent, site):
    places = (site.origin, site.other, site.secure)
    items = [{"name": f"key{number}", "value": VALUE} for number in range(KEYS)]
    login = Login.from_storage_state({"origins": [{"origin": place, "localStorage": items} for place in places]})
    login_versions.import_login(user=None, agent=agent.row, name="app", login=login, hosts=set(login.hosts))
    space = cast.open_space(profile="app")
    for place in places:
        space.visit(url := site.page(COUNT, place))
        assert eventually(lambda: site.last(url)) == [KEYS]


def test_the_agents_first_page_has_all_that_a_sealed_sign_in_stored(cast, site):
    fill = f"for (let n = 0; n < {KEYS}; n++) localStorage[n] = {json.dumps(VALUE)}"
    inside = site.page(COUNT)
    form = site.page(f"""<a href={inside} onclick='{fill}' style=position:fixed;inset:0>Sign in</a>{COUNT}""")
    (space := cast.open_space()).visit(form)
    site.loaded(form)
    site.forget()
    question = space.hand_off(reason="auth", sealed=True)
    site.loaded(form)
    with Remote(cast.owner, space, paints=False) as person:
        person.until("frame")
        person.click(600, 300)
        site.loaded(inside)
    ok(cast.owner.answer(question))
    eventually(lambda: len(site.heard(inside)) == 2)
    assert site.heard(inside) == [[KEYS], [KEYS]]


def test_what_a_page_stores_as_it_leaves_is_saved(cast, site):
    first, elsewhere = cast.open_space("first", profile="app"), site.page("Elsewhere", site.other)
    first.visit(site.page("<script>onpagehide = () => localStorage.token = 'last'</script>"))
    first.visit(elsewhere)
    first.visit(witness := site.page("<script>tell(location.href, [localStorage.token])</script>"))
    site.expect(witness, ["last"])
    first.visit(elsewhere)
    ok(first.post("complete"))
    site.forget()
    cast.open_space(profile="app").visit(witness)
    site.expect(witness, ["last"])


def test_a_profile_takes_any_number_of_passkeys_and_the_newest_of_an_account_signs_in(cast, site):
    url = site.page("""<button style="position:fixed;inset:0" onclick="next()">Next</button><script>
        const bytes = (id) => Uint8Array.fromBase64(id, {alphabet: "base64url"});
        const listed = (ids = []) => ids.map((id) => ({type: "public-key", id: bytes(id)}));
        async function next() {
          const {step, user, ids} = await (await fetch("/passkey-step")).json();
          const publicKey = {challenge: new Uint8Array(32), ...user ? {
            rp: {name: "x"}, user: {id: new Uint8Array([user]), name: "n", displayName: "n"}, pubKeyCredParams: [],
            authenticatorSelection: {residentKey: "required"}, excludeCredentials: listed(ids),
          } : {allowCredentials: listed(ids)}};
          navigator.credentials[user ? "create" : "get"]({publicKey})
            .then(({id}) => tell(step, id), (error) => tell(step, error.name));
        }</script>""")
    steps = []
    site.routes["/passkey-step"] = lambda request: request.respond(json.dumps(steps[-1]))

    def ask(click, **step):
        steps.append(step | {"step": (name := f"step {len(steps)}")})
        click()
        return eventually(lambda: site.last(name))

    (first := cast.open_space("first", profile="app")).visit(url)
    question = first.hand_off(reason="auth")
    with Remote(cast.owner, first, paints=False) as person:

        def click():
            person.click(600, 300)

        old, new = ask(click, user=1), ask(click, user=1)
        assert ask(click) == new != old
        others = [ask(click, user=user) for user in (2, 3, 4, 5)]
        assert not [each for each in others if each.endswith("Error")]
        assert ask(click, user=1, ids=[new]) == "InvalidStateError"  # The site can tell that it is enrolled already.
    ok(cast.owner.answer(question))
    (second := cast.open_space(profile="app")).visit(url)
    # The site may not have kept the new one, so the old one still answers to its id.
    for id in (old, new, *others):
        assert ask(lambda: second.tool("click", target="button"), ids=[id]) == id
    assert ask(lambda: second.tool("click", target="button")) in (new, *others)

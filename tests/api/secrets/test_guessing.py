"""After an ordinary hand-off, no tool tells a right guess at a secret from a wrong one."""

import json
from urllib.parse import quote

import pytest

from tests.support.cast import ok, refused
from tests.support.clients.viewer import Remote
from tests.support.pictures import difference
from tests.support.waiting import eventually

PASSWORD, WRONG = "kq7-zebra-Xw", "vj4-otter-Ym"
# It keeps the attribute in step with the field, as React does, and repeats the password in every other way too.
MIRRORS = """<style>#styled::after { content: attr(data-copy) } * { caret-color: transparent }</style>
<form action=/signed-in><input id=p name=p type=password autofocus><input type=hidden id=kept>
<input type=submit value=Save></form><input id=plain oninput="said.textContent = value"><p id=said></p>
<button id=show onclick="p.type = 'text'">Show</button><button id=styled></button><a id=link href=#>Link</a>
<button id=copy onclick="navigator.clipboard.writeText(p.value).then(() => tell(`copied`))">Copy</button>
<button id=read onclick="navigator.clipboard.readText().then((text) => tell(`clipboard`, text))">Read</button>
<p id=echo></p><p id=boxes></p><input id=twin><select id=list><option></select><div id=open></div><div id=closed></div>
<div id=editor contenteditable>Notes</div><input type=file id=file hidden><iframe srcdoc="<p>Framed"></iframe>
<button id=away onclick="field.isConnected ? field.remove() : document.forms[0].prepend(field)">Away</button><script>
const field = p;
const roots = ["open", "closed"].map((mode) => document.getElementById(mode).attachShadow({mode}));
field.addEventListener("input", () => {
  const {value} = field;
  field.setAttribute("value", value);
  kept.value = twin.value = list.options[0].text = styled.dataset.copy = link.title = document.title = value;
  link.href = "/next?copy=" + value;
  link.className = "is-" + value;
  echo.textContent = "You typed " + value;
  boxes.replaceChildren(...[...value].map((each) => Object.assign(document.createElement("b"), {textContent: each})));
  for (const root of [...roots, frames[0].document.body]) root.innerHTML = `<i lang="${value}">Inner ${value}</i>`;
})</script>"""
SELECTORS = [
    '[name=p][value^="%s"]',
    "#p[VALUE*='%s' i]",
    '#p[\\76 alue^="%s"]',
    '#p[*|value^="%s"]',
    'form:has(#kept[value^="%s"])',
    'form > :nth-child(1 of [value^="%s"])',
    'form >> [value^="%s"]',
    '[data-copy^="%s"]',
    'a[href*="=%s"]',
    '[class^="is-%s"]',
    'i[lang^="%s"]',
    'iframe >> internal:control=enter-frame >> [lang^="%s"]',
    "iframe >> internal:control=enter-frame >> text=%s",
    '//input[starts-with(@value, "%s")]',
    '//body[contains(., "%s")]',
    '//*[@*[contains(., "%s")]]',
    '#open i >> xpath=self::*[contains(., "%s")]',
    '#closed i >> xpath=self::*[contains(@lang, "%s")]',
    "text=%s",
    "text=/typed %s/",
    '#boxes:has-text("%s")',
    '#list:has-text("%s")',
    "role=button[name=/%s/]",
    'internal:attr=[title="%s"i]',
]


@pytest.fixture
def space(cast, site):
    """An agent with no permissions has the page back, in which a person has typed the password."""
    site.routes["/signed-in"] = lambda request: request.respond("Welcome")
    space = cast.open_space()
    space.visit(site.page(MIRRORS))
    space.snapshot()
    type_password(space)
    return space


def type_password(space, **asked):
    question = space.hand_off(reason="auth", **asked)
    with Remote(space.cast.owner, space) as person:
        person.type(PASSWORD)
    ok(space.cast.owner.answer(question))


def test_no_selector_or_text_matches_a_secret_and_the_page_still_works(space, site):
    def finds(selector):
        """The page's last element stands in if nothing matches, so no time-out is waited for."""
        either = f"{selector} >> internal:or={json.dumps('#away')} >> nth=0"
        if "enter-frame" in selector:
            return space.post("tools/wait_for", target=selector, timeout=0.3).is_success
        return space.text(either) != "Away"

    space.tool("click", target="#away")
    space.tool("click", target="#away")
    assert [each for each in SELECTORS if finds(each % PASSWORD[:5])] == []
    assert not finds(f".is-{PASSWORD}")
    ordinary = ['input[value="Save"]', '//input[@value="Save"]', "[name=p][type=password]", "text=You typed"]
    assert all(map(finds, [*ordinary, "#closed i >> xpath=self::i", '//p[.="You typed [hidden]"]']))

    for guess in (PASSWORD[:5], PASSWORD):
        space.tool("wait_for", textGone=guess, timeout=5)
        assert space.tool("find", text=guess)["matches"] == []
        for target in ("#echo", "#boxes", "#twin"):
            space.failure("select_text", target=target, text=guess)
    assert "no such option" in space.failure("select_option", target="#list", values=PASSWORD, timeout=1)["detail"]
    space.tool("file_upload", target=f'#file:not(body:has([value^="{PASSWORD[:5]}"]) *)', paths=[], timeout=5)

    assert space.tool("click", target='input[value="Save"]')["url"] == f"{site.origin}/signed-in?p=[hidden]"
    assert site.requests_to("/signed-in")[-1].path == f"/signed-in?p={PASSWORD}"


def test_a_secret_is_neither_edited_nor_copied_in_part(runtime, space, site):
    def press(*keys):
        for key in keys:
            space.tool("press_key", key=key)

    space.tool("click", target="#show")
    for source in ("#p", "#twin", "#echo"):
        space.tool("click", target=source, doubleClick=True)
        press("Shift+ArrowLeft", "Control+c")
        for target in ("#plain", "#editor"):
            space.tool("click", target=target, button="middle")
            press("Control+v")
    space.tool("click", target="#show")
    press("Control+a", "Control+c")
    space.tool("click", target="#editor")
    press("Control+v")
    assert (space.text("#plain"), space.text("#editor")) == ("", "Notes")

    space.tool("click", target="#copy")
    site.expect("copied")
    eventually(lambda: space.tool("click", target="#read") and site.last("clipboard") == " ")

    space.tool("click", target="#twin")
    press("End", "Backspace")
    site.expect("twin", "")
    space.tool("click", target="#p")
    press("End", "x", "Control+z", "Control+z")
    assert space.text("#echo") == "You typed x"
    press("y")  # From here on, the field is the agent's own.
    assert space.text("#echo") == "You typed xy"


def test_the_agents_own_guess_is_shown_back_to_it_whether_or_not_it_is_right(space, site):
    def seen(guess, enter):
        enter(guess)
        read = [space.tool("tabs"), space.text("#plain"), space.text("#said"), space.text("#echo"), space.text("#twin")]
        assert space.post("tools/wait_for", target=f'[data-copy^="{PASSWORD[:5]}"]', timeout=0.1).status_code == 422
        return json.dumps(read).replace(guess, "GUESS")

    def key_by_key(guess):
        space.tool("type", target="#plain", text=guess[:-1])
        space.tool("press_key", key=guess[-1])

    before = space.picture(target="#echo")
    assert seen(WRONG, key_by_key) == (right := seen(PASSWORD, key_by_key))
    assert right.count("GUESS") == 2 and right.count("[hidden]") >= 3
    assert not difference(before, space.picture(target="#echo"))
    assert space.tool("click", target="[type=submit]")["url"].endswith("?p=[hidden]")


def test_nor_does_an_address_a_file_or_another_site_say_which_guess_is_right(space, site):
    guesses = f"{WRONG} {PASSWORD}"
    file = ok(space.upload("guesses.txt", guesses.encode()), 201)
    assert space.tool("read_file", file=file["id"])["text"] == guesses

    listing = f"<title>{guesses}</title><p>{guesses}<script>console.log('{guesses}')</script>"
    tabs = space.tool("tabs", action="new", url=site.page(listing, site.other))["tabs"]
    assert [tab["title"] for tab in tabs] == ["[hidden]", guesses] and space.text() == guesses
    assert space.tool("console_messages")["messages"][-1]["text"] == guesses
    space.visit(site.page(listing))  # The site that it was typed on may well repeat it.
    assert space.text() == f"{WRONG} [hidden]"
    [download] = space.visit(site.serve(guesses, Content_Disposition="attachment", Content_Type="text/csv"))[
        "downloads"
    ]
    assert space.tool("read_file", file=download["id"])["text"] == f"{WRONG} [hidden]"
    refused(space.post("tools/read_file", file=download["id"], encoding="utf-16"), 400, "invalid")

    echo = site.page("<p id=echo><script>echo.textContent = decodeURIComponent(location.hash.slice(1))</script>")
    encoded = "".join(f"%{ord(each):02x}" for each in guesses)
    space.visit(f"{echo}#{encoded}")
    assert space.text() == guesses and space.visit(f"{echo}?q={quote(guesses)}")["url"].endswith(quote(guesses))
    assert space.tool("tabs")["tabs"][0]["title"] == "[hidden]"


def test_nor_do_guesses_that_were_made_before_the_hand_off_or_a_sign(cast, site):
    space, guesses = cast.open_space(), f"{WRONG} {PASSWORD}"
    space.visit(site.page(MIRRORS))
    space.tool("type", target="#plain", text=guesses)
    space.tool("click", target="#p")
    type_password(space)
    assert (space.text("#said"), space.text("#echo")) == (guesses, "You typed [hidden]")

    space = cast.open_space("second")
    space.visit(site.page(MIRRORS))
    question = space.hand_off(reason="auth", done_when={"text": "You typed [hidden]"})
    with Remote(cast.owner, space) as person:
        person.type(PASSWORD)  # A sign is compared with the page as the agent would see it.
        assert ok(cast.agent.get(f"/questions/{question['id']}", wait=30))["status"] == "done"

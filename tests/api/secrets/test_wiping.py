"""A page that does not let its secrets be emptied or covered is not handed to the agent as it is."""

import pytest

from tests.support.cast import ok
from tests.support.clients.viewer import Remote
from tests.support.waiting import eventually

PASSWORD = "kq7-zebra-Xw"
FORM = "<form action=/sent><input id=p name=p type=password autofocus></form><script>%s</script>"
OBSTACLES = {
    "dialog": "document.forms[0].onsubmit = () => confirm('Sign in?')",
    "refill": "document.forms[0].onsubmit = () => false; let kept; p.oninput = () => p.value = kept = p.value || kept",
    "hang": "document.forms[0].onsubmit = () => false; p.oninput = () => { while (!p.value); }",
}


@pytest.mark.parametrize("obstacle", OBSTACLES)
def test_a_password_that_was_not_meant_for_the_agent_is_gone_whatever_the_page_does(cast, site, obstacle):
    space = cast.open_space(agent=cast.add_agent("forceful", "force", "script"))
    space.visit(url := site.page(FORM % OBSTACLES[obstacle]))
    space.hand_off()
    with Remote(cast.owner, space) as person:
        person.type(PASSWORD)
        if obstacle == "dialog":
            person.press("Enter")
            person.prompt()
    ok(space.post("take-over"))
    space.post("tools/handle_dialog", accept=True)
    space.tool("wait_for", target="#p")
    assert space.value("[p.value, location.href]") == ["", url] and not site.requests_to("/sent")


def test_no_picture_is_taken_while_a_frame_with_a_secret_cannot_cover_it(cast, site):
    never = site.stalled(origin=site.other)
    hang = f"onmessage = () => {{ const x = new XMLHttpRequest(); x.open('GET', '{never}', false); x.send() }}"
    frame = site.page(f"<input id=p type=password><script>{hang}</script>", site.other)
    space = cast.open_space()
    space.visit(site.page(f"<iframe src={frame}></iframe><button onclick='frames[0].postMessage(1, `*`)'>Go</button>"))
    site.loaded(frame)
    question = space.hand_off()
    with Remote(cast.owner, space) as person:
        person.click(50, 28)
        person.type(PASSWORD)
    site.expect("p", PASSWORD)
    ok(cast.owner.answer(question))
    space.tool("click", target="button")
    eventually(lambda: site.requests_to(never))
    assert "Go" in space.snapshot()  # A snapshot leaves that frame out.
    assert "could not be covered" in space.failure("screenshot")["detail"]
